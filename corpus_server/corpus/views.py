"""A file's bytes to a Note, with one parse for each different view of its private parts."""

from collections.abc import Sequence

from markdown_it.token import Token
from msgspec.structs import replace

from corpus_server.corpus import front_matter
from corpus_server.corpus.note import EVERYONE, Note, Part, UnreadableError
from corpus_server.corpus.parse import decode, parse_body, refuse_if_no_note
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS, cut_out, find_parts
from corpus_server.corpus.privacy.strays import may_hold_a_mark, stray_mark
from corpus_server.corpus.syntax import blocks_of, without_comments

MAX_NAMED_ROLES = 16


def parse_note(path: str, content: bytes) -> Note:
    """The owner's view. It holds the others."""
    text = decode(content)
    meta, body, lines_above = front_matter.split(text)
    refuse_if_no_note(meta, body, lines_above)
    head = text[: len(text) - len(body)]
    if not (MAY_HAVE_PARTS.search(body) or may_hold_a_mark(body)):
        return parse_body(path, head, meta, body)
    source = without_comments(body)
    lines, tokens = source.split("\n"), blocks_of(source)
    parts = find_parts(lines, tokens)
    # A tag in a comment still counts, as it does in Obsidian.
    if not meta.hidden_by and (stray := stray_mark(_prose(body.split("\n"), tokens, parts), lines_above + 1)):
        meta = replace(meta, hidden_by="private", hidden_because=stray)
    whole = parse_body(path, head, meta, body, parts)
    roles = dict.fromkeys([EVERYONE, *(role for part in parts for role in part.readers)])
    if len(roles) > MAX_NAMED_ROLES + 1:
        raise UnreadableError(f"its private parts pass the limit of {MAX_NAMED_ROLES} roles")
    views: dict[str, Note] = {}
    for role in roles if parts else ():
        shown = cut_out(lines, [part for part in parts if {role, EVERYONE}.isdisjoint(part.readers)])
        if shown.strip():  # with nothing left, even its name is not shown
            views[role] = parse_body(path, head, meta, shown)
    return replace(
        whole,
        parts=tuple(replace(part, line=lines_above + part.start + 1) for part in parts),
        views=tuple(views.items()),
    )


def _prose(lines: Sequence[str], tokens: Sequence[Token], parts: Sequence[Part]) -> list[str]:
    """Blank where there is fenced code, or a heading whose tag hides only its section."""
    tagged = {part.start for part in parts if part.section}
    spans = (
        one.map
        for one in tokens
        if one.map
        and (one.type == "fence" or (one.type == "inline" and one.map[0] in tagged and one.map[1] == one.map[0] + 1))
    )
    blank = {at for start, end in spans for at in range(start, end)}
    return ["" if at in blank else line for at, line in enumerate(lines)]
