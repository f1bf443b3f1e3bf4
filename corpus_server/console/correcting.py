"""Making a correction, taking one back, and seeing whether each still holds."""

import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.scope import OWNER, Audience
from corpus_server.agent.corrected import quotes_any
from corpus_server.agent.turn import LONG_QUESTION_CHARACTERS, Answer, ClarifyingQuestion, Request
from corpus_server.corrections.rulings import Rulings, spot_of
from corpus_server.corrections.store import Correction, Corrections, Spot
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.prepared.locating import words_of
from corpus_server.search.finder import Finder
from corpus_server.tools.search import search
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Search

MAX_SPOTS = 12
SUGGESTED_PASSAGES = 12


class Choice(Struct, frozen=True):
    """A sentence that the owner can pick."""

    spot: Spot
    title: str
    is_readable: bool  # for whoever asked


def asker_of(correction: Correction) -> Audience:
    if correction.role:
        return Audience(correction.role, home=correction.home)
    return OWNER


def request_of(correction: Correction) -> Request:
    return Request(correction.question, asker_of(correction), correction.about)


class Corrector:
    def __init__(self, store: Corrections, library: Library, finder: Finder) -> None:
        self.store = store
        self.rulings = Rulings(store, finder)
        self._library = library
        self._finder = finder

    def correct(self, correction: Correction) -> Correction:
        """Check and store a correction, in place of an earlier answer to the same question. Return the one in force."""
        correction = replace(correction, question=" ".join(correction.question.split()), created=time.time())
        require_question(correction.question)
        if len(correction.spots) > MAX_SPOTS:
            raise AskmeError(f"An answer has room for {MAX_SPOTS} quotations at most.")
        if not correction.spots and correction.kind != "right":
            raise AskmeError("Tick the words that you mean.")
        scope = self._library.scope(asker_of(correction))
        spots = []
        for spot in correction.spots:
            spots += self.rulings.exactly(spot, scope)
        correction = replace(correction, spots=tuple(spots))
        earlier = self.store.get(correction.id)
        if earlier and earlier.kind == "use" and correction.kind == "right":  # the owner approves their own choice
            return earlier
        lost = self.lost(correction)
        if lost:
            raise AskmeError(lost)
        self.store.add(correction)
        return correction

    def lost(self, correction: Correction) -> str:
        """Return why whoever asked cannot read a correction's words, or an empty string if they can."""
        theirs = self._library.scope(asker_of(correction))
        for spot in correction.spots:
            if self.rulings.locate(spot, theirs):
                continue
            if self.rulings.locate(spot, self._library.scope(OWNER)):
                return f"The role {correction.role} cannot read those words of {spot.path}."
            return f"Those words are no longer in {spot.path}."
        return ""

    def fault(self, correction: Correction, answer: Answer | ClarifyingQuestion) -> str:
        """Return how a fresh answer to a correction's question goes against the correction, or an empty string."""
        if not isinstance(answer, Answer):
            if correction.kind == "never":
                return ""
            return "It asks back, and gives no answer."
        if not correction.spots:
            if answer.abstained:
                return ""
            return "It is now answered, though nothing was to be found."
        scope = self._library.scope(asker_of(correction))
        places = set()
        for spot in correction.spots:
            located = self.rulings.locate(spot, scope)
            if located:
                places |= located.places
        if correction.kind == "never":
            if quotes_any(answer, places, scope):
                return "It quotes those words."
            is_reworded = not places and any(citation.path == correction.spots[0].path for citation in answer.citations)
            if is_reworded:
                return "Those words have changed, and their note is quoted again."
            return ""
        lost = self.lost(correction)
        if lost:
            return lost
        if quotes_any(answer, places, scope):
            return ""
        return "It is answered from elsewhere."

    def choices(self, words: str, asker: Audience) -> list[Choice]:
        """Return the sentences of all the notes that best fit some words."""
        everything = self._library.scope(OWNER)
        theirs = self._library.scope(asker)
        arguments = Search(words[:MAX_QUERY_CHARACTERS], passages=SUGGESTED_PASSAGES)
        choices: dict[Spot, Choice] = {}
        for scope in (theirs, everything):
            found = search(self._finder, scope, arguments, effort=1)
            for pick in found.picks:
                excerpt = found.passages[pick.passage]
                spot = Spot(excerpt.path, excerpt.lines[pick.line].text[pick.start : pick.end].strip(), excerpt.heading)
                choices.setdefault(spot, Choice(spot, excerpt.title, bool(self.rulings.locate(spot, theirs))))
        return list(choices.values())[:SUGGESTED_PASSAGES]

    def sentences_of(self, path: str, asker: Audience) -> Sequence[Choice]:
        """Return every sentence of one note that the asker can read."""
        whole = self.rulings.locate(Spot(path), self._library.scope(asker))
        if not whole:
            return []
        return [Choice(spot_of(whole.note, [piece]), whole.note.title, is_readable=True) for piece in whole.pieces]


def require_question(question: str) -> None:
    if not words_of(question) or len(question) > LONG_QUESTION_CHARACTERS:
        raise AskmeError(f"A question to correct must have words, and {LONG_QUESTION_CHARACTERS} characters at most.")
