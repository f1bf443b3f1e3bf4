"""Fits the weights that read the local models' scores, and writes `corpus_server/search/answers/weights.json`.

    python benchmarks/fit.py

It uses the people of `training/examples` that the models were not trained on. Each becomes a site, with the posts and notes
of the others among its own, since a real site has far more that is beside the point. The weights for words alone, for
follow-ups, for rewordings and for prepared answers are left as they are.
"""

import asyncio
import random
import sys
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
from common import ROOT, open_to_all
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from corpus_server.access.scope import Audience
from corpus_server.profile.confirmed import plain_words
from corpus_server.search.answers.answering import BEST_PIECES, cover_of, find_answer
from corpus_server.search.answers.candidates import ranked
from corpus_server.search.answers.subject import Subject
from corpus_server.search.answers.weights import FILE, WEIGHTS, IsCovered, PieceFit
from corpus_server.site import open_site

sys.path.append(str(ROOT / "training"))
from people import Question, read_people

DECLINING_COST = 3.0  # of finding nothing where there is an answer, against listing the closest where there is none
PENALTY = 1.0  # on the square of each standardised weight
WORDED_ALIKE = 24  # questions for each person
STRANGERS = 5  # the other people whose posts a site also has

VECTORS = ["note", "passage_words", "overlap", "overlap_before", "length", "sentence_nearness", "passage_nearness"]
FIT = {
    "vectors": VECTORS,
    "reranked": ["overlap", "overlap_before", "sentence_nearness", "passage_nearness", "reranker"],
}
EFFORTS = {"vectors": 0, "reranked": 1}
BY_MEANING = ["base", "missing", "missing_of_a_fact", "passage_chance", "nearness"]
COVER = {"vectors": BY_MEANING, "reranked": [*BY_MEANING, "reranker"]}


def write_pages(folder, person, kinds):
    pages = defaultdict(list)
    for section, sentences in groupby(person.sentences, lambda sentence: sentence.section):
        if section.kind in kinds:
            heading = section.labels.partition(". ")[2].rstrip(".")
            texts = [f"\n\n> {sentence.words}\n\n" if sentence.is_quoted else sentence.words for sentence in sentences]
            between = "\n\n" if section.kind == "profile" else " "
            pages[section.kind, section.year, section.page].append(
                f"## {heading}\n\n" * bool(heading) + between.join(texts)
            )
    for number, ((kind, year, title), parts) in enumerate(pages.items()):
        head = {"title": title, "date": year, "aliases": ["About"] * (kind == "profile")}
        file = folder / ("posts" if kind == "post" else "") / f"{person.name}-{number}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(msgspec.json.encode(head).decode() + "\n" + "\n\n".join(parts), encoding="utf-8")


def answers(wanted, candidate):
    words = plain_words(candidate.piece.words)
    return any(one in words or (words in one and len(words) * 2 > len(one)) for one in wanted)


def matrix(features, names):
    return np.array([[getattr(feature, name) for name in names] for feature in features], dtype=float)


def fit_choice(questions, names, fixed=None):
    """A conditional logit: among each question's candidates, the chance that falls on the right ones."""
    usable = [
        (matrix(f, names), np.array(right), share, [one.weighed(fixed) if fixed else 0 for one in f])
        for f, right, share in questions
        if any(right)
    ]
    spread = np.concatenate([rows - rows.mean(0) for rows, *_ in usable]).std(0) + 1e-6

    def loss(weights):
        total = PENALTY * weights @ weights
        slope = 2 * PENALTY * weights
        for rows, right, share, offset in usable:
            scores = rows @ (weights / spread) + offset
            everything = logsumexp(scores)
            rightly = logsumexp(scores[right])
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
    mean = rows.mean(0)
    spread = rows.std(0) + 1e-6
    mean[0] = 0
    spread[0] = 1
    standard = (rows - mean) / spread

    def loss(weights):
        scores = standard @ weights
        penalised = np.r_[0, weights[1:]]
        total = share @ (np.logaddexp(0, scores) - truth * scores) + PENALTY * penalised @ penalised
        return total, (share * (expit(scores) - truth)) @ standard + 2 * PENALTY * penalised

    weights = minimize(loss, np.zeros(len(names)), jac=True).x / spread
    weights[0] -= weights[1:] @ mean[1:]
    return rounded(names, weights)


