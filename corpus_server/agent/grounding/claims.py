"""Weighs, on this machine, whether cited passages bear a statement out. A judge may overrule the result."""

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.arithmetic import worked_out
from corpus_server.agent.grounding.cited_passage import CitedPassage
from corpus_server.agent.grounding.facts import missing_facts
from corpus_server.agent.grounding.originals import ENOUGH_SHARED, Original, Originals, ended, reversing_labels
from corpus_server.agent.grounding.tokens import Token, read
from corpus_server.agent.grounding.yes_no import affirmed, last_question
from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.text import fold
from corpus_server.index.languages import lemma

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

# Both are log-odds of the entailment model, chosen with `benchmarks/grounding.py`.
ENTAILED = 3.0  # with no judge: the lowest whole number that stops nine in ten false sentences
SURE = 4.5  # needs no judge: the lowest half that passes at most 3% of the false sentences of each set
MAX_COPIED_SENTENCES = 5
_AS_OF = re.compile(r"^As of [\w ]{4,20}, ")


class Opinion(Struct, frozen=True):
    """This machine's view of a sentence, which stands unless a judge is asked."""

    problem: str = ""
    support: float = 1.0  # the chance that the passages say it
    sure: bool = False  # it is not worth asking a judge
    unchecked: bool = False  # no entailment model read it


def doubted(problem: str) -> Opinion:
    return Opinion(problem, 0.0)


def copied(text: str, originals: Originals) -> list[Original]:
    """Return the whole sentences that a text repeats word for word, if it is no more than those."""
    wanted = {_bare(text), _bare(speech.without_connectives(text))}
    sentences = [_bare(original.text) for original in originals.every]
    for start in range(len(sentences)):
        for end in range(start + 1, start + MAX_COPIED_SENTENCES + 1):
            if " ".join(sentences[start:end]) in wanted:
                return originals.every[start:end]
    return []


def _bare(words: str) -> str:
    """Return a text's folded words, numbers and signs such as $ and ?, without other punctuation."""
    return " ".join(re.findall(r"\d+(?:[.,]\d+)*|[^\W_]+|[$€£¥%+?]", fold(words)))


class Claims:
    def __init__(self, question: str, owner: str, entailer: "Entailer | None") -> None:
        self._question = question
        self._owner = owner
        self._entailer = entailer

    def weigh(self, text: str, language: str, cited: Originals, lead_in: str) -> Opinion:
        """Weigh a sentence in `language` against its passages. `lead_in` is the line above it, if it is an item."""
        own = {n: excerpt for n, excerpt in cited.cited.items() if _may_speak(text, excerpt.speaker)}
        if not own:
            return doubted("it gives someone else's words as the owner's")
        originals = Originals(own)
        copied_run = copied(text, originals)
        statement = _without_opening_words(text)
        retold = copied_run or originals.retold(statement, least=ENOUGH_SHARED)
        # "Run a marathon" under the heading "Goals" must not be retold as something done.
        above = [reversing_labels(original, own[original.n]) for original in retold]
        if above and all(above) and not speech.UNDONE.search(f"{lead_in} {text}"):
            return doubted(f"it leaves out “{above[0][0]}”, which stands above it")
        # An exact copy passes, unless a sentence that goes with it says something like "That is false."
        if copied_run and not any(speech.UNTRUE.search(other.text) for other in originals.leaned_on(copied_run[-1])):
            return Opinion(sure=True, unchecked=not self._entailer)
        source = CitedPassage(list(own.values()), self._owner)
        if language != source.language:
            return doubted("it is not in the language of its passages")
        problem = self._wrong_yes_or_no(text, source, originals)
        if problem:
            return doubted(problem)
        return self._weigh_wording(_with_subject(statement), source, originals)

    def _wrong_yes_or_no(self, text: str, source: CitedPassage, originals: Originals) -> str:
        """Return why the passages do not bear out a sentence's opening "Yes" or "No", or nothing."""
        question = last_question(self._question)
        text = speech.without_connectives(text)
        says_yes = bool(speech.YES.match(text))
        unknown = missing_facts(read(question, "en"), source)
        if says_yes and unknown:
            return f"its yes affirms “{unknown[0].text}”, which is not in the passages that it cites"
        statement = affirmed(question)
        if not (self._entailer and statement and (says_yes or speech.NO.match(text))):
            return ""
        premise = originals.premise(originals.retold(f"{statement} {text}"))
        opposite = self._entailer.contradicts if says_yes else self._entailer.entails
        if opposite(premise, statement) >= ENTAILED:
            return "its passages answer the question the other way"
        return ""

    def _weigh_wording(self, statement: str, source: CitedPassage, originals: Originals) -> Opinion:
        """Judge whether a statement only rewords its passages: by its hedges and figures, and then by entailment."""
        claim = [self._as_name(token, source) for token in read(statement, source.language)]
        premise = originals.premise(originals.retold(statement))
        closest = originals.premise(originals.retold(statement, least=ENOUGH_SHARED))
        if _drops_a_hedge(statement, closest):
            return doubted("it is more certain than its passage")
        for original in originals.retold(statement, least=ENOUGH_SHARED):
            if _reaches_past_a_figure(claim, read(original.words, source.language)):
                return doubted("its passage has another figure for a part of it")
        if not (self._entailer and self._entailer.reads(source.language)):
            return _without_a_model(claim, originals, statement, source.language)
        workings = []
        for fact in missing_facts(claim, source):
            working = worked_out(fact, premise, date.today())
            if not working:
                return doubted(f"“{fact.text}” is not in the passages that it cites")
            workings.append(working)
        if any(excerpt.date for excerpt in originals.cited.values()):  # the rules have matched its date
            statement = _without_opening_words(_AS_OF.sub("", statement))
        odds = -math.inf
        # `closest` lacks the sentences that add only one term. It is enough that either premise entails the statement.
        for text in dict.fromkeys([premise, closest]):
            full = " ".join([*self._background(statement, text, originals), text, *workings])
            odds = self._entailer.entails(full, ended(statement))
            if odds >= ENTAILED:
                return Opinion(support=round(1 / (1 + math.exp(-odds)), 2), sure=odds >= SURE)
        return doubted("its passages do not say that")

    def _background(self, statement: str, premise: str, originals: Originals) -> list[str]:
        """Return who "I" is, and when the passage was written, where that matters."""
        background = []
        first_name = self._owner.partition(" ")[0]
        if first_name and first_name in statement + premise:
            background.append(f"I am {self._owner}.")
        for written in sorted({excerpt.date for excerpt in originals.cited.values()}):
            year = written[:4]
            if year and year in statement and year not in premise:
                background.append(f"I wrote this in {spelled_date(written)}.")
        return background

    def _as_name(self, token: Token, source: CitedPassage) -> Token:
        """Return a word that opens the sentence as a name, if the question uses it as one."""
        if not token.opening or token.kind != "word" or source.language != "en":
            return token
        for asked in read(self._question, "en"):
            if asked.kind == "name" and asked.text == token.text:
                return asked
        return token


