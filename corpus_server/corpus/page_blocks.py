"""Fenced `askme` blocks, which make a note a small site of its own. They are settings, and never words of the note."""

from itertools import accumulate
from typing import Annotated, Literal

import msgspec
from markdown_it.token import Token
from msgspec import Meta, Struct

from corpus_server.corpus.note import Note, UnreadableError
from corpus_server.corpus.parsing.fields import fields_of, yaml_leaves
from corpus_server.corpus.syntax import without_comments
from corpus_server.corpus.text import fold, sentences

LANGUAGE = "askme"
MAX_BLOCKS = 20
MAX_ADVERT_CHARACTERS = 12_000
MAX_BLOCK_CHARACTERS = 20_000
Line = Annotated[str, Meta(min_length=1, max_length=300)]


class BlockError(Exception):
    """A block's settings are wrong. The message is for the owner alone."""


class _Block(Struct, frozen=True, tag_field="show", forbid_unknown_fields=True):
    pass


class Chat(_Block, frozen=True, tag="chat"):
    starters: Annotated[tuple[Line, ...], Meta(max_length=8)] = ()


class ListBlock(_Block, frozen=True, tag="list"):
    folder: str = ""
    tag: str = ""
    notes: Annotated[tuple[Line, ...], Meta(max_length=50)] = ()
    sort: Literal["date", "title"] | None = None
    limit: Annotated[int, Meta(ge=1, le=50)] = 12


class Cards(ListBlock, frozen=True, tag="cards"):
    pass


class Timeline(_Block, frozen=True, tag="timeline"):
    pass


class FitBlock(_Block, frozen=True, tag="fit"):
    advert: Annotated[str, Meta(max_length=MAX_ADVERT_CHARACTERS)]


class Actions(_Block, frozen=True, tag="actions"):
    actions: tuple[Line, ...] = ()


class Quote(_Block, frozen=True, tag="quote"):
    note: Line
    text: str


PageBlock = Chat | ListBlock | Cards | Timeline | FitBlock | Actions | Quote
_KINDS: dict[object, type[PageBlock]] = {
    kind.__struct_config__.tag: kind for kind in (Chat, ListBlock, Cards, Timeline, FitBlock, Actions, Quote)
}
_LISTS = ("starters", "notes", "actions")
_SHOWN_AS_WRITTEN = {"starters", "advert"}


def is_page_block(token: Token) -> bool:
    return token.type == "fence" and token.info.lower().split()[:1] == [LANGUAGE]


def read_block(source: str) -> PageBlock:
    """Return the settings of one block, or raise an error that tells the owner what is wrong with it."""
    if len(source) > MAX_BLOCK_CHARACTERS:
        raise BlockError(f"it passes the limit of {MAX_BLOCK_CHARACTERS:,} characters")
    try:
        fields = fields_of(yaml_leaves(source))
    except UnreadableError as error:
        raise BlockError(str(error).replace("the front matter", "it")) from error
    shown = fold(" ".join(fields.pop("show", ())))
    kind = _KINDS.get(shown)
    if not kind:
        raise BlockError(f"it needs a line `show:` with one of {', '.join(map(str, _KINDS))}")
    for key, values in fields.items():
        if key not in kind.__struct_fields__:
            takes = ", ".join(kind.__struct_fields__) or "no other key"
            raise BlockError(
                f"`{key.partition('.')[0]}` cannot be read. `show: {shown}` takes {takes}; quote a value with a colon"
            )
        if not any(values) or (key not in _LISTS and len(values) > 1):
            how_many = "a" if key in _LISTS else "one"
            raise BlockError(f"`{key}` needs {how_many} value. Write a tag without its #")
    for key in fields.keys() & _SHOWN_AS_WRITTEN:
        fields[key] = [without_comments(value).strip() for value in fields[key]]
    if "starters" in fields:
        fields["starters"] = list(filter(None, fields["starters"]))
    try:
        given = {key: values if key in _LISTS else values[0] for key, values in fields.items()}
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BlockError(str(error).replace("$.", "").replace("Object missing required field", "it needs")) from error


def has_whole_sentences(note: Note, text: str) -> bool:
    """Return whether a note has this text as whole sentences. A part of one may say the opposite of the whole."""
    wanted = " ".join(text.split())
    for prose in (" ".join(block.prose.split()) for block in note.blocks):
        if wanted not in prose:
            continue
        starts = [0, *accumulate(map(len, sentences(prose)))]
        ends = {len(prose[:at].rstrip()) for at in starts}  # a sentence ends before the space that leads to the next
        if any(prose.startswith(wanted, at) and at + len(wanted) in ends for at in starts):
            return True
    return False


def block_warnings(tokens: list[Token], lines_above: int) -> tuple[str, ...]:
    warnings = []
    for token in filter(is_page_block, tokens):
        try:
            read_block(token.content)
        except BlockError as error:
            start = token.map[0] if token.map else 0
            warnings.append(f"line {lines_above + start + 1}: an askme block is wrong: {error}")
    return tuple(warnings[:MAX_BLOCKS])
