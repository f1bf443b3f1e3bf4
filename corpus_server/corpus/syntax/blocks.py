"""Callouts, task lists, `^block-ids` and line breaks: changes to blocks before their text is parsed."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from corpus_server.corpus.text import slug

BLOCK_ID_PREFIX = "b-"
HEADING_ID = "\ufdd8"  # a dialect puts it between a heading and the id that the owner gave it
_CALLOUT = re.compile(r"\[!([\w-]{1,40})(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")  # [!kind|options]+ Title
_BLOCK_ID = re.compile(r"(?:^|\s)\^([A-Za-z0-9-]{1,64})\Z")  # ^id at a block's end
_TASK = re.compile(r"\[([ xX/>!?-])\]\s+")
_WRAPPED_LINE = range(50, 130)  # the lengths of a line that was wrapped to a margin; set by hand


def blocks_plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "callouts", _callouts)
    md.core.ruler.before("inline", "block_ids", _block_ids)
    md.core.ruler.before("inline", "tasks", _tasks)
    md.core.ruler.after("inline", "line_breaks", _line_breaks)


def _callouts(state: StateCore) -> None:
    """Turn each quotation that opens with `[!kind]` into a callout."""
    result: list[Token] = []
    quotes: list[Token] = []
    tokens = state.tokens
    index = 0
    while index < len(tokens):
        token = tokens[index]
        result.append(token)
        index += 1
        if token.type == "blockquote_close":
            opening = quotes.pop()
            if opening.type == "callout_open":
                token.type = "callout_close"
                token.tag = opening.tag
        elif token.type == "blockquote_open":
            quotes.append(token)
            inline = tokens[index + 1] if tokens[index].type == "paragraph_open" else None
            if inline:
                match = _CALLOUT.match(inline.content)
                if match:
                    result += _open_callout(token, match)
                    inline.content = inline.content[match.end() :]
                    inline.map = [inline.map[0] + 1, inline.map[1]] if inline.map else None
                    if not inline.content:
                        index += 3  # past the paragraph that held only the marker
    state.tokens = result


def _open_callout(quote: Token, match: re.Match[str]) -> list[Token]:
    """Turn a quotation's opening token into a callout's, and return the tokens of the callout's title."""
    kind = slug(match[1])
    fold_sign = match[2]  # with + or - it can be folded, and with + it starts open
    title = match[3]
    quote.type = "callout_open"
    quote.tag = "details" if fold_sign else "div"
    quote.info = kind
    quote.attrs = {"class": f"callout callout-{kind}"}
    if fold_sign == "+":
        quote.attrs["open"] = ""
    tag = "summary" if fold_sign else "p"
    info = "" if title else "default"
    return [
        Token("title_open", tag, 1, {"class": "callout-title"}, info=info, block=True),
        Token("inline", "", 0, content=title or kind.capitalize(), map=quote.map, children=[]),
        Token("title_close", tag, -1, block=True),
    ]


def _block_ids(state: StateCore) -> None:
    """Take each `^id` or heading id out of the text, and make it the id of its block."""
    openings: list[Token] = []
    previous: Token | None = None
    for token in state.tokens:
        if token.nesting == 1:
            openings.append(token)
        elif token.nesting == -1:
            previous = openings.pop()
        elif token.type != "inline":
            previous = token
        elif HEADING_ID in token.content:
            token.content, _, openings[-1].attrs["id"] = token.content.partition(HEADING_ID)
        elif "^" in token.content:
            match = _BLOCK_ID.search(token.content)
            if not match:
                continue
            token.content = token.content[: match.start()]
            owner = openings[-1]
            if not token.content and previous:
                owner = previous  # alone on its line, it names the block above
            elif len(openings) > 1 and openings[-2].type == "list_item_open":
                owner = openings[-2]
            if owner.type != "heading_open":
                owner.attrs["id"] = BLOCK_ID_PREFIX + match[1].lower()


def _tasks(state: StateCore) -> None:
    """Take the `[ ]` or `[x]` out of each task, and put "to do" or "done" in the `info` of its text."""
    # An item's text is two tokens after its opening, since a paragraph opens between them.
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and inline.type == "inline":
            match = _TASK.match(inline.content)
            if match:
                inline.content = inline.content[match.end() :]
                inline.info = "done" if match[1] in "xX" else "to do"
                item.attrs["class"] = "task"


def _line_breaks(state: StateCore) -> None:
    """Make each new line break the line, as in Obsidian, unless the paragraph was wrapped to a margin."""
    for token in state.tokens:
        if token.children and "\n" in token.content:
            lines = token.content.split("\n")[:-1]
            if not all(len(line) in _WRAPPED_LINE for line in lines):
                for child in token.children:
                    if child.type == "softbreak":
                        child.type = "hardbreak"
