"""The link graph, whole or around one note."""

from typing import Any

from litestar import Response, get
from litestar.params import FromQuery
from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.web.dependencies import TheVisit, TheWeb, page_route, reading
from corpus_server.web.problems import not_found

MAX_NODES = 10_000
MAX_LOCAL_NODES = 40
LISTED = 30


class Node(Struct, frozen=True):
    title: str
    url: str


class Graph(Struct, frozen=True):
    nodes: list[Node]  # the centre first, if there is one
    edges: list[tuple[int, int]]


def _chosen(collection: Collection, around: str) -> list[Note]:
    """Most linked first, since they are the ones that a limit keeps."""
    centre = collection.get(around) if around else None
    if around and not centre:
        raise not_found()
    paths = sorted(collection.neighbours(centre)) if centre else collection.notes
    notes = sorted(map(collection.notes.__getitem__, paths), key=lambda note: -len(collection.neighbours(note)))
    return [centre, *notes[:MAX_LOCAL_NODES]] if centre else notes[:MAX_NODES]


@get("/api/graph")
@reading
def graph_data(web: TheWeb, visit: TheVisit, around: FromQuery[str] = "") -> Graph:
    """Notes and the links among them. `around` is a note's path."""
    collection = visit.scope.collection
    notes = _chosen(collection, around)
    number = {note.path: index for index, note in enumerate(notes)}
    pairs = ((a, number.get(other, -1)) for a, note in enumerate(notes) for other in collection.neighbours(note))
    nodes = [Node(note.title, collection.url(note)) for note in notes]
    return Graph(nodes, sorted((a, b) for a, b in pairs if a < b))


@page_route("/graph")
def graph_page(web: TheWeb, visit: TheVisit, around: FromQuery[str] = "") -> Response[Any]:
    notes = _chosen(visit.scope.collection, around)
    return web.page("graph.html", visit, centre=notes[0] if around else None, listed=notes[bool(around) :][:LISTED])


ROUTES = [graph_data, graph_page]
