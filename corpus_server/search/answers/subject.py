"""The subject that a visitor has in view, and the signs that a question keeps to it."""

import math
import re
from collections.abc import Sequence
from urllib.parse import unquote

from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.answers.candidates import Candidate, Place
from corpus_server.search.answers.weights import WEIGHTS, IsFollowUp
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
MAX_LEAD = 5.0  # in log-odds, either way
BACKGROUND_NOTES = 3
NAMES_ANOTHER = 0.5  # how much of the question is another note's title, as `Match.titled`
FAR_BEHIND = -2.5  # in log-odds
# The openings that join a question to the last, and pronouns. These are grammar, so a fixed list can hold them.
_POINTS_BACK = re.compile(
    r"(?i)^\W*(and|but|so|also|then|what about|how about|und|aber|y|pero|а|и)\b"
    r"|\b(it|its|they|them|their|he|she|him|her|his|those|these|here|else|das|dort|davor|eso|это|там)\b|[它那这]"
    r"|(?<!is )(?<!are )\bthere\b(?! (?:is|are|was|were)\b)"
    r"|\b(this|that)\b(?! (?:you|i|we|year|month|week|site)\b)"
)
# "You" and "your", in several languages.
_ADDRESSES_OWNER = re.compile(r"(?i)\b(you|your|u|ur|du|dein\w*|tú|tus?|ты|тебя|вы)\b|你")
_ASKS_FOR_A_STORY = re.compile(r"(?i)\b(?:did|were|would) you\b|\bwas your\b")
# A word which suggests that the question is about something in particular, or in the past.
_HAS_A_SUBJECT_IN_VIEW = re.compile(r"(?i)\b(?:the|did|was|were|would|who|why|how|went|any(?= \w+ed))\b")


class Subject(Struct, frozen=True):
    notes: tuple[Note, ...] = ()
    last_quoted: Place | None = None
    background: tuple[Place, ...] = ()  # what else the last question found, which a provider may need
    is_a_page: bool = False  # the visitor is reading it


def subject_of(collection: Collection, about: str, cited: Sequence[str], earlier: Sequence[Match]) -> Subject:
    """Return what a question may be following up.

    That is the page being read (`about`), the notes that the last answer cited (by address), and the best match of the
    last question (the first of `earlier`), if that question named it or nothing was cited.
    """
    asked_about = [match.note for match in earlier[:1] if match.named or not cited]
    with_passages = [match for match in earlier[:BACKGROUND_NOTES] if match.best_passages]
    background = tuple((match.note.path, match.best_passages[0]) for match in with_passages)
    citations = []
    for address in cited:
        url, _, anchor = address.partition("#")
        citations.append((collection.at_url(url), unquote(anchor)))
    page = collection.get(about) if about else None
    notes = [page, *(note for note, _ in citations), *asked_about]
    distinct = {note.path: note for note in notes if note}
    last_quoted = next((_place_of(note, anchor) for note, anchor in citations[:1] if note), None)
    return Subject(tuple(distinct.values()), last_quoted, background, is_a_page=bool(page))


def keeps_to(subject: Subject, signs: IsFollowUp, query: Query) -> bool:
    """Return whether a question stays with the subject.

    On a page it does, unless it names another subject, or is about the owner and answered elsewhere.
    """
    if not subject.is_a_page:
        return signs.weighed(WEIGHTS.follow) > 0
    if signs.points_back and signs.names_another < 1:
        return True
    is_of_the_owner = signs.about_owner or not _HAS_A_SUBJECT_IN_VIEW.search(query.text)
    return signs.names_another < NAMES_ANOTHER and not (is_of_the_owner and signs.lead < FAR_BEHIND)


def addresses_owner(query: Query) -> bool:
    return bool(_ADDRESSES_OWNER.search(query.text))


def asks_for_a_story(question: str) -> bool:
    """Return whether a question asks what the owner did.

    On a project's page, "What did you learn?" is about that project, though it says "you".
    """
    return bool(_ASKS_FOR_A_STORY.search(question))


def _place_of(note: Note, anchor: str) -> Place | None:
    for index, passage in enumerate(note.passages):
        if any(block.anchor == anchor for block in note.blocks_of(passage)):
            return note.path, index
    return None


def signs_of_following(
    query: Query, matches: Sequence[Match], subject: Subject, best_first: Sequence[Candidate], lexicon: Lexicon
) -> IsFollowUp:
    """Gather the signs that a question keeps to the subject, such as whether the best piece lies within it."""
    paths = {note.path for note in subject.notes}
    subject_terms = frozenset().union(*map(lexicon.terms_in, paths))
    telling = query.telling
    other_name = any(concept.name and subject_terms.isdisjoint(concept.terms) for concept in telling)
    titled_inside = max((match.titled for match in matches if match.note.path in paths), default=0.0)
    titled_outside = max((match.titled for match in matches if match.note.path not in paths), default=0.0)
    best_inside = next((candidate.score for candidate in best_first if candidate.note.path in paths), -math.inf)
    best_outside = next((candidate.score for candidate in best_first if candidate.note.path not in paths), None)
    lead = MAX_LEAD if best_outside is None else best_inside - best_outside
    return IsFollowUp(
        base=1,
        points_back=bool(_POINTS_BACK.search(query.text)),
        about_owner=addresses_owner(query) and not asks_for_a_story(query.text),
        foreign=1 - query.share_in(subject_terms) if telling else 0,
        names_another=max(other_name, titled_outside - titled_inside),
        question_length=math.log1p(len(telling)),
        lead=min(max(lead, -MAX_LEAD), MAX_LEAD),
    )