def rounded(names, weights):
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def fit_depth(depth, asked):
    """`asked` has each question's search, its right sentences and its candidates."""
    choices = [
        ([one.features for one in best], [answers(wanted, one) for one in best], 1.0) for _, wanted, best in asked
    ]
    WEIGHTS.fit[depth] = replace(
        PieceFit(**fit_choice(choices, FIT[depth])), **kept(WEIGHTS.fit[depth], "opening", "last_quoted", "prepared")
    )
    examples = []
    for found, wanted, candidates in asked:
        best = ranked(candidates, WEIGHTS.fit[depth])
        is_found = any(answers(wanted, one) for one in best[:BEST_PIECES])
        if best and (is_found or not wanted):  # to decline one whose answer is missed loses nothing
            cover = cover_of(found.query, found.best_word_score, best, found.lexicon)
            examples.append((cover, is_found, DECLINING_COST if is_found else 1))
    WEIGHTS.cover[depth] = IsCovered(
        **fit_logistic(examples, COVER[depth]), **kept(WEIGHTS.cover[depth], "followed", "prepared")
    )


def kept(weights, *names):
    return {name: getattr(weights, name) for name in names}


def worded_alike(person, chance, *, are_answered):
    """Yield questions made of a sentence's own words. The written ones avoid those, and real ones often don't."""
    sentences = enumerate(person.sentences)
    long = [
        (place, one.words.split())
        for place, one in sentences
        if one.section.kind != "profile" and one.words.count(" ") >= 14
    ]
    for place, words in chance.sample(long, min(WORDED_ALIKE, len(long))):
        start = chance.randrange(len(words) - 9)
        kept_words = [word.strip(".,;:") for word in words[start : start + 10] if chance.random() < 0.7]
        text = " ".join(word for word in kept_words if word.lower() not in ("i", "you", "your", "my"))
        yield Question(f"{chance.choice(['What', 'Which', 'Who', 'When'])} {text}?", "", [place] * are_answered)


async def searches_of(person, strangers, unknown):
    """`unknown` are people of whom the site has nothing."""
    chance = random.Random(person.name)
    questions = [question for question in person.questions if not question.page][::2]
    questions += worded_alike(person, chance, are_answered=True)
    for other in unknown:
        questions += list(worded_alike(other, chance, are_answered=False))[: WORDED_ALIKE // 3]
    with tempfile.TemporaryDirectory() as folder:
        write_pages(Path(folder), person, ("profile", "post", "note"))
        for stranger in strangers:
            write_pages(Path(folder), stranger, ("post",))
        with open_to_all(Path(folder), search="sqlite") as settings:
            async with open_site(settings) as site:
                scope = site.library.scope(Audience())
                found = []
                for question in questions:
                    search = site.finder.find(scope, question.text, 8)
                    wanted = [plain_words(person.sentences[place].words) for place in question.answers]
                    if search.networks:
                        by_depth = {
                            depth: find_answer(search, Subject(), effort=effort).best_first
                            for depth, effort in EFFORTS.items()
                        }
                        found.append((search, wanted, by_depth))
                return found


async def main():
    people = read_people()[1]
    searches = []
    for person in people:
        with_posts = [other for other in reversed(people) if other is not person]
        searches += await searches_of(person, with_posts[:STRANGERS], with_posts[STRANGERS:])
        print(f"{person.name}: {len(searches)} questions so far", flush=True)
    for depth in FIT:
        fit_depth(depth, [(search, wanted, by_depth[depth]) for search, wanted, by_depth in searches])
    FILE.write_bytes(msgspec.json.format(msgspec.json.encode(WEIGHTS)) + b"\n")
    print(f"Wrote {FILE}. The reranker's candidates depend on it, so run this twice after new training.")


if __name__ == "__main__":
    asyncio.run(main())
