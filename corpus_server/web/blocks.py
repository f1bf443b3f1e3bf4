"""A note's body for one reader, with its `askme` blocks filled from that reader's Scope."""

from typing import Any

from markupsafe import Markup
from msgspec.structs import replace

from corpus_server.agent.career.evidence import excerpt_for
from corpus_server.corpus import page_blocks as blocks
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.page_blocks import MAX_BLOCKS, BlockError, has_whole_sentences, read_block
from corpus_server.corpus.rendering.render import render_note
from corpus_server.corpus.text import fold
from corpus_server.fit.report import LABELS
from corpus_server.profile.entry import Entry
from corpus_server.profile.profile import profile_of
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Visit


class Body:
    """A note as `html`, with what rendering it found: how many `askme` blocks it has, and whether one is a chat."""

    def __init__(self, renderer: Renderer, visit: Visit, note: Note, draft: Collection | None = None) -> None:
        """Render a note.

        For the editor's preview, `draft` is the collection that holds the unsaved note. Only the owner sees a preview,
        so a block's error is shown there whichever role it is previewed as.
        """
        self._renderer = renderer
        self._visit = visit
        self._note = note
        self._notes = draft or visit.scope.collection
        self._shows_errors = visit.audience.owner or bool(draft)
        self.block_count = 0
        self.has_chat = False
        self.html = Markup(render_note(note, self._notes, renderer.diagrams.languages, self._block))

    def _block(self, source: str) -> str:
        """Return the HTML for one `askme` block. A faulty block is left out, unless errors are shown."""
        self.block_count += 1
        try:
            if self.block_count > MAX_BLOCKS:
                raise BlockError(f"the page passes the limit of {MAX_BLOCKS} blocks")
            return self._filled(read_block(source))
        except BlockError as error:
            if not self._shows_errors:
                return ""
            return self._draw("error", error=error)

    def _filled(self, block: blocks.PageBlock) -> str:
        match block:
            case blocks.Chat():
                return self._chat(block)
            case blocks.Cards():
                return self._draw("cards", listed=self._listed(block))
            case blocks.ListBlock():
                return self._draw("list", listed=self._listed(block))
            case blocks.Timeline():
                return self._timeline()
            case blocks.FitBlock():
                return self._draw(
                    "fit", answer=self._renderer.fits.of(block.advert, self._visit.audience), labels=LABELS
                )
            case blocks.Actions():
                return self._draw("actions", actions=self._actions(block))
            case blocks.Quote():
                return self._quote(block)

    def _timeline(self) -> str:
        profile = profile_of(self._visit.scope)
        if not profile.entries:
            raise BlockError("no job or education was found. `askme check` shows what was read")
        shown = (*profile.jobs, *profile.studies)
        entries = [entry for entry in reversed(profile.entries) if entry in shown]
        return self._draw("timeline", entries=entries, as_written=self._as_written)

    def _as_written(self, entry: Entry) -> str:
        return excerpt_for(entry, self._visit.scope).text.replace("\n", " · ")

    def _named(self, name: str) -> Note | None:
        return self._notes.for_a_block(name, self._note)

    def _quote(self, block: blocks.Quote) -> str:
        source = self._named(block.note)
        words = " ".join(block.text.split())
        if not (source and has_whole_sentences(source, words)):
            raise BlockError(
                f"{block.note} does not have those words as whole sentences. Reword them outside the block"
            )
        return self._draw("quote", words=words, source=source)

    def _chat(self, block: blocks.Chat) -> str:
        if self.has_chat:
            raise BlockError("a page has one chat")
        self.has_chat = True
        setup = self._renderer.chat_setup(self._visit)
        return self._draw("chat", chat=replace(setup, starters=block.starters or setup.starters))

    def _listed(self, block: blocks.ListBlock) -> list[Note]:
        """Return the notes that a block lists, by name, tag and folder, in its order."""
        notes = self._notes
        found = self._chosen_by_name(block) if block.notes else list(notes.notes.values())
        if block.tag:
            tagged = {note.path for note in notes.tags.get(fold(block.tag).strip("#/"), ())}
            found = [note for note in found if note.path in tagged]

        prefix = fold(block.folder.strip("/") + "/").lstrip("/")  # "projects/", or empty if no folder is named
        folders_page = None if block.notes else notes.page_of(block.folder.strip("/"))
        left_out = (self._note, folders_page)
        found = [note for note in found if fold(note.path).startswith(prefix) and note not in left_out]
        if not found:
            raise BlockError("no note matches it")

        if block.sort == "title":
            found.sort(key=lambda note: fold(note.title))
        elif block.sort or not block.notes:  # notes that are named keep their order, unless a sort is asked for
            found.sort(key=lambda note: note.meta.date, reverse=True)
        return found[: block.limit]

    def _chosen_by_name(self, block: blocks.ListBlock) -> list[Note]:
        found = {}
        for name in block.notes:
            note = self._named(name)
            if note:
                found[note.path] = note
            elif self._visit.audience.owner:
                raise BlockError(f"there is no note named {name}. Visitors see the block without it")
        return list(found.values())

    def _actions(self, block: blocks.Actions) -> dict[str, str]:
        """Return the titles, by name, of the block's actions that this reader may use. Naming none means them all."""
        known = self._renderer.registry.all()
        offered = self._renderer.offered(self._visit)
        names = list(map(fold, block.actions)) or list(offered)
        unknown = [name for name in names if name not in known and self._shows_errors]
        if unknown:
            raise BlockError(f"there is no action named {unknown[0]}. The actions are {', '.join(known)}")
        shown = {name: offered[name] for name in names if name in offered}
        if not shown:
            raise BlockError("none of its actions is offered")
        return shown

    def _draw(self, kind: str, **values: Any) -> str:
        template = self._renderer.templates.get_template(f"blocks/{kind}.html")
        return template.render(visit=self._visit, notes=self._notes, number=self.block_count, **values)