def _without_a_model(claim: Sequence[Token], originals: Originals, statement: str, language: str) -> Opinion:
    """Weigh a claim where no entailment model can read it.

    Only a shortened copy passes: the owner's words in the owner's order, with none of their denials left out.
    """
    retold = originals.retold(statement, least=ENOUGH_SHARED)
    written = read(" ".join(original.words for original in retold), language)
    above = (f"{excerpt.title}\n{excerpt.heading}" for excerpt in originals.cited.values())
    labels = {token.term for token in read("\n".join(above), language) if token.kind in ("word", "name")}
    # `in` uses up an iterator as far as the match, so each term must come after the one before it.
    remaining = iter(token.term for token in written)
    if not claim or not all(token.term in labels or token.term in remaining for token in claim):
        return doubted("it rewords its passages, and no model can check that")
    if _denies(claim) != _denies(written):
        return doubted("it and its passage differ by a negation")
    return Opinion(unchecked=True)


def _without_opening_words(text: str) -> str:
    """Return what a sentence states, without its yes, no or connectives: "I did" for "Yes, and I also did"."""
    text = speech.without_connectives(text)
    return speech.without_connectives(speech.NO.sub("", speech.YES.sub("", text)))


def _may_speak(text: str, speaker: str) -> bool:
    """Return whether the words are the owner's, or the sentence says that they are another's."""
    if not speaker:
        return True
    if _names(text, speaker):
        return True
    return bool(speech.ATTRIBUTION.search(text)) and not speech.OWN_NOTES.search(text)


def _names(text: str, speaker: str) -> bool:
    """Return whether a text has a speaker's surname as a word: "Berg" for "Kai Berg, Orrery".

    A speaker such as "an unnamed source" has no surname.
    """
    person = speaker.partition(",")[0].split()
    if not person or person[-1].islower():
        return False
    return bool(re.search(rf"(?<!\w){re.escape(person[-1])}(?!\w)", text))


def _with_subject(statement: str) -> str:
    """Put "I" before a sentence that has no subject, such as a CV's "Led the migration"."""
    first, _, rest = statement.partition(" ")
    is_past = (lemma(first.lower(), "en") or first).lower() != first.lower() and not first.endswith(("s", "ing"))
    if is_past and re.match(r"(?:the|an?|our|my|\d+)\b", rest):
        return f"I {first.lower()} {rest}"
    return statement


def _drops_a_hedge(statement: str, premise: str) -> bool:
    """Return whether a statement has an "always" where the passage has a "usually"."""
    claimed = set(speech.ABSOLUTE.findall(statement.lower()))
    written = set(speech.ABSOLUTE.findall(premise.lower()))
    return bool(claimed - written and speech.HEDGE.search(premise) and not speech.HEDGE.search(statement))


def _reaches_past_a_figure(claim: Sequence[Token], original: Sequence[Token]) -> bool:
    """Return whether a claim makes "sixteen years as a manager" of "sixteen years, the last three as a manager".

    That is, it leaves out a figure ("three"), takes words from that figure's clause ("manager"), and keeps a figure
    from an earlier clause ("sixteen"). The entailment model is very sure of such sentences.
    """
    claimed = {token.term for token in claim}
    for position, figure in enumerate(original):
        if figure.kind not in ("number", "year") or figure.term in claimed:
            continue
        before = [token for token in original[:position] if token.term in claimed]
        own_words = {token.term for token in original[position:] if token.clause == figure.clause}
        takes_its_words = (claimed & own_words) - {token.term for token in before}
        if takes_its_words and any(token.kind == figure.kind and token.clause != figure.clause for token in before):
            return True
    return False


def _denies(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "negator" for token in tokens)
