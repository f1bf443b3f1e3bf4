"""The owner's sentences that bear on a requirement, and how each stands towards it."""

import math
import re
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.career.fit.demand import WORDING, Demand
from corpus_server.agent.career.fit.weights import MeetsRequirement
from corpus_server.agent.career.timeline.entries import timeline_of
from corpus_server.agent.classifier import Classifier, text_vectors
from corpus_server.agent.grounding.reading import read
from corpus_server.agent.grounding.speech import YES
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.corpus.pieces import beside_columns, is_label
from corpus_server.corpus.text import fold
from corpus_server.index.languages import WORD, analyse, in_dictionary
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.results import Excerpt, SearchResult, Term, share

if TYPE_CHECKING:
    from corpus_server.inference.models import Networks
    from corpus_server.inference.networks import Embedder, Entailer

BY_THE_SEARCH = 5
FOR_A_NAME = 2
MAX_OPTIONS = 4
MAX_MENTIONS = 10
LEAST_NEARNESS = 0.3
LEAST_NEARNESS_ALONE = 0.15  # without its labels, or the quotation would show nothing
LEAST_OVERLAP = 0.5
SHARED_OPENING = 6  # letters, as Postgres has with PostgreSQL
BY_WORDS = 3
BARE_WORDS = 4
REPLY_SENTENCES = 3
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|me)\b")
_OPENING_OF_A_PHRASE = re.compile(r"(?:^|(?<=\. ))\w+(?=(?: [a-z]+){2})")
MAX_ODDS = 6.0  # past these the model's certainty says nothing more


class Mention(Struct):
    quotation: Quotation
    labels: str  # the title, headings and lead-ins above it
    words: str
    terms: frozenset[str]  # with those of its labels
    features: MeetsRequirement
    question: str  # that it replies to, if any
    stance: str = "done"
    denies: bool = False  # a word of the requirement is negated in it

    @property
    def wording(self) -> str:
        return f"{self.labels}: {self.words}".removeprefix(": ")

    def names(self, name: str) -> bool:
        """Go is not go, Java is not JavaScript, and C is not C#."""
        spellings = next((group for group in WORDING.synonyms if name in group), [name])
        return any(map(self._spells, spellings))

    def _spells(self, name: str) -> bool:
        ending = r"\w*" if len(name) >= SHARED_OPENING else r"s?(?![\w#+])"
        is_also_a_word = len(name) < SHARED_OPENING and in_dictionary(name, "en")
        spelling = rf"(?<!\w){re.escape(name)}{ending}"
        if not is_also_a_word:
            return bool(re.search(spelling, self.wording, re.I))
        # A title that opens with it, as "Go and see", has the capital anyway.
        return bool(re.search(spelling, f"{_OPENING_OF_A_PHRASE.sub('', self.labels)}: {self.words}"))


def mentions_of(
    demand: Demand, found: SearchResult, scope: Scope, networks: "Networks | None", entailer: "Entailer | None"
) -> list[Mention]:
    """It runs the models, so it is not called on the event loop."""
    if not (mentions := _shortlist(demand, found, scope)):
        return []
    embedder = networks.embedder if networks else None
    cvs = {entry.path for entry in timeline_of(scope).entries}
    vectors = text_vectors(embedder, [_with_lead_in(one) for one in mentions])
    for one, vector in zip(mentions, vectors, strict=True):
        scores = _stances(embedder).scores(vector)
        one.stance = max(scores, key=scores.__getitem__)
        one.denies = _denies(one, found.terms, demand)
        if one.question and _opens_with_no(one.words, one.quotation.excerpt.language):
            one.stance, one.denies = "denied", True
        excerpt = one.quotation.excerpt
        placed = _overlap(demand, found.terms, one.terms)
        alone = _overlap(demand, found.terms, set(analyse(one.words, excerpt.language).split()))
        one.features = MeetsRequirement(
            base=1,
            overlap=(placed + alone) / 2,
            complete=placed == 1,
            around=_overlap(demand, found.terms, set(analyse(excerpt.text, excerpt.language).split()) | one.terms),
            own=bool(_FIRST_PERSON.search(excerpt.text)) or excerpt.path in cvs,
            named=demand.is_only_names and any(map(one.names, demand.names)),
            length=math.log1p(len(found.terms)),
            done=scores.pop("done") - max(scores.values()),
            mastery=demand.mastery,
        )
    repeats = sum(bool(one.features.complete) and one.stance == "done" and not one.denies for one in mentions)
    for one in mentions:
        one.features.repeated = math.log1p(repeats)
    if networks and entailer:
        return _read(demand, mentions, networks, entailer)
    return [
        one
        for one in mentions
        if one.features.overlap >= LEAST_OVERLAP or any(map(one.names, demand.names)) or demand.start_by
    ]


def _overlap(demand: Demand, terms: Sequence[Term], held: Set[str]) -> float:
    """With the option that it has most of."""
    options = ([term for term in terms if term.word.lower() in option.lower()] for option in demand.options)
    return max((share(own or terms, held) for own in options), default=0.0)


