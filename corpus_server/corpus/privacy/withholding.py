"""What is hidden by its place or by the clock, which a note's own parse cannot know."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.dialects.hugo import cascade_rule
from corpus_server.corpus.names import FOLDER_PAGE, ancestors
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.generators import Generator, Rule
from corpus_server.corpus.text import fold

DRAFTS_FOLDER = "_drafts"
ANY_NOTE = "\t/\t"  # a path that only wildcards match
UNMARKED = "the other posts"  # the source of a guard that rests on what a note's neighbours say
LEAST_MARKED = 2  # posts in a folder that must say `published: true` before the others count as drafts
_SOURCE = r"\.(?:md|markdown|mdx|mdown|mkdn?|mkdown|[qr]md|org|adoc|rst|canvas|base|excalidraw)"
# A file that may hold a note's text: a source file, or an editor's backup.
_NOTE_SOURCE = re.compile(rf"(?i){_SOURCE}(?:[^\w/][^/]*)?$|\.(?:bak|orig|swp)$|~$")
_MEDIA = re.compile(r"(?i)\.(?:png|svg|jpe?g|gif|webp|avif|pdf|mp[34])$")


class Guard(Struct, frozen=True, gc=False):
    """A rule that hides a note by its place. If the note or the rule's source is moved, the rule may stop hiding it."""

    rule: str  # in words for the owner; for a denial, its glob
    source: str  # the page or config that states it
    place: str  # the folder or note that it names; empty if moving or renaming a note is the way to publish it


class Verdicts(Struct, frozen=True):
    """The notes after judging: each that its place or the clock hides is marked as hidden."""

    grounds: object  # what the verdicts rest on, apart from each note itself and the clock
    until: float  # when the clock will next change a verdict
    parsed: Mapping[str, Note]  # the notes before judging
    notes: dict[str, Note]
    guards: dict[str, Guard]


def hidden(note: Note, reason: str) -> Note:
    return replace(note, meta=replace(note.meta, hidden_by="private", hidden_because=reason))


def page_source(folder: str) -> str:
    """Return the `Guard.source` for a folder's page, which is the same for `index.md` and `_index.de.md`."""
    return f"{folder}/index"


