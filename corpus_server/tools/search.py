"""`corpus_search`: the notes that bear on a question, and on request the passages and sentences that answer it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.corpus.note import Note
from corpus_server.search.answers.answering import Findings, find_answer
from corpus_server.search.answers.candidates import Place
from corpus_server.search.answers.same_question import Questions
from corpus_server.search.answers.subject import Subject, subject_of
from corpus_server.search.answers.written import Written, best_written
from corpus_server.search.finder import Finder, Found
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match
from corpus_server.search.snippets import snippet
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import WEAK, Hit, Pick, SearchResult, Term, WrittenAnswer
from retrieval_mcp.tools import Search

# Set by hand.
MAX_HITS = 50
MAX_PICKS = 12
WRITTEN_AMONG = 10  # so many of the best notes are searched for an answer that the owner wrote
NEIGHBOURS_ONE_IN = 3  # one passage in so many may go to the neighbours of the best
MAX_UNKNOWN_WORDS = 5


def search(finder: Finder, scope: Scope, arguments: Search, effort: float) -> SearchResult:
    """Return the notes that were found. If passages are asked for, add the best, and the likeliest pieces in them."""
    found, subject = prepare(finder, scope, arguments)
    findings = find_answer(found, subject, only_subject=bool(arguments.within), effort=effort)
    query = found.query
    covered = 0.0 if found.query.is_nonsense else round(findings.covered, 3)
    partly_barred = {path for path, _ in found.without}  # a snippet of these notes might show a barred passage

    def snippet_of(match: Match) -> str:
        if match.note.path in partly_barred:
            return ""
        return snippet(match, query)

    hits = [
        Hit(
            match.note.path,
            match.note.title,
            scope.collection.url(match.note),
            snippet_of(match),
            match.via,
            related=not match.by_words,
        )
        for match in _hits(found, findings)[: min(arguments.limit, MAX_HITS)]
    ]
    result = SearchResult(hits, covered, notice(query, covered), followed=findings.followed)
    if not arguments.passages:
        return result

    # The passages: first the whole of an answer that the owner wrote, if there is one, and then the likeliest.
    notes = {candidate.place: candidate.note for candidate in (*findings.best_first, *findings.others)}
    written = None
    sameness = 0.0
    if effort and not arguments.within:
        written, sameness = written_for(finder, scope, found, findings)
    written_places = [(written.note.path, index) for index in written.passages] if written else []
    if not found.without.isdisjoint(written_places):
        written = None
        written_places = []
    places = list(dict.fromkeys([*written_places, *_with_neighbours(notes, arguments.passages)]))
    places = [place for place in places if place not in found.without][: arguments.passages]
    picks = [
        Pick(
            places.index(candidate.place),
            candidate.piece.line,
            candidate.piece.start,
            candidate.piece.end,
            round(chance, 4),
        )
        for candidate, chance in zip(findings.best_first[:MAX_PICKS], findings.chances, strict=False)
        if candidate.place in places
    ]
    visible = scope.collection.notes
    passages = [
        excerpt_of(scope, visible[path], index, finder.language(visible[path]), findings.odds_of((path, index)))
        for path, index in places
    ]
    terms = [
        Term(concept.word, concept.terms, round(concept.weight, 3), concept.found, concept.name)
        for concept in query.concepts
    ]
    answer = WrittenAnswer(min(len(written_places), len(places)), round(sameness, 3)) if written else None
    return replace(result, passages=passages, picks=picks, terms=terms, written=answer)


def written_for(finder: Finder, scope: Scope, found: Found, findings: Findings) -> tuple[Written | None, float]:
    """Return the owner's written answer to the question, from among the best notes, and the chance that it fits."""
    near = (
        *(match.note for match in found.matches[:WRITTEN_AMONG]),
        *(candidate.note for candidate in findings.best_first),
    )
    notes = list({note.path: note for note in near}.values())
    questions = finder.questions if found.networks else Questions(None, None)
    return best_written(found.query.text, notes, scope, questions)


def prepare(finder: Finder, scope: Scope, arguments: Search) -> tuple[Found, Subject]:
    """Find the notes that match a search, and the subject that it may be following up."""
    limit = min(arguments.limit, MAX_HITS)
    found = finder.find(scope, arguments.query, limit, within=arguments.within, by_words=arguments.by_words)
    found = replace(found, without=_places_named(arguments.without))
    if arguments.within:
        return found, Subject(tuple(match.note for match in found.matches))
    earlier = finder.find(scope, arguments.context, 1, by_words=True).matches if arguments.context else []
    return found, subject_of(scope.collection, arguments.about, arguments.cited, earlier)


def _places_named(names: Sequence[str]) -> frozenset[Place]:
    """Read names such as "projects/Lantern#2" as places. A name of any other form is ignored."""
    parts = (name.rpartition("#") for name in names)
    return frozenset((path, int(index)) for path, _, index in parts if index.isascii() and index.isdigit())


def _with_neighbours(best_first: Mapping[Place, Note], count: int) -> list[Place]:
    """Return the places of the passages to show.

    The last third may go to those around the best one, since a story runs on past its best sentence.
    """
    places = list(best_first)
    if not places:
        return []
    path, at = places[0]
    head = places[: count - count // NEIGHBOURS_ONE_IN]
    # The best passage's neighbours, nearest first, and the later before the earlier.
    around = sorted(range(len(best_first[path, at].passages)), key=lambda index: (abs(index - at), -index))
    return list(dict.fromkeys([*head, *((path, index) for index in around[:count]), *places]))[:count]


def _hits(found: Found, findings: Findings) -> Sequence[Match]:
    """Return the notes that were found, led by the one with the answer, if one seems to have it."""
    matches = {match.note.path: match for match in found.hits}
    models_found_an_answer = found.networks is not None and findings.covered >= WEAK and not found.query.is_nonsense
    if findings.best_first and (findings.followed or models_found_an_answer):
        best = findings.best_first[0]
        match = matches.pop(best.note.path, None) or Match(best.note, 0.0, {})
        return [replace(match, passages={best.piece.passage: 1.0}), *matches.values()]
    return found.hits


def notice(query: Query, covered: float) -> str | None:
    """Return advice for the caller on why a search found little, or None if it needs none."""
    if not query.concepts:
        return "Search ignores symbols and the commonest words, and nothing else is here. Try corpus_grep."
    missing = [concept.word for concept in query.concepts if concept.name and not concept.found]
    if missing:
        return f"No note has the word {', '.join(missing[:MAX_UNKNOWN_WORDS])}. corpus_grep finds parts of words."
    if covered < WEAK:
        return "The hits match the question only weakly. Try other words."
    return None