def _read(demand: Demand, mentions: Sequence[Mention], networks: "Networks", entailer: "Entailer") -> list[Mention]:
    """The entailment model says anything of a sentence on another subject, so it is shown none."""
    options = networks.embedder.embed(list(dict.fromkeys([demand.subject, *demand.options[:MAX_OPTIONS]])))
    said = networks.embedder.embed([text for one in mentions for text in (one.words, one.wording)])
    near = []
    for one, (alone, placed) in zip(mentions, (said @ options.T).max(axis=1).reshape(-1, 2), strict=True):
        one.features.nearness = float(max(alone, placed))
        is_near = one.features.nearness >= LEAST_NEARNESS and alone >= LEAST_NEARNESS_ALONE
        if is_near or any(map(one.names, demand.names)) or demand.start_by:
            near.append(one)
    odds = entailer.weigh([(one.wording, demand.claim) for one in near])
    scores = networks.reranker.score(demand.query, [one.wording for one in near])
    for one, weighed, score in zip(near, odds, scores, strict=True):
        one.features.entails = float(np.clip(weighed.entails, -MAX_ODDS, MAX_ODDS))
        one.features.contradicts = float(np.clip(weighed.contradicts, -MAX_ODDS, MAX_ODDS))
        one.features.reranker = score
    return near


def _shortlist(demand: Demand, found: SearchResult, scope: Scope) -> list[Mention]:
    """The search's likeliest, those with the most of its words, and some for each name."""
    every = dict(_sentences(found, scope))
    picked = (
        one
        for pick in found.picks[:BY_THE_SEARCH]
        for (passage, line, start), one in every.items()
        if (passage, line) == (pick.passage, pick.line) and pick.start <= start < pick.end
    )
    by_overlap = sorted(every.values(), key=lambda one: -_overlap(demand, found.terms, one.terms))
    naming = (one for name in demand.names for one in [one for one in by_overlap if one.names(name)][:FOR_A_NAME])
    chosen = {id(one): one for one in (*by_overlap[:BY_WORDS], *naming, *picked)}
    return list(chosen.values())[:MAX_MENTIONS]


def _sentences(found: SearchResult, scope: Scope) -> Iterator[tuple[tuple[int, int, int], Mention]]:
    for place, excerpt in enumerate(found.passages):
        sentences = list(split(excerpt)) if _is_the_owners(excerpt, scope) else []
        # "No. I ran Nomad." is read whole, or its second sentence would seem to say yes to its question.
        is_reply = _is_a_reply(excerpt, scope)
        for run in [sentences[:REPLY_SENTENCES]] if is_reply and sentences else [[one] for one in sentences]:
            quotation, line = Quotation(excerpt, run), excerpt.lines[run[0].line]
            above = [excerpt.title, *excerpt.heading.split(" › "), *filter(is_label, line.lead_ins)]
            labels = ". ".join(label.rstrip(":.") for label in above if label)
            words = beside_columns(quotation.text, line.columns)
            question = labels if is_reply else ""
            # A question's words are the asker's. They are the owner's too only by a yes or a no.
            if is_reply and not (YES.match(words) or _opens_with_no(words, excerpt.language)):
                labels = ""
            terms = frozenset(analyse(f"{labels}\n{words}", excerpt.language).split())
            if line.kind != "code" and not words.startswith("☐") and not words.endswith("?"):
                yield (
                    (place, run[0].line, run[0].start),
                    Mention(quotation, labels, words, terms, MeetsRequirement(), question),
                )


def _is_a_reply(excerpt: Excerpt, scope: Scope) -> bool:
    note = scope.collection.notes.get(excerpt.path)
    return excerpt.heading.endswith("?") or bool(note and is_an_answer(note, scope))


def _is_the_owners(excerpt: Excerpt, scope: Scope) -> bool:
    note = scope.collection.notes.get(excerpt.path)
    filed_under = fold(" ".join([excerpt.path.rpartition("/")[0], *note.tags])) if note else ""
    return not excerpt.speaker and set(WORDING.reading.split()).isdisjoint(WORD.findall(filed_under))


def _opens_with_no(reply: str, language: str) -> bool:
    tokens = read(reply, language)
    return bool(tokens) and tokens[0].kind == "negator"


def _is_bare_item(mention: Mention) -> bool:
    """It takes its sense from the lines above it."""
    line = mention.quotation.excerpt.lines[mention.quotation.sentences[0].line]
    return line.kind != "row" and len(line.text.split()) <= BARE_WORDS


def _with_lead_in(mention: Mention) -> str:
    return (
        f"{mention.labels.partition('. ')[2] or mention.labels}: {mention.words}"
        if _is_bare_item(mention)
        else mention.words
    )


@lru_cache(maxsize=1)
def _stances(embedder: "Embedder | None") -> Classifier[str]:
    return Classifier(WORDING.stances, partial(text_vectors, embedder))


def _denies(mention: Mention, terms: Sequence[Term], demand: Demand) -> bool:
    """A denial runs on through a list ("not Go, Rust or C"), back over its own clause, and down from a heading."""
    language = mention.quotation.excerpt.language
    if any(token.negated for token in read(demand.text, "en")):
        return False
    if _is_bare_item(mention) and any(token.kind == "negator" for token in read(mention.labels, language)):
        return True
    tokens = read(mention.words, language)
    negators = [index for index, token in enumerate(tokens) if token.kind == "negator" and token.text != "without"]
    denied = (t for n in negators for index, t in enumerate(tokens) if index > n or t.clause == tokens[n].clause)
    return share(terms, frozenset(token.term for token in denied)) > 0
