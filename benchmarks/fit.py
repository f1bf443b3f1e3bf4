"""Fits every weight in `corpus_server/search/answers/weights.json`, and writes that file.

    python benchmarks/fit.py EVAL_FOLDER

EVAL_FOLDER holds the unpacked sets. Those that are not named below take no part, so figures from them are held out.
Each step's candidates depend on the weights of the step before, so the depths are fitted in order.
"""

import asyncio
import json
import random
import sys
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from common import open_to_all
from msgspec.structs import replace
from scipy.optimize import brentq, minimize
from scipy.special import expit, logsumexp

from corpus_server.access.scope import Audience
from corpus_server.agent.opening import search_for
from corpus_server.corpus.text import fold
from corpus_server.owner.evaluation import read_cases, request_for
from corpus_server.search.answers.answering import BEST_PIECES, find_answer
from corpus_server.search.answers.weights import FILE, WEIGHTS, Fit, IsCovered, IsFollowUp
from corpus_server.site import open_site
from corpus_server.tools.search import prepare

# Each set with the step between the questions that are taken, and how much the set counts.
FITTING = {"product-lead": (1, 1.0), "garden": (1, 1.0), "xquad-en": (5, 0.5)}
WORDS_ONLY = {"xquad-zh": (3, 1.0)}
CONVERSATIONS = "designer"  # only its follow-ups, and its other questions as changes of subject
# What it costs to decline a question that the notes answer, against offering the nearest thing for one that they do not.
# By words alone, the nearest thing is less often of use.
DECLINING_COST = {"words": 1.6, "vectors": 5.0, "reranked": 5.0, "read": 5.0}
HIDDEN_SHARE = 0.4  # few answers are hidden, and another note sometimes has the answer too
PENALTY = 1.0  # on the square of each standardised weight

WORDS = ["note", "passage_words", "overlap", "overlap_before", "length", "opening"]
VECTORS = [*WORDS, "hinted", "sentence_nearness", "passage_nearness"]
RERANKED = [
    "overlap",
    "overlap_before",
    "hinted",
    "passage_words",
    "opening",
    "sentence_nearness",
    "passage_nearness",
    "reranker",
]
FIT = {"words": WORDS, "vectors": VECTORS, "reranked": RERANKED, "read": [*RERANKED, "reader"]}
BY_WORDS = ["base", "words", "overlap", "passage_overlap", "missing", "unknown_name", "question_length", "about_owner"]
BY_MEANING = ["base", "missing", "overlap", "hinted", "common", "about_owner", "passage_chance", "nearness"]
COVER = {
    "words": BY_WORDS,
    "vectors": BY_MEANING,
    "reranked": [*BY_MEANING, "reranker"],
    "read": [*BY_MEANING, "reranker", "reader"],
}


def findings_for(site, request, depth, *, staying=False):
    arguments = replace(search_for(request), by_words=depth == "words")
    scope = site.library.scope(Audience())
    effort = {"words": 1, "vectors": 0, "reranked": 0.999, "read": 1}[depth]
    return find_answer(*prepare(site.finder, scope, arguments), only_subject=staying, effort=effort)


def answers(case, candidate):
    note, piece = candidate.note, candidate.piece
    passage = note.passages[piece.passage]
    text = note.blocks_of(passage)[piece.line].prose[piece.start : piece.end]
    shown = fold(f"{passage.heading} {text}" if piece.line == piece.start == 0 else text)
    return note.path in case.notes and any(fold(phrase) in shown for phrase in case.answers)


def matrix(features, names):
    return np.array([[getattr(one, name) for name in names] for one in features], dtype=float)


def fit_choice(questions, names, fixed=None):
    """A conditional logit: among each question's candidates, the chance that falls on the right ones."""
    usable = [
        (matrix(f, names), np.array(right), share, [one.weighed(fixed) if fixed else 0 for one in f])
        for f, right, share in questions
        if any(right)
    ]
    spread = np.concatenate([rows - rows.mean(0) for rows, *_ in usable]).std(0) + 1e-6

    def loss(weights):
        total, slope = PENALTY * weights @ weights, 2 * PENALTY * weights
        for rows, right, share, offset in usable:
            scores = rows @ (weights / spread) + offset
            everything, rightly = logsumexp(scores), logsumexp(scores[right])
            total += share * (everything - rightly)
            slope = (
                slope
                + share * (np.exp(scores - everything) @ rows - np.exp(scores[right] - rightly) @ rows[right]) / spread
            )
        return total, slope

    return rounded(names, minimize(loss, np.zeros(len(names)), jac=True).x / spread)


def fit_logistic(examples, names):
    """The first name is the intercept's."""
    rows = matrix([features for features, _, _ in examples], names)
    truth, share = (np.array([example[at] for example in examples], dtype=float) for at in (1, 2))
    mean, spread = rows.mean(0), rows.std(0) + 1e-6
    mean[0], spread[0] = 0, 1
    standard = (rows - mean) / spread

    def loss(weights):
        scores, penalised = standard @ weights, np.r_[0, weights[1:]]
        total = share @ (np.logaddexp(0, scores) - truth * scores) + PENALTY * penalised @ penalised
        return total, (share * (expit(scores) - truth)) @ standard + 2 * PENALTY * penalised

    weights = minimize(loss, np.zeros(len(names)), jac=True).x / spread
    weights[0] -= weights[1:] @ mean[1:]
    return rounded(names, weights)


