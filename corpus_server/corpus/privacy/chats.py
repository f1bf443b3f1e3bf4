"""Saved chats with an AI, which invents things about the owner in the first person."""

import re

from msgspec.structs import replace

from corpus_server.corpus.note import FrontMatter

SPEAKER = "a chat with an AI"
OPENING_CHARACTERS = 600  # a post that quotes a chat has its own words first
_PLUGINS_TAG = re.compile(r"(?i)(?:copilot|chatgpt|ai|llm)[-_/](?:conversation|chat)s?")
# A speaker's name before a colon, or alone as a heading, a callout's title or a bold line.
_LABEL = r"(?im)^[># ]*(?:\[!\w+\][+-]? ?)?\**(?:{0})(?: said)?\**(?::| *$)"
_ASKING = re.compile(_LABEL.format("user|you|me|human|prompt"))
_REPLYING = re.compile(_LABEL.format("ai|assistant|chatgpt|claude|gemini|copilot|response"))
_PROSE = re.compile(r"(?m)^[^\W\d_].{60,}")


def as_a_chat(meta: FrontMatter, body: str) -> FrontMatter:
    """Return a note's front matter, changed if the note is a saved chat with an AI.

    A chat counts as someone else's words, and is hidden unless it names its readers.
    """
    if not (any(map(_PLUGINS_TAG.fullmatch, meta.tags)) or _opens_as_a_chat(body)):
        return meta
    if meta.hidden_by or meta.publish or meta.roles:
        warning = "it is a saved chat with an AI, so its words are never given as yours"
        return replace(meta, author=SPEAKER, warnings=(*meta.warnings, warning))
    return replace(meta, author=SPEAKER, hidden_by="private", hidden_because="it is a saved chat with an AI")


def _opens_as_a_chat(body: str) -> bool:
    asking = _ASKING.search(body, 0, OPENING_CHARACTERS)
    return bool(asking and not _PROSE.search(body, 0, asking.start()) and _REPLYING.search(body, asking.end()))
