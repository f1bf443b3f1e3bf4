"""Questions to offer where a role names none. Each is one that the server answers itself, so none can miss."""

from collections.abc import Iterable, Iterator

from corpus_server.access.scope import Scope
from corpus_server.agent.career.answers import has_a_degree
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.profile.introduction import bio_source
from corpus_server.profile.profile import profile_of
from corpus_server.search.answers.written import is_an_answer

STARTERS = 4
MAX_STARTER_CHARACTERS = 70


def starters_for(scope: Scope, approved: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the questions to offer: the role's own first, and then the prepared ones that the owner has approved."""
    if scope.role.starters:
        return tuple(dict.fromkeys([*scope.role.starters, *approved]))[: max(STARTERS, len(scope.role.starters))]
    return tuple(dict.fromkeys([*approved, *_sure_questions(scope)]))[:STARTERS]


def _sure_questions(scope: Scope) -> Iterator[str]:
    """Yield the questions that this reader's notes are sure to answer, the best first."""
    profile = profile_of(scope)
    if bio_source(scope):
        yield "Tell me about yourself"
    if len(profile.jobs) > 1:
        yield "Where have you worked?"
    if profile.listed("publications"):
        yield "What are your main papers?"
    for note in scope.collection.derive(_titled_as_questions)[:1]:
        if is_an_answer(note, scope) and not scope.speaker_of(note):
            yield note.title
    if has_a_degree(profile):
        yield "Where did you study?"
    if scope.collection.derive(_has_posts):
        yield "What's your latest post?"
    if profile.cvs:
        yield "Can I see your CV?"
    if profile.jobs:
        yield "What was your first job?"
    if len(scope.collection.notes) > STARTERS:
        yield "What do you write about?"


def _titled_as_questions(collection: Collection) -> list[Note]:
    asked = (note for note in collection.notes.values() if note.title.endswith("?") and " you" in note.title)
    return [note for note in asked if len(note.title) <= MAX_STARTER_CHARACTERS]


def _has_posts(collection: Collection) -> bool:
    return any(
        note.meta.date and collection.sections.place(path)[0] == "writings" for path, note in collection.notes.items()
    )
