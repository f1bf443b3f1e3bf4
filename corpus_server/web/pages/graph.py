"""The link graph, whole or around one note."""

from typing import Any

from litestar import Response, get
from litestar.params import FromQuery
from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.web.dependencies import Given, page_route, reading
from corpus_server.web.problems import not_found
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Visit

MAX_NODES = 10_000
MAX_LOCAL_NODES = 40
LISTED = 30  # notes that the graph's page also gives as a list


class Node(Struct, frozen=True):
    title: str
    url: str


class Graph(Struct, frozen=True):
    nodes: list[Node]  # the centre first, if there is one
    edges: list[tuple[int, int]]


def _chosen(collection: Collection, around: str) -> list[Note]:
    """Return the notes to draw, the most linked first, since they are the ones that a limit keeps."""
    centre = collection.get(around) if around else None
    if around and not centre:
        raise not_found()
    paths = sorted(collection.neighbours(centre)) if centre else collection.notes
    notes = [collection.notes[path] for path in paths]
    notes.sort(key=lambda note: -len(collection.neighbours(note)))
    if centre:
        return [centre, *notes[:MAX_LOCAL_NODES]]
    return notes[:MAX_NODES]


@get("/api/graph")
@reading
def graph_data(visit: Given[Visit], around: FromQuery[str] = "") -> Graph:
    """List notes and the links among them. `around` is a note's path."""
    collection = visit.scope.collection
    notes = _chosen(collection, around)
    number = {note.path: index for index, note in enumerate(notes)}
    edges = []
    for start, note in enumerate(notes):
        for neighbour in collection.neighbours(note):
            end = number.get(neighbour)
            if end is not None and start < end:  # each edge is listed once, from its lower end
                edges.append((start, end))
    nodes = [Node(note.title, collection.url(note)) for note in notes]
    return Graph(nodes, sorted(edges))


@page_route("/graph")
def graph_page(renderer: Given[Renderer], visit: Given[Visit], around: FromQuery[str] = "") -> Response[Any]:
    notes = _chosen(visit.scope.collection, around)
    centre = notes.pop(0) if around else None
    return renderer.page("graph.html", visit, centre=centre, listed=notes[:LISTED])


ROUTES = [graph_data, graph_page]
