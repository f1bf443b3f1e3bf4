"""Code and mathematics to HTML."""

import re
from html import escape

import pygments
from latex2mathml.converter import convert
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED_CHARACTERS = 50_000
MAX_FORMULA_CHARACTERS = 10_000
_FORMULA = re.compile(r"(?<![A-Za-z\d])\$(?=\S)([^$]+?)(?<=\S)\$(?![A-Z\d{(])")  # not prices, nor a shell's variables
_FORMATTER = HtmlFormatter(nowrap=True)


def highlight(code: str, language: str) -> str:
    if language and len(code) <= MAX_HIGHLIGHTED_CHARACTERS:
        try:
            return str(pygments.highlight(code, get_lexer_by_name(language, stripnl=False), _FORMATTER))
        except ClassNotFound:
            pass
    return escape(code)


def formulas_in(text: str) -> list[str]:
    return _FORMULA.findall(text)


def with_formulas(text: str) -> str:
    """A block's plain text as HTML, with its `$formulas$` set."""
    parts = _FORMULA.split(text)
    return "".join(mathematics(part, display=False) if index % 2 else escape(part) for index, part in enumerate(parts))


def mathematics(tex: str, *, display: bool) -> str:
    """MathML, or the source where it cannot be converted."""
    if len(tex) <= MAX_FORMULA_CHARACTERS:
        # The converter knows `align*` but not its twin for use inside a formula.
        source = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", tex.strip())
        source = re.sub(r"(?<!\\left)(?<!\\right)\\[lr]Vert\b", r"\\|", source)  # else one bar is stretched
        try:
            mathml = convert(
                re.sub(r"\\(?:begin|end)\{equation\*?\}", "", source),
                display="block" if display else "inline",
            )
            # A command that it does not know, such as \arg, reads best as its name.
            return re.sub(r"<mi>\\([A-Za-z]+)</mi>", r"<mo>\1</mo>", mathml)
        except Exception:  # it raises a dozen unrelated kinds
            pass
    return f"<code>{escape(tex)}</code>"
