"""The parse, packed small enough to keep for every note."""

from typing import Any

import msgspec
from markdown_it.token import Token

_encoder = msgspec.msgpack.Encoder()


def pack(tokens: list[Token]) -> bytes:
    return _encoder.encode([_row(token) for token in tokens])


def unpack(packed: bytes) -> list[Token]:
    return [_token(row) for row in msgspec.msgpack.decode(packed)]


def _row(token: Token) -> tuple[Any, ...]:
    if token.type == "text":
        return (token.content,)
    children = [_row(child) for child in token.children or ()]
    content = "" if token.type == "inline" else token.content
    flags = (token.block, token.hidden)
    return (
        token.type,
        token.tag,
        token.nesting,
        token.attrs,
        content,
        token.info,
        token.meta,
        *flags,
        children,
    )


def _token(row: list[Any]) -> Token:
    if len(row) == 1:
        return Token("text", "", 0, content=row[0])
    kind, tag, nesting, attrs, content, info, meta, block, hidden, children = row
    token = Token(kind, tag, nesting, attrs, content=content, info=info, meta=meta, block=block, hidden=hidden)
    token.children = [_token(child) for child in children]
    return token
