"""What claims nothing about the owner, and so needs no citation: courtesies, questions, lead-ins and code."""

import re
from collections.abc import Mapping, Sequence

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.facts import FACTS
from corpus_server.agent.grounding.plain import CODE_LIKE
from corpus_server.agent.grounding.reading import Token, read
from corpus_server.agent.grounding.source import Source
from corpus_server.tools.results import Excerpt

SPARE_IN_A_QUESTION = 3
SPARE_IN_AN_OFFER = 1
SPARE_IN_A_LEAD_IN = 1


class Harmless:
    def __init__(self, passages: Mapping[int, Excerpt], question: str, owner: str) -> None:
        self._passages = passages
        self._question = question
        self._owner = owner

    def is_disclaimer(self, text: str) -> bool:
        """For a part that says that the notes are silent: it adds nothing of its own."""
        return self._only_repeats(speech.CANNOT.sub("", text), spare=1, asked=not speech.PRESUPPOSES.search(text))

    def is_courtesy(self, text: str) -> bool:
        text = speech.SET_PHRASE.sub("", text)
        for name in (self._owner, *self._owner.split()[:1]):
            text = text.replace(f"I'm {name}", "").replace(f"I am {name}", "") if name else text
        if speech.YES.match(text) or speech.DENIES.match(text) or speech.SELF_CLAIM.search(text):
            return False
        if speech.OFFER.match(text):
            return self._only_repeats(text, spare=0 if speech.MINE.search(text) else SPARE_IN_AN_OFFER, asked=False)
        if speech.INVITES.search(text):
            return self.is_topic(text)
        return all(token.term in speech.courtesy_terms() for token in _content(text))

    def is_topic(self, text: str) -> bool:
        allowed = speech.courtesy_terms() | speech.topic_terms() | {token.term for token in read(self._owner, "en")}
        return all(token.term in allowed for token in _content(text))

    def is_question(self, text: str) -> bool:
        """One that speaks of the owner gets no words of its own."""
        personal = speech.FIRST_PERSON.search(re.sub(r"(?i)\b(?:should|shall|can|may|do) I\b", "", text))
        spare = 0 if personal or speech.MINE.search(text) else SPARE_IN_A_QUESTION
        return text.rstrip().endswith(("?", "？")) and self._only_repeats(text, spare=spare, asked=not personal)

    def is_option(self, text: str) -> bool:
        terse = len(read(text, "en")) == 1 or re.search(r"(?i)\b(?:my|your|I)\b", text)
        return text.lower() in ("yes", "no") or self._only_repeats(text, spare=0 if terse else 1)

    def is_lead_in(self, text: str) -> bool:
        """It names a topic or a note, or only says that a list follows. The items then have to bear it out."""
        if speech.YES.match(text) or speech.DENIES.match(text):
            return False
        uncounted = speech.SMALL_COUNT.sub("", text)
        names = {label for one in self._passages.values() for label in (one.title, *one.heading.split(" › "))}
        if self.is_topic(uncounted) or text.strip(" :.") in names:
            return not any(token.kind == "negator" for token in read(text, "en"))
        if not text.endswith(":") or any(token.kind in (*FACTS, "negator") for token in read(uncounted, "en")):
            return False
        if speech.ANNOUNCES.match(text):
            return self._only_repeats(uncounted, spare=SPARE_IN_A_LEAD_IN)
        return bool(speech.ENDS_IN_A_COUNT.search(text)) and self._only_repeats(uncounted, spare=0, asked=False)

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

    def _only_repeats(self, text: str, *, spare: int, asked: bool = True) -> bool:
        """It has no fact, and at most `spare` other words, that the question and the evidence lack."""
        known = speech.courtesy_terms() | speech.topic_terms() | {t.term for t in read(self._question, "en") if asked}
        if fresh := [token for token in _content(text) if token.term not in known]:
            source = Source(list(self._passages.values()), "note", self._owner)
            fresh = [token for token in fresh if not source.find(token.term)]
        return len(fresh) <= spare and not any(token.kind in FACTS for token in fresh)


def _content(text: str) -> Sequence[Token]:
    return [token for token in read(text, "en") if token.is_content]
