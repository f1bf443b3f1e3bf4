"""Whether cited passages bear a statement out: the exact rules first, and then the entailment model."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.arithmetic import worked_out
from corpus_server.agent.grounding.facts import misplaced_fact, missing_facts
from corpus_server.agent.grounding.framing import unframed
from corpus_server.agent.grounding.originals import ENOUGH_SHARED, Original, Originals, ended, reversing_labels
from corpus_server.agent.grounding.reading import Token, read
from corpus_server.agent.grounding.source import Source, spelled_date
from corpus_server.agent.grounding.yes_no import affirmed, last_question
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import fold
from corpus_server.index.languages import lemma
from corpus_server.tools.results import Excerpt

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

ENTAILED = (
    3.0  # in log-odds: the lowest whole number that stops nine in ten false sentences in `benchmarks/grounding.py`
)
MIN_SHARED = 0.33  # of a statement's words, in its passages
LONG_CLAUSE_TERMS = 4
MAX_COPIED_SENTENCES = 5
_AS_OF = re.compile(r"^As of [\w ]{4,20}, ")


def doubted(problem: str) -> Verdict:
    return Verdict("", problem, 0.0)


def copied(text: str, originals: Originals) -> list[Original]:
    """The whole sentences that it repeats word for word, if it is no more than those."""
    wanted, bare = {_bare(text), _bare(unframed(text))}, [_bare(one.text) for one in originals.every]
    runs = (slice(at, at + size + 1) for at in range(len(bare)) for size in range(MAX_COPIED_SENTENCES))
    return next((originals.every[run] for run in runs if " ".join(bare[run]) in wanted), [])


def _bare(words: str) -> str:
    return " ".join(re.findall(r"\d+(?:[.,]\d+)*|[^\W_]+|[$€£¥%+?]", fold(words)))


class Claims:
    def __init__(self, passages: Mapping[int, Excerpt], question: str, owner: str, entailer: "Entailer | None") -> None:
        self._passages = passages
        self._question = question
        self._owner = owner
        self._entailer = entailer

    def judge(self, text: str, numbers: Sequence[int], lead_in: str = "") -> Verdict:
        """`lead_in` is the line above it, if it is an item."""
        cited = {n: self._passages[n] for n in numbers}
        own = {n: one for n, one in cited.items() if not one.speaker or _attributes(unframed(text), one.speaker)}
        if not own:
            return doubted("it gives someone else's words as the owner's")
        originals = Originals(own)
        run, text = copied(text, originals), unframed(text)
        statement = _statement(text)
        if not run and any(one.verbatim for one in cited.values()):
            return doubted("its note may only be quoted, in whole sentences")
        above = [reversing_labels(one, own[one.n]) for one in run or originals.retold(statement, least=ENOUGH_SHARED)]
        if above and all(above) and not speech.UNDONE.search(f"{lead_in} {text}"):
            return doubted(f"it leaves out “{above[0][0]}”, which stands above it")
        if run and not any(speech.UNTRUE.search(other.text) for other in originals.leaned_on(run[-1])):
            return Verdict("", unchecked=not self._entailer)
        source = Source(list(own.values()), text, self._owner)
        if problem := self._wrong_yes_or_no(text, source, originals):
            return doubted(problem)
        return self._weigh(_with_subject(statement), source, originals)

    def _wrong_yes_or_no(self, text: str, source: Source, originals: Originals) -> str:
        question, says_yes = last_question(self._question), bool(speech.YES.match(text))
        if says_yes and (unknown := missing_facts(read(question, "en"), source)):
            return f"its yes affirms “{unknown[0].text}”, which is not in the passages that it cites"
        if not (self._entailer and (says_yes or speech.NO.match(text)) and (statement := affirmed(question))):
            return ""
        judge = self._entailer.contradicts if says_yes else self._entailer.entails
        is_wrong = judge(originals.premise(originals.retold(f"{statement} {text}")), statement) >= ENTAILED
        return "its passages answer the question the other way" if is_wrong else ""

    def _weigh(self, statement: str, source: Source, originals: Originals) -> Verdict:
        claim = [self._as_name(token, source) for token in read(statement, source.language)]
        entailer = self._entailer if self._entailer and self._entailer.reads(source.language) else None
        premise = originals.premise(originals.retold(statement))
        workings = []
        for fact in missing_facts(claim, source):
            if not entailer or not (working := worked_out(fact, premise, date.today())):
                return doubted(f"“{fact.text}” is not in the passages that it cites")
            workings.append(working)
        if problem := _too_little_shared(claim, source) or misplaced_fact(claim, source):
            return doubted(problem)
        closest = originals.premise(originals.retold(statement, least=ENOUGH_SHARED))
        if _drops_a_hedge(statement, closest):
            return doubted("it is more certain than its passage")
        if not entailer:
            reverses = _denies(claim) != _denies(read(closest, source.language))
            return doubted("it and its passage differ by a negation") if reverses else Verdict("", unchecked=True)
        if any(one.date for one in originals.cited.values()):  # the rules have matched its date
            statement = _statement(_AS_OF.sub("", statement))
        for text in dict.fromkeys([premise, closest]):
            full = " ".join([*self._background(statement, text, originals), text, *workings])
            if (odds := entailer.entails(full, ended(statement))) >= ENTAILED:
                return Verdict("", support=round(1 / (1 + math.exp(-odds)), 2))
        return doubted("its passages do not say that")

    def _background(self, statement: str, premise: str, originals: Originals) -> list[str]:
        """Who "I" is, and when it was written, where that matters."""
        first_name = self._owner.partition(" ")[0]
        named = [f"I am {self._owner}."] if first_name and first_name in statement + premise else []
        dates = {one.date for one in originals.cited.values() if one.date and one.date[:4] in statement}
        return [*named, *(f"I wrote this in {spelled_date(one)}." for one in sorted(dates) if one[:4] not in premise)]

    def _as_name(self, token: Token, source: Source) -> Token:
        """A word that opens the sentence is a name if the question or a title uses it as one."""
        if not token.opening or token.kind != "word" or source.language != "en":
            return token
        titles = (t for excerpt in self._passages.values() for t in read(f"of {excerpt.title}", excerpt.language))
        known = any(one.kind == "name" and one.text == token.text for one in (*read(self._question, "en"), *titles))
        return replace(token, kind="name") if known else token


def _statement(text: str) -> str:
    statement = unframed(speech.NO.sub("", speech.YES.sub("", text)))
    return statement[:1].upper() + statement[1:]


def _attributes(text: str, speaker: str) -> bool:
    surname = speaker.split()[-1]
    named = surname != "else" and fold(surname) in fold(text)
    return named or bool(speech.ATTRIBUTION.search(text) and not speech.OWN_NOTES.search(text))


def _with_subject(statement: str) -> str:
    """As on a CV, "Led the migration" is said of the owner."""
    first, _, rest = statement.partition(" ")
    is_past = (lemma(first.lower(), "en") or first).lower() != first.lower() and not first.endswith(("s", "ing"))
    return f"I {first.lower()} {rest}" if is_past and re.match(r"(?:the|an?|our|my|\d)\b", rest) else statement


def _drops_a_hedge(statement: str, premise: str) -> bool:
    """As "always", where the passage has "usually"."""
    claimed, written = (set(speech.ABSOLUTE.findall(text.lower())) for text in (statement, premise))
    return bool(claimed - written and speech.HEDGE.search(premise) and not speech.HEDGE.search(statement))


def _denies(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "negator" for token in tokens)


def _too_little_shared(claim: Sequence[Token], source: Source) -> str:
    content = [t for t in claim if t.is_content and (t.term not in speech.courtesy_terms() or source.find(t.term))]
    held = {token.term: source.has_relative(token.term) for token in content}
    if not held or sum(held.values()) < MIN_SHARED * len(held):
        return "it shares too little content with its passages"
    for _, group in groupby(content, key=lambda token: token.clause):
        clause = {token.term for token in group}
        if len(clause) >= LONG_CLAUSE_TERMS and not any(held[term] for term in clause):
            return "one of its clauses shares no content with its passages"
    return ""
