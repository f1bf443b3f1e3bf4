"""Words that a turn drew on, and that its visitor can no longer read."""

from collections.abc import Iterable

from corpus_server.access.scope import Scope
from corpus_server.agent.turn import Shown
from corpus_server.corpus.text import fold
from corpus_server.index.languages import WORD


def gone_lines(evidence: Iterable[Shown], scope: Scope) -> list[tuple[str, str]]:
    """Return the lines that an edit, a comment or a private part has taken from notes still visible, each with its
    path.
    """
    notes = scope.collection.notes
    lines = []
    for shown in evidence:
        lines += [(shown.path, line) for line in (*shown.heading.split(" › "), *shown.text.split("\n"))]
    return [(path, line) for path, line in dict.fromkeys(lines) if line and path in notes and not notes[path].has(line)]


def repeats(text: str, allowed: str, gone: Iterable[tuple[str, str]], scope: Scope) -> bool:
    """Return whether a text has a word of those lines that their note now lacks altogether, and `allowed` too."""
    own = _words(text) - _words(allowed)
    for path, line in gone:
        note = scope.collection.notes[path]
        shared = own & _words(line)
        if shared and shared - _words(" ".join(block.text for block in note.blocks)):
            return True
    return False


def _words(text: str) -> set[str]:
    return set(WORD.findall(fold(text)))
