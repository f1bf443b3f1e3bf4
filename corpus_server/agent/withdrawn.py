"""Words that a turn drew on, and that its visitor can no longer read."""

from collections.abc import Iterable

from corpus_server.access.scope import Scope
from corpus_server.agent.turn import Shown
from corpus_server.corpus.text import fold
from corpus_server.index.languages import WORD


def gone_lines(evidence: Iterable[Shown], scope: Scope) -> list[tuple[str, str]]:
    """Return the path and text of each line of the evidence that its note no longer has.

    An edit, a comment or a private part may have taken the line away. Notes that are wholly hidden are passed over.
    """
    notes = scope.collection.notes
    lines = []
    for shown in evidence:
        lines += [(shown.path, line) for line in (*shown.heading.split(" › "), *shown.text.split("\n"))]
    return [(path, line) for path, line in dict.fromkeys(lines) if line and path in notes and not notes[path].has(line)]


def repeats(text: str, allowed: str, gone: Iterable[tuple[str, str]], scope: Scope) -> bool:
    """Return whether a text uses a word from the `gone` lines that is no longer anywhere in that line's note.

    Words that are in `allowed` do not count.
    """
    own = _words(text) - _words(allowed)
    for path, line in gone:
        note = scope.collection.notes[path]
        shared = own & _words(line)
        if shared and shared - _words(" ".join(block.text for block in note.blocks)):
            return True
    return False


def _words(text: str) -> set[str]:
    return set(WORD.findall(fold(text)))