def fit_offset(examples, fixed):
    """What to add to every score, with the other weights as they are."""
    scores, truth, share = np.array([(features.weighed(fixed), *rest) for features, *rest in examples]).T
    return round(brentq(lambda offset: share @ (expit(scores + offset) - truth), -10, 10), 2)


def rounded(names, weights):
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def choices(asked, depth, **options):
    for site, case, request, share in asked:
        best = findings_for(site, request, depth, **options).best_first
        yield [one.features for one in best], [answers(case, one) for one in best], share


def covers(asked, depth, **options):
    """A question whose answer is missed is left out, since declining it loses nothing."""
    for site, case, request, share in asked:
        findings = findings_for(site, request, depth, **options)
        found = any(answers(case, one) for one in findings.best_first[:BEST_PIECES])
        if findings.best_first and (found or not case.notes):
            yield findings.cover, found, share * (DECLINING_COST[depth] if found else 1)


def covers_with_answer_hidden(asked, depth):
    """These sets answer nearly every common question, but a real site hides pay and notice from the public."""
    for site, case, request, share in asked:
        if case.notes and findings_for(site, request, depth).cover.common:
            role = Path(site.settings.roles, "public.toml")
            open_role = role.read_text()
            role.write_text(f"{open_role}\ndeny = {json.dumps(case.notes)}")
            assert not site.library.scope(Audience()).collection.get(case.notes[0])
            findings = findings_for(site, request, depth)
            role.write_text(open_role)
            if findings.best_first:
                yield findings.cover, False, share * HIDDEN_SHARE


def remember_scores(site):
    """A question is asked at several depths, and the models' scores for it stay the same."""
    for network in (site.meaning.networks.reranker, site.meaning.networks.reader):
        run = cache(network._run)
        network._run = lambda ids, kinds=(), run=run: run(tuple(ids), tuple(kinds))


async def asked_of(site, cases, share):
    return [(site, case, await request_for(site.agent, Audience(), case), share) for case in cases]


def changes_of_subject(folder, follow_ups):
    """Questions that stand alone, each put into the setting of a follow-up about another note."""
    chance = random.Random(0)
    for case in read_cases(folder / "questions.jsonl"):
        setting = chance.choice([other for other in follow_ups if not set(other.notes) & set(case.notes)])
        yield replace(case, before=setting.before, about=setting.about)


async def main(folder):
    async with AsyncExitStack() as stack:
        sites = {}
        for name in (*FITTING, *WORDS_ONLY, CONVERSATIONS):
            settings = stack.enter_context(open_to_all(folder / name / "notes", search="sqlite"))
            sites[name] = await stack.enter_async_context(open_site(settings))
            remember_scores(sites[name])
        for depth in FIT:
            asked = []
            for name, (step, share) in (FITTING | WORDS_ONLY if depth == "words" else FITTING).items():
                asked += await asked_of(sites[name], read_cases(folder / name / "questions.jsonl")[::step], share)
            WEIGHTS.fit[depth] = Fit(**fit_choice(list(choices(asked, depth)), FIT[depth]))
            examples = [*covers(asked, depth), *covers_with_answer_hidden(asked, depth)]
            WEIGHTS.cover[depth] = IsCovered(**fit_logistic(examples, COVER[depth]))
        await fit_conversations(sites[CONVERSATIONS], folder / CONVERSATIONS)
    FILE.write_bytes(msgspec.json.format(msgspec.json.encode(WEIGHTS)) + b"\n")
    print(f"Wrote {FILE}")


async def fit_conversations(site, folder):
    follow_ups = read_cases(folder / "follow-ups.jsonl")
    following = await asked_of(site, follow_ups, 1.0)
    # Together they count as much as the follow-ups do.
    changes = list(changes_of_subject(folder, follow_ups))
    changing = await asked_of(site, changes, len(follow_ups) / len(changes))
    unanswerable = [(site, case, request, 1.0) for _, case, request, _ in changing if not case.notes]
    for depth in FIT:
        quoted = fit_choice(list(choices(following, depth, staying=True)), ["last_quoted"], fixed=WEIGHTS.fit[depth])
        WEIGHTS.fit[depth] = replace(WEIGHTS.fit[depth], **quoted)
        examples = list(covers([*following, *unanswerable], depth, staying=True))
        WEIGHTS.cover[depth].followed = fit_offset(examples, WEIGHTS.cover[depth])
    for depth in WEIGHTS.follow:
        examples = []
        for _, case, request, share in following + changing:
            _, subject = prepare(site.finder, site.library.scope(Audience()), search_for(request))
            if signs := findings_for(site, request, depth).follow:
                examples.append((signs, any(note.path in case.notes for note in subject.notes), share))
        WEIGHTS.follow[depth] = IsFollowUp(**fit_logistic(examples, IsFollowUp.__struct_fields__))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
