"""`#tags`, `==highlights==` and bare web addresses."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

_EMOJI = "\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_IN_A_TAG = rf"[\w/{_EMOJI}\ufe0f\u200d-]"
# A #tag, which must have a letter or an emoji in it.
_TAG = re.compile(rf"(?<![^\s(（，、。])#((?={_IN_A_TAG}*(?:[^\W\d]|[{_EMOJI}]))[\w{_EMOJI}]{_IN_A_TAG}{{0,100}})")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])((?:[^=]|=(?!=)){1,2000}?)(?<=\S)==")  # ==words==


def marks_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.push("tag", _tag)
    md.inline.ruler.before("emphasis", "highlight", _highlight)
    # Only the rule for addresses with a scheme: the one for `www.` stops the scanner at every w.
    donor = MarkdownIt("zero").use(gfm_autolink_plugin)
    donor.inline.ruler.enableOnly("gfm_autolink_protocol")
    md.inline.ruler.push("bare_address", donor.inline.ruler.getRules("")[0])


def _tag(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "#":
        return False
    match = _TAG.match(state.src, state.pos, state.posMax)
    if not match or state.linkLevel:
        return False
    name = match[1].rstrip("/-")
    if not silent:
        state.push("tag", "", 0).content = name
    state.pos += 1 + len(name)
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "=":
        return False
    match = _HIGHLIGHT.match(state.src, state.pos, state.posMax)
    if not match or silent:
        return False
    outer_end = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = match.span(1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos = match.end()
    state.posMax = outer_end
    return True
