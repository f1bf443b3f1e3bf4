"""`[[target#fragment|label]]` and `![[embed]]`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from corpus_server.corpus.names import stem
from corpus_server.corpus.note import Link

# [[target]], or ![[target]] for an embed.
WIKILINK = re.compile(r"(!?)\[\[((?:[^\[\]\n]|\[[^\[\]\n]{1,100}\]){1,500})\]\]")
SIZE = re.compile(r"(?:^|\|)\s*(\d{1,4})(?:x(\d{1,4}))?\s*$")  # the |300 or |300x200 of an image
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PIPE = "\ufdd0"  # a noncharacter, which Unicode keeps for such inner use


def read_wikilink(match: re.Match[str]) -> Link:
    address, _, label = match[2].replace("\\|", "|").partition("|")
    target, _, fragment = address.partition("#")
    return Link(target.strip(), fragment.rstrip(), embed=bool(match[1]), label=label.strip())


def is_block_reference(link: Link) -> bool:
    """Return whether a link names a block by an id that is unique among all notes."""
    return not link.target and bool(re.fullmatch(rf"\^{UUID}", link.fragment))


def own_words(link: Link) -> str:
    """Return the words that a link shows.

    They come from the link alone and never from the note that it leads to, so a hidden note reads as a missing one.
    """
    label = SIZE.sub("", link.label) if link.embed else link.label
    if label:
        return label
    if is_block_reference(link):
        return ""
    name = stem(link.target.rstrip("/").rpartition("/")[2])
    if name and re.match(r" |\d+$", link.fragment):  # as in "C# tips" or "Issue #12"
        return f"{name}#{link.fragment}"
    headings = [part.strip() for part in link.fragment.split("#") if not part.startswith("^")]
    return " › ".join(filter(None, [name, *headings])) or "↑"


def link_words(text: str) -> str:
    if "[[" in text:
        return WIKILINK.sub(lambda match: own_words(read_wikilink(match)), text)
    return text


def wikilinks_plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("block", "shield_pipes", _shield_pipes)
    md.core.ruler.after("block", "restore_pipes", _restore_pipes)
    md.inline.ruler.before("link", "wikilink", _wikilink)


def _shield_pipes(state: StateCore) -> None:
    """Hide the pipes within wikilinks, so that they end no table cell."""
    state.src = WIKILINK.sub(lambda match: match[0].replace("|", _PIPE), state.src)


def _restore_pipes(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(_PIPE, "|")


def _wikilink(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "![":
        return False
    match = WIKILINK.match(state.src, state.pos, state.posMax)
    if not match or not match[2].strip(" |#") or state.src.startswith("(http", match.end()):
        return False
    if not silent:
        state.push("wikilink", "", 0).content = match[0]
    state.pos = match.end()
    return True
