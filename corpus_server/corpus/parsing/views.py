"""A file's bytes to a Note, with one parse for each different view of its private parts."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from corpus_server.corpus.dialects import Reading
from corpus_server.corpus.note import EVERYONE, Note, Part, UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode, parse_body, refuse_if_no_note
from corpus_server.corpus.privacy.chats import as_a_chat
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS, code_lines, cut_out, find_parts
from corpus_server.corpus.privacy.strays import may_hold_a_mark, stray_mark
from corpus_server.corpus.syntax import blocks_of, without_comments

MAX_NAMED_ROLES = 16
_AS_OBSIDIAN = Reading()
_END = "\n\0"  # put after the body: if cutting the comments takes this too, a comment was never closed


def parse_note(path: str, content: bytes, suffix: str = ".md", reading: Reading = _AS_OBSIDIAN) -> Note:
    """Return a file as the owner reads it, which holds the views of the other readers."""
    text = decode(content)
    meta, body, lines_above = front_matter.split(text, reading.properties)
    refuse_if_no_note(meta, body, lines_above)
    head = text[: len(text) - len(body)]
    meta = reading.with_page_details(path + suffix, meta, body, has_front_matter=bool(head))
    meta = as_a_chat(meta, body)

    def parse(view: str, marked: Sequence[Part] = ()) -> Note:
        """Parse one view. What is private was decided on the text as it is written, so no dialect can open it."""
        return replace(parse_body(path, head, meta, reading.rewrite(view, meta), marked), suffix=suffix)

    source = without_comments(body + _END)
    if not source.endswith(_END):
        meta = replace(
            meta, warnings=(*meta.warnings, "a comment or a hidden element is never closed, and hides the rest")
        )
    source = source.removesuffix(_END)
    if not (MAY_HAVE_PARTS.search(body) or may_hold_a_mark(body)):
        return parse(source)
    lines = source.split("\n")
    tokens = blocks_of(source)
    parts = find_parts(lines, tokens)
    # From the text as written: a tag in a comment still counts, as it does in Obsidian.
    blank = code_lines(tokens) | {part.start for part in parts if part.section}
    prose = ["" if at in blank else line for at, line in enumerate(body.split("\n"))]
    if not meta.hidden_by:
        stray = stray_mark(prose, lines_above + 1)
        if stray:
            meta = replace(meta, hidden_by="private", hidden_because=stray)
    parts = [_with_its_lines(part, lines, lines_above) for part in parts]
    whole = parse(source, parts)
    roles = dict.fromkeys(chain([EVERYONE], *(part.readers for part in parts)))
    if len(roles) > MAX_NAMED_ROLES + 1:
        raise UnreadableError(f"its private parts pass the limit of {MAX_NAMED_ROLES} roles")
    views: dict[str, Note] = {}
    with_own_views = roles if parts else ()
    for role in with_own_views:
        shown = cut_out(lines, [part for part in parts if {role, EVERYONE}.isdisjoint(part.readers)])
        if shown.strip():  # with nothing left, even its name is not shown
            views[role] = parse(shown)
    doubts = tuple(part.warning for part in parts if part.doubt)
    owners_meta = replace(whole.meta, warnings=whole.meta.warnings + doubts)
    return replace(whole, meta=owners_meta, parts=tuple(parts), views=tuple(views.items()))


def _with_its_lines(part: Part, lines: Sequence[str], lines_above: int) -> Part:
    """Return a part with the numbers that its first line and its last line of text have in the file."""
    last = max((at for at in range(part.start, min(part.end, len(lines))) if lines[at].strip()), default=part.start)
    return replace(part, line=lines_above + part.start + 1, last_line=lines_above + last + 1)
