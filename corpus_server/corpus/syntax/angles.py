"""`List<String>` and `make <target>` are words, though Markdown would take them for HTML."""

import re
from collections.abc import Set

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, html_inline

from corpus_server.corpus.syntax.shield import CODE

_BARE_TAG = re.compile(r"<([A-Za-z][\w-]{0,99})(?: [\w -]{0,200})?>")  # <words in angle brackets>
_NEED_NO_END = frozenset("br hr wbr p li dt dd tr td th thead tbody del strike".split())


def angles_plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("block", "closed_tags", _find_closed)
    md.core.ruler.after("block", "words_in_html", _escape_in_blocks)
    md.block.ruler.at("html_block", _block, {"alt": ["paragraph", "reference", "blockquote"]})
    md.inline.ruler.at("html_inline", _inline)


def _find_closed(state: StateCore) -> None:
    prose = re.sub(CODE, "", state.src, flags=re.M) if "</" in state.src else ""
    state.env["closed"] = {name.lower() for name in re.findall(r"</([\w-]+)", prose)} | _NEED_NO_END


def _is_words(tag: re.Match[str] | None, closed: Set[str]) -> bool:
    """Return whether what looks like a tag is text: it sets no attribute, and nothing closes it."""
    return bool(tag and tag[1].lower() not in closed)


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    tag = _BARE_TAG.match(state.src, state.bMarks[start] + state.tShift[start])
    return not _is_words(tag, state.env["closed"]) and html_block(state, start, end, silent)


def _inline(state: StateInline, silent: bool) -> bool:
    return not _is_words(_BARE_TAG.match(state.src, state.pos), state.env["closed"]) and html_inline(state, silent)


def _escape_in_blocks(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "html_block":
            token.content = _BARE_TAG.sub(
                lambda tag: f"&lt;{tag[0][1:]}" if _is_words(tag, state.env["closed"]) else tag[0], token.content
            )
