"""`$inline$` and `$$display$$` mathematics, which leave `$90 to $120` as text."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar

_single = math_inline_dollar(allow_space=False, allow_digits=False)
_double = math_inline_dollar(allow_double=True)
_tight_block = math_block_dollar(allow_labels=False)
_spaced_block = math_block_dollar(allow_labels=False, allow_blank_lines=True)


def maths_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.before("escape", "math_inline", _inline)
    md.block.ruler.before("fence", "math_block", _block, {"alt": ["paragraph"]})


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a formula that is a block.

    It may hold blank lines, or break into a paragraph, only if its `$$` stands alone.
    """
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    if not line.startswith("$$"):
        return False
    alone = line.strip() == "$$"
    if silent:  # markdown-it asks whether this line ends a paragraph; not if it closes a `$$` that the paragraph opened
        paragraph = state.src[state.bMarks[state.line] : state.bMarks[start]]
        return alone and paragraph.count("$$") % 2 == 0
    rule = _spaced_block if alone or line.startswith("$$\\begin") else _tight_block
    return rule(state, start, end, silent)


def _inline(state: StateInline, silent: bool) -> bool:
    """Parse a formula in a line. Spaces may pad one between double dollars, but not between single ones."""
    if state.src[state.pos] != "$":
        return False
    rule = _double if state.src.startswith("$$", state.pos) else _single
    return rule(state, silent)