class Withholding:
    def __init__(
        self, notes: Mapping[str, Note], unread: Set[str], generators: Sequence[Generator], now: float
    ) -> None:
        """Gather all that can hide a note by its place. `unread` are the paths of notes that could not be parsed."""
        self._generators = generators
        self._now = now
        self._cascades: list[tuple[Note, Rule]] = []
        for note in notes.values():
            for mark, target in note.meta.cascades:
                self._cascades.append((note, cascade_rule(mark, target)))
        # Most notes are no folder's page, and this spares them every further test.
        pages = [path for path in [*notes, *unread] if "index" in path.lower()]
        # Hugo's bundles: folders with an `index` page, whose other notes get no page of their own.
        self._bundles = {
            note.folder
            for note in filter(None, map(notes.get, pages))
            if note.name.partition(".")[0] == "index" and not note.meta.home and self._is_on_hugo(note.path)
        }
        self._folder_reasons = dict(self._hidden_folders(notes, pages))
        self._marked_collections = _marked_collections(notes.values())
        self.sources = {generator.config.shown for generator in generators}
        self.sources |= (notes.keys() | unread).difference(pages)
        for path in pages:
            folder, _, name = path.rpartition("/")
            source = page_source(folder) if FOLDER_PAGE.fullmatch(name) else path
            self.sources.add(source)
        times: list[float] = []
        for note in notes.values():
            if _has_a_time_to_come(note, now):
                times += self._window(note)
        self.next_change = min((at for at in times if at > now), default=math.inf)

    def of_notes(self, parsed: Mapping[str, Note], earlier: Verdicts | None) -> Verdicts:
        """Judge every note. An `earlier` verdict stands if its note and all that it rests on are the same."""
        cascades = [(note.file, note.meta.cascades) for note, _ in self._cascades]
        grounds = (self._generators, cascades, self._bundles, self._folder_reasons, self._marked_collections)
        if not earlier or earlier.grounds != grounds or self._now >= earlier.until:
            earlier = Verdicts(grounds, math.inf, {}, {}, {})
        notes = {}
        guards = {path: guard for path, guard in earlier.guards.items() if earlier.parsed[path] is parsed.get(path)}
        for path, note in parsed.items():
            if earlier.parsed.get(path) is note:
                notes[path] = earlier.notes[path]
                continue
            reason = "" if note.meta.hidden_by else self.of_note(note)
            notes[path] = hidden(note, reason) if reason else note
            guard = self.guard_of_note(note) if reason or note.meta.hidden_by else None
            if guard:
                guards[path] = guard
        return Verdicts(grounds, self.next_change, parsed, notes, guards)

    def of_note(self, note: Note) -> str:
        """Return why a note is hidden, or nothing."""
        opens, closes = self._window(note)
        if self._now < opens:
            if opens == math.inf:
                return "its date cannot be read"
            return f"it is dated {_spelled(opens)}, which is yet to come"
        if self._now >= closes:
            if not closes:
                return "its expiry date cannot be read"
            return f"it expired on {_spelled(closes)}"
        if _is_in_drafts(note.file):
            return f"it is in {DRAFTS_FOLDER}"
        guard = self.guard_of_note(note)
        return guard.rule if guard else ""

    def guard_of_note(self, note: Note) -> Guard | None:
        """Return the rule that hides a note because of where it lies or which tool it belongs to, if any does."""
        names_its_readers = note.meta.publish or note.meta.roles
        for generator in self._generators:
            if generator.rules.needs_publish and generator.holds(note.path) and not names_its_readers:
                config = generator.config.shown
                return Guard(f"{config} publishes only notes with `publish: true`", config, "")
        bundle = self._bundle_of(note)
        if bundle:
            rule = f"it lies in the bundle {bundle}, where Hugo makes a page only of the index"
            return Guard(rule, page_source(bundle), "")
        guard = self.guard_of_file(note.file, note.path, is_data=note.meta.structured)
        if not guard and _collection_of(note) in self._marked_collections and not note.meta.says_it_is_published:
            return Guard("most posts beside it say `published: true`, and it does not", UNMARKED, "")
        return guard

    def _bundle_of(self, note: Note) -> str:
        folders = (folder for folder in ancestors(note.folder) if folder in self._bundles)
        bundle = next(folders, "")
        is_index = note.folder == bundle and FOLDER_PAGE.fullmatch(note.name)
        if is_index or note.meta.publish or note.meta.roles:
            return ""
        return bundle

    def of_file(self, file: str) -> str:
        """Return why an attachment is hidden, or nothing."""
        if self._is_source(file):
            return "it is a note's source or a backup"
        if _is_in_drafts(file):
            return f"it is in {DRAFTS_FOLDER}"
        guard = self.guard_of_file(file, file)
        return guard.rule if guard else ""

    def _is_source(self, file: str) -> bool:
        """Return whether a file holds a note's text.

        A picture exported from a drawing, as `plan.excalidraw.png`, does not.
        """
        if file.lower().endswith((".html", ".htm")):  # a generator's page, which may be a draft
            return any(generator.holds(file) for generator in self._generators)
        return bool(_NOTE_SOURCE.search(file)) and not _MEDIA.search(file)

    def guard_of_file(self, file: str, path: str, *, is_data: bool = False) -> Guard | None:
        """Return the rule that hides a file by its place.

        `path` is `file` without a note's ending. A site shows data without making a page of it, so for `is_data` a
        cascade that only stops pages from being rendered does not count.
        """
        for folder in ancestors(file.rpartition("/")[0]):
            if folder in self._folder_reasons:
                return Guard(self._folder_reasons[folder], page_source(folder), folder)
        for page, rule in self._cascades:
            if is_data and "render" in rule.what:
                continue
            if file.startswith(f"{page.folder}/".lstrip("/")) and rule.covers(fold(file)):
                source = page_source(page.folder) if FOLDER_PAGE.fullmatch(page.name) else page.path
                return Guard(f"{rule.what} in {page.file}", source, _named_by(rule, path, str, page.folder))
        for generator in self._generators:
            hiding = generator.rule_hiding(file, is_data=is_data)
            if hiding:
                config = generator.config
                place = "" if hiding.is_by_name else _named_by(hiding, path, config.from_site, "")
                return Guard(f"{hiding.what} in {config.shown}", config.shown, place)
        return None

    def _is_on_hugo(self, path: str) -> bool:
        return any(generator.rules.is_hugo and generator.holds(path) for generator in self._generators)

    def _window(self, note: Note) -> tuple[float, float]:
        """Return when a note starts and stops being shown. Some generators also hold it back until its own date."""
        is_scheduled = any(
            generator.rules.hides_future and generator.holds(note.path) for generator in self._generators
        )
        scheduled_for = note.meta.dated if is_scheduled else 0.0
        return max(note.meta.opens, scheduled_for), note.meta.closes

    def _hidden_folders(self, notes: Mapping[str, Note], paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each folder that is hidden with its page, and why.

        A folder is hidden when its `index` page is, unless a translation of that page is published. On a Hugo site the
        same goes for a section's `_index` page.
        """
        closing: dict[str, list[bool]] = defaultdict(list)  # for each of a folder's pages, whether it hides the folder
        for path in paths:
            folder, _, name = path.rpartition("/")
            note = notes.get(path)
            page = FOLDER_PAGE.fullmatch(name) if folder.rpartition("/")[2] not in ("", "content") else None
            if not page:
                continue
            is_section = page[1] == "_"
            if self._is_on_hugo(path) or not is_section:
                closing[folder].append(not note or self._closes_its_folder(note, is_section=is_section))
        closed = (folder for folder in closing if all(closing[folder]))
        yield from ((folder, f"the page of its folder, {folder}, is hidden or cannot be read") for folder in closed)

    def _closes_its_folder(self, page: Note, *, is_section: bool) -> bool:
        opens, closes = self._window(page)
        # A section that is not rendered still has its pages.
        marked = page.meta.hidden_by and not (is_section and re.search("render|headless", page.meta.hidden_by))
        return bool(marked) or not opens <= self._now < closes


def _has_a_time_to_come(note: Note, now: float) -> bool:
    meta = note.meta
    return meta.opens > now or meta.dated > now or meta.closes != math.inf


def _is_in_drafts(file: str) -> bool:
    return DRAFTS_FOLDER in fold(file).split("/")[:-1]


def _named_by(rule: Rule, path: str, as_read: Callable[[str], str], within: str) -> str:
    """Return what a rule names: the highest folder above `path` in which it hides every note, or else `path` itself.

    No folder above `within` counts. `as_read` turns a path into the form in which the rule reads it.
    """
    for folder in ancestors(path.rpartition("/")[0]):
        if len(folder) >= len(within) and rule.covers(fold(as_read(f"{folder}/{ANY_NOTE}"))):
            return folder
    return path


def _collection_of(note: Note) -> str | None:
    """Return the folder of a note's fellow posts: `blog` for `blog/a` or `blog/a/index`, and None for `blog/_index`."""
    page = FOLDER_PAGE.fullmatch(note.name)
    if not page:
        return note.folder
    is_section = page[1] == "_"
    if "/" in note.folder and not is_section:
        return note.folder.rpartition("/")[0]
    return None


def _marked_collections(notes: Collection[Note]) -> set[str]:
    """Return the folders in which most posts say `published: true`, where a post that says nothing is a draft."""
    if not any(note.meta.published for note in notes):
        return set()
    marked: Counter[str] = Counter()
    silent: Counter[str] = Counter()
    for note in notes:
        collection = _collection_of(note)
        if collection is not None and note.meta.published:
            marked[collection] += 1
        elif collection is not None and note.meta.publish is None and not note.meta.roles:
            silent[collection] += 1
    return {folder for folder, count in marked.items() if count >= LEAST_MARKED and count > silent[folder]}


def _spelled(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"
