"""An invite's own denials cannot be rewritten, so they are carried along when the notes come to begin elsewhere."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from corpus_server.access.globs import compiled, normalised
from corpus_server.corpus.text import fold


class Move(Struct, frozen=True):
    """Two folders of a repository. Each ends in a slash, but the top is empty."""

    former: str
    current: str

    def carry(self, denials: Iterable[str]) -> Iterator[str]:
        current = fold(self.current)
        for pattern in (fold(self.former) + normalised(denial) for denial in denials):
            if pattern.startswith(current):
                yield pattern.removeprefix(current)
            elif compiled(pattern).includes(compiled(current.removesuffix("/"))):
                yield "**"
