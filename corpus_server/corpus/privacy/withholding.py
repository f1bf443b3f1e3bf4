"""What is hidden by its place or by the clock, which a note's own parse cannot know."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from datetime import UTC, datetime

from corpus_server.corpus.names import FOLDER_PAGE, ancestors
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.generators import Generator, cascade_rule
from corpus_server.corpus.text import fold

DRAFTS_FOLDER = "_drafts"
_SOURCE = r"\.(?:md|markdown|mdx|mdown|mkdn?|mkdown|[qr]md|org|adoc|rst|canvas|base|excalidraw)"
_NOTE_SOURCE = re.compile(rf"(?i){_SOURCE}(?:[^\w/][^/]*)?$|\.(?:bak|orig|swp)$|~$")
_MEDIA = re.compile(r"(?i)\.(?:png|svg|jpe?g|gif|webp|avif|pdf|mp[34])$")


class Withholding:
    def __init__(
        self,
        notes: Mapping[str, Note],
        unread: Iterable[str],
        doubtful: Set[str],
        generators: Sequence[Generator],
        now: float,
    ) -> None:
        """`unread` are the paths of notes that could not be parsed."""
        self._doubtful = doubtful
        self._generators = generators
        self._now = now
        self._cascades = [(note, cascade_rule(*cascade)) for note in notes.values() for cascade in note.meta.cascades]
        self._bundles = {
            note.folder
            for note in notes.values()
            if note.name.partition(".")[0] == "index" and not note.meta.home and self._is_on_hugo(note.path)
        }
        self._folders = dict(self._hidden_folders(notes, unread))
        self.next_change = min(
            (at for note in notes.values() for at in self._window(note) if at > now), default=math.inf
        )

    def of_note(self, note: Note) -> str:
        """Why it is hidden, or nothing."""
        opens, closes = self._window(note)
        if self._now < opens:
            return (
                "its date cannot be read"
                if opens == math.inf
                else f"it is dated {_spelled(opens)}, which is yet to come"
            )
        if self._now >= closes:
            return f"it expired on {_spelled(closes)}" if closes else "its expiry date cannot be read"
        strict = (one.config.shown for one in self._generators if one.rules.needs_publish and one.holds(note.path))
        if not (note.meta.publish or note.meta.roles) and (config := next(strict, "")):
            return f"{config} publishes only notes with `publish: true`"
        if bundle := self._bundle_of(note):
            return f"it lies in the bundle {bundle}, where Hugo makes a page only of the index"
        return self._by_place(note.file)

    def _bundle_of(self, note: Note) -> str:
        folders = (folder for folder in ancestors(note.folder) if folder in self._bundles)
        bundle = next(folders, "")
        is_index = note.folder == bundle and FOLDER_PAGE.fullmatch(note.name)
        return "" if is_index or note.meta.publish or note.meta.roles else bundle

    def of_file(self, file: str) -> str:
        return "it is a note's source or a backup" if self._is_source(file) else self._by_place(file)

    def _is_source(self, file: str) -> bool:
        """A picture that is exported from a drawing, as `plan.excalidraw.png`, is none."""
        if file.lower().endswith((".html", ".htm")):  # a generator's page, which may be a draft
            return any(one.holds(file) for one in self._generators)
        return bool(_NOTE_SOURCE.search(file)) and not _MEDIA.search(file)

    def _by_place(self, file: str) -> str:
        if file in self._doubtful:
            return "it is unclear where the repository's notes begin"
        folder = file.rpartition("/")[0]
        if DRAFTS_FOLDER in fold(folder).split("/"):
            return f"it is in {DRAFTS_FOLDER}"
        by_folder = (self._folders.get(above, "") for above in ("", *ancestors(folder)))
        handed_down = (
            f"{rule.what} in {page.file}"
            for page, rule in self._cascades
            if file.startswith(f"{page.folder}/".lstrip("/")) and rule.covers(fold(file))
        )
        return next(filter(None, [*by_folder, *handed_down, *(one.why_hidden(file) for one in self._generators)]), "")

    def _is_on_hugo(self, path: str) -> bool:
        return any(one.rules.is_hugo and one.holds(path) for one in self._generators)

    def _window(self, note: Note) -> tuple[float, float]:
        is_scheduled = any(one.rules.hides_future and one.holds(note.path) for one in self._generators)
        return max(note.meta.opens, note.meta.dated if is_scheduled else 0.0), note.meta.closes

    def _hidden_folders(self, notes: Mapping[str, Note], unread: Iterable[str]) -> Iterator[tuple[str, str]]:
        """A bundle goes with its page, unless a translation of that is published. So does a section, for Hugo."""
        pages: dict[str, list[bool]] = defaultdict(list)
        for path in [*notes, *unread]:
            folder, _, name = path.rpartition("/")
            note = notes.get(path)
            page = FOLDER_PAGE.fullmatch(name) if folder.rpartition("/")[2] not in ("", "content") else None
            if page and (self._is_on_hugo(path) or not page[1]):
                pages[folder].append(not note or self._closes_its_folder(note, is_section=bool(page[1])))
        closed = (folder for folder in pages if all(pages[folder]))
        yield from ((folder, f"the page of its folder, {folder}, is hidden or cannot be read") for folder in closed)

    def _closes_its_folder(self, page: Note, *, is_section: bool) -> bool:
        opens, closes = self._window(page)
        # A section that is not rendered still has its pages.
        marked = page.meta.hidden_by and not (is_section and re.search("render|headless", page.meta.hidden_by))
        return bool(marked) or not opens <= self._now < closes


def _spelled(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"
