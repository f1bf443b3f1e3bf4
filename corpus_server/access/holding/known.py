"""What is remembered of a note or a file, by which it is known again under another path."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from corpus_server.corpus.names import FOLDER_PAGE
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.withholding import Guard

SKETCH_SENTENCES = 12
AT_ONCE_SECONDS = 60  # a sync tool moves a folder file by file, so all that comes within this time is one move


class Known(Struct, frozen=True, gc=False):
    """A note or a file, as it is remembered."""

    path: str  # a note's, or a file's with its ending
    file: str
    content: str  # a digest of a note's words, or a file's size
    sketch: tuple[int, ...]  # the smallest hashes of a note's sentences, most of which outlast an edit
    guard: Guard | None  # what hid it by its place, other than a denial
    since: float  # when it was first seen at this path; 0 if it was there from the start
    left: float = 0.0  # when it was found to have gone; 0 while it is there

    @property
    def is_note(self) -> bool:
        return self.path != self.file

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_akin_to(self, other: "Known") -> bool:
        """Return whether two have the same content, or share at least half of the longer sketch."""
        shared = len(set(self.sketch) & set(other.sketch))
        return self.content == other.content or shared * 2 >= max(len(self.sketch), len(other.sketch), 1)


def fingerprint(note: Note) -> tuple[str, tuple[int, ...]]:
    """Return a digest and a sketch of a note's words, neither of which depends on its path."""
    words = "\n".join(block.text for block in note.blocks) or note.title
    sentences = words.replace(". ", "\n").encode().split(b"\n")
    sketch = sorted(set(map(zlib.crc32, filter(None, sentences))))[:SKETCH_SENTENCES]
    return hashlib.blake2b(words.encode(), digest_size=10).hexdigest(), tuple(sketch)


class Origins:
    """Finds where a newcomer has come from, among what has gone and what is still there."""

    def __init__(self, gone: Sequence[Known], present: Iterable[Known]) -> None:
        self._gone = gone
        self._by_content: dict[str, list[Known]] = defaultdict(list)
        for known in [*gone, *present]:
            self._by_content[known.content].append(known)
        self._by_sentence: dict[int, list[Known]] = defaultdict(list)
        for known in gone:
            for sentence in known.sketch:
                self._by_sentence[sentence].append(known)

    def same_as(self, newcomer: Known) -> list[Known]:
        """Return the notes or files that a newcomer is a copy or a renaming of, the likeliest first.

        They are all those with exactly its content. Failing that, it is the one note that has gone and is most akin.
        """
        same = [known for known in self._by_content[newcomer.content] if _came_before(known, newcomer)]
        if same:
            # First those that have gone, then those with the same name, then the last to go.
            return sorted(same, key=lambda known: (not known.left, known.name != newcomer.name, -known.left))
        sharing: Counter[Known] = Counter()
        for sentence in newcomer.sketch:
            sharing.update(self._by_sentence[sentence])
        for known, _ in sharing.most_common():
            if _came_before(known, newcomer) and known.is_akin_to(newcomer):
                return [known]
        return []

    def may_be(self, newcomer: Known) -> list[Known]:
        """Return what a newcomer may have been, if it was rewritten as it moved.

        That is whatever went at the moment when it came, and had its folder or its name. The name `index` is no sign.
        """
        has_own_name = not FOLDER_PAGE.fullmatch(newcomer.name)
        suspects = []
        for known in self._gone:
            if known.left != newcomer.since or known.is_note != newcomer.is_note or known.path == newcomer.path:
                continue
            if known.folder == newcomer.folder or (has_own_name and known.name == newcomer.name):
                suspects.append(known)
        return suspects


def _came_before(known: Known, newcomer: Known) -> bool:
    return known.path != newcomer.path and known.since < newcomer.since
