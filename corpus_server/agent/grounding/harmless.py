"""What claims nothing about the owner, and so needs no citation: courtesies, questions, lead-ins and code.

Each is known by a form that it has, never by a word that it lacks: "I am." lacks every word, and can be a lie.
"""

import re
from collections.abc import Mapping, Sequence

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.facts import FACTS
from corpus_server.agent.grounding.plain import CODE_LIKE
from corpus_server.agent.grounding.reading import Token, read
from corpus_server.agent.grounding.source import Source
from corpus_server.tools.results import Excerpt

SPARE_IN_A_QUESTION = 3
SPARE_WORDS = 1  # in an offer, a lead-in or a disclaimer that does not speak of the owner


class Harmless:
    def __init__(self, passages: Mapping[int, Excerpt], question: str, owner: str) -> None:
        self._passages = passages
        self._question = question
        self._owner = owner

    def is_disclaimer(self, text: str) -> bool:
        """For a part that says that the notes are silent: it adds nothing, and takes no premise as true."""
        tail = speech.CANNOT.sub("", speech.OWN_NOTES.sub("", text))
        presumes = speech.PRESUPPOSES.search(tail) and not self.is_topic(tail)
        return not presumes and self._only_repeats(tail, spare=SPARE_WORDS, asked=True)

    def is_courtesy(self, text: str) -> bool:
        for name in filter(None, (self._owner, *self._owner.split()[:1])):
            text = re.sub(rf"\bI(?:'m| am) {re.escape(name)}\b", "", text)
        rest = speech.PLEASANTRIES.sub("", text).strip()
        if identity := speech.IDENTITY.match(rest):
            return self.is_topic(rest[identity.end() :])
        if not (offer := speech.OFFER.match(rest)):
            return not any(map(str.isalnum, rest))
        tail = self._without_titles(rest[offer.end() :])
        if speech.OF_THE_OWNER.search(tail):
            return self.is_topic(tail)
        return not _has_facts(tail) and self._only_repeats(tail, spare=SPARE_WORDS)

    def is_topic(self, text: str) -> bool:
        allowed = speech.courtesy_terms() | speech.topic_terms() | {token.term for token in read(self._owner, "en")}
        return all(token.term in allowed for token in _content(text))

    def is_question(self, text: str) -> bool:
        """One that speaks of the owner gets no words of its own."""
        if not text.rstrip().endswith(("?", "？")):
            return False
        if speech.OF_THE_OWNER.search(re.sub(r"(?i)\b(?:should|shall|can|may|do) I\b", "", text)):
            return self.is_topic(self._without_titles(text))
        return self._only_repeats(text, spare=SPARE_IN_A_QUESTION, asked=True)

    def is_option(self, text: str) -> bool:
        terse = len(read(text, "en")) == 1 or re.search(r"(?i)\b(?:my|your|I)\b", text)
        return text.lower() in ("yes", "no") or self._only_repeats(text, spare=0 if terse else 1, asked=True)

    def is_lead_in(self, text: str, cited: Sequence[Excerpt] = ()) -> bool:
        """It names a topic or a note, or says that a list follows. What it says of the owner must be in `cited`."""
        if speech.YES.match(text) or any(token.kind == "negator" for token in read(text, "en")):
            return False
        uncounted = speech.SMALL_COUNT.sub("", text)
        if self.is_topic(uncounted) or text.strip(" :.|") in self._labels():
            return True
        if not text.endswith(":") or _has_facts(uncounted):
            return False
        if speech.ANNOUNCES.match(text) and not speech.OF_THE_OWNER.search(text):
            return self._only_repeats(uncounted, spare=SPARE_WORDS)
        announces = speech.ANNOUNCES.match(text) or speech.ENDS_IN_A_COUNT.search(text)
        return bool(announces and cited) and self._only_repeats(uncounted, spare=0, among=cited)

    def is_code(self, block: str) -> bool:
        """Addresses, facts set as plain lines, and words about the owner must come from the notes."""
        known = " ".join(" ".join(excerpt.text.split()) for excerpt in self._passages.values() if not excerpt.verbatim)
        for line in (" ".join(line.strip("`~").split()) for line in block.strip().split("\n")[1:]):
            is_code = CODE_LIKE.search(line)
            kinds = ("address",) if is_code else FACTS
            facts = [token.text for token in read(line, "en") if token.kind in kinds and len(token.text) > 3]
            prose = not is_code and not line.startswith(("#", "//")) and re.search(r"(?:\b[^\W\d]+,? ){4}", line)
            personal = re.search(r"\bI [a-z]{2,} |\b[Mm]y \w", line)
            unknown = ((prose or personal) and line not in known) or any(fact not in known for fact in facts)
            if unknown or speech.COMMITMENT.search(line):
                return False
        return True

    def _labels(self) -> set[str]:
        excerpts = self._passages.values()
        return {label for one in excerpts for label in (one.title, *one.heading.split(" › "), one.lines[-1].columns)}

    def _without_titles(self, text: str) -> str:
        for title in {one.title for one in self._passages.values()}:
            text = re.sub(rf"\b{re.escape(title)}\b", "", text)
        return text

    def _only_repeats(self, text: str, *, spare: int, asked: bool = False, among: Sequence[Excerpt] = ()) -> bool:
        """It has no fact, and at most `spare` other words, that the evidence lacks, and if `asked` the question too."""
        known = speech.courtesy_terms() | speech.topic_terms() | {t.term for t in read(self._question, "en") if asked}
        if fresh := [token for token in _content(text) if token.term not in known]:
            source = Source(among or list(self._passages.values()), "note", self._owner)
            fresh = [token for token in fresh if not source.find(token.term)]
        return len(fresh) <= spare and not any(token.kind in FACTS for token in fresh)


def _content(text: str) -> Sequence[Token]:
    return [token for token in read(text, "en") if token.is_content]


def _has_facts(text: str) -> bool:
    return any(token.kind in FACTS for token in read(text, "en"))
