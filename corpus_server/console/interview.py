"""The questions that visitors commonly ask, put to the owner first."""

import tomllib
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import Answer, Request
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.library.library import Library
from corpus_server.search.finder import Finder
from corpus_server.tools.search import search
from retrieval_mcp.tools import Search

THEMES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
QUESTIONS = list(chain.from_iterable(THEMES.values()))
CHOICES = 5
PASSAGES = 8


class DraftSentence(Struct, frozen=True):
    """Words of the owner's that can be copied into an answer."""

    path: str
    text: str


class PresentAnswer(Struct, frozen=True):
    """What some roles are told today when they ask a question."""

    roles: list[str]
    answer: Answer

    @property
    def sentence(self) -> DraftSentence | None:
        lead = next(iter(self.answer.citations), None)
        if lead and not lead.speaker:
            return DraftSentence(lead.path, lead.quote)
        return None


def written_answers(library: Library) -> dict[str, list[Note]]:
    """Return the notes that are titled with each interview question. A note that no role can read is left out."""
    asked = {fold(question): question for question in QUESTIONS}
    found: dict[str, list[Note]] = {}
    for note in library.scope(OWNER).collection.notes.values():
        question = asked.get(fold(note.title))
        if question and readers_of(DraftSentence(note.path, ""), library):
            found.setdefault(question, []).append(note)
    return found


def readers_of(sentence: DraftSentence, library: Library) -> list[str]:
    """Return the roles that can read a sentence. If the public is among them, it alone is named."""
    views = (
        (name, library.scope(Audience(name)).collection.notes.get(sentence.path)) for name in library.roles.by_name
    )
    readers = [name for name, view in views if view and all(map(view.has, sentence.text.splitlines()))]
    return [PUBLIC] if PUBLIC in readers else readers


async def told_today(question: str, roles: Sequence[str], agent: Agent) -> list[PresentAnswer]:
    """Return what each role is told today. Roles that are told the same are put together."""
    told: dict[str, PresentAnswer] = {}
    for role in sorted(roles, key=lambda name: name != PUBLIC):  # the public first
        answer = await agent.quote(Request(question, Audience(role)))
        told.setdefault(answer.content, PresentAnswer([], answer)).roles.append(role)
    return list(told.values())


def other_sentences(
    question: str, told: Sequence[PresentAnswer], library: Library, finder: Finder
) -> Mapping[DraftSentence, list[str]]:
    """Return the next likeliest sentences that any role may read, each with those roles."""
    everything = library.scope(OWNER)
    found = search(finder, everything, Search(question, passages=PASSAGES), effort=1)
    picked = ((found.passages[pick.passage], pick) for pick in found.picks)
    sentences = (
        DraftSentence(excerpt.path, excerpt.lines[pick.line].text[pick.start : pick.end].strip())
        for excerpt, pick in picked
        if not excerpt.speaker and not everything.collection.notes[excerpt.path].meta.copied_from
    )
    shown = [answer.sentence.text for answer in told if answer.sentence]
    new = ((sentence, readers_of(sentence, library)) for sentence in sentences if sentence.text not in shown)
    readable = [(sentence, readers) for sentence, readers in new if readers]
    return dict(readable[:CHOICES])
