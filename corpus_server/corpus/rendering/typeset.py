"""Code and mathematics to HTML."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from html import escape, unescape

import pygments
from latex2mathml.converter import convert
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED_CHARACTERS = 50_000
MAX_FORMULA_CHARACTERS = 10_000
# $formula$ or $$formula$$, but not prices, nor a shell's variables.
_FORMULA = re.compile(r"(?<![A-Za-z\d])\$(?:\$ ?|(?=\S))([^$]+?)(?: ?\$|(?<=\S))\$(?![A-Z\d{(])")
# The half of a $formula$ that a snippet's start or end has cut through.
_CUT_FORMULA = re.compile(r"(?<=^…)[^$]*[^\s$(]\$\$?(?=[\s.,;:)])|(?<![^\s(])\$\$?(?![\d$])[^$]*[\\^_=][^$]*(?=…$)")
# A MathML letter or number in a style such as bold.
_STYLED = re.compile(r'<(m[in]) mathvariant="(?!normal)([a-z-]+)">([^<]*)<')
_WORDS = re.compile(r"(?<=<mtext>)[^<]*")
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


def with_formulas(text: str, to_html: Callable[[str], str] = escape) -> str:
    """Return a block's plain text as HTML, with its `$formulas$` set. One that an excerpt cuts through is left out."""
    parts = _FORMULA.split(_CUT_FORMULA.sub("", text))
    html = []
    for at, part in enumerate(parts):
        is_formula = at % 2 == 1  # the split gives text and formulas by turns
        html.append(mathematics(part, display=False) if is_formula else to_html(part))
    return "".join(html)


def _styled(letter: str, style: str) -> str:
    """Return Unicode's own bold or script form of a letter, since browsers ignore `mathvariant`."""
    name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    style = style.upper().replace("BOLD-", "BOLD ")
    # Some, such as ℝ and ℒ, were in Unicode before the rest.
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(candidate)
    return letter


def _with_styled_letters(element: re.Match[str]) -> str:
    tag, style, text = element.groups()
    letters = "".join(_styled(letter, style) for letter in unescape(text))
    return f"<{tag}>{escape(letters)}<"


def _for_browsers(mathml: str) -> str:
    """Mend what browsers would show wrongly in the converter's MathML."""
    mathml = _STYLED.sub(_with_styled_letters, mathml)
    # In words, an escaped sign such as \% loses its backslash.
    mathml = _WORDS.sub(lambda words: re.sub(r"\\([#%&_${}])", lambda sign: escape(sign[1]), words[0]), mathml)
    # A command that the converter does not know, such as \arg, reads best as its name.
    return re.sub(r"<mi>\\([A-Za-z]+)</mi>", r"<mo>\1</mo>", mathml)


def mathematics(tex: str, *, display: bool) -> str:
    """Return TeX as MathML, or its source where it cannot be converted."""
    if len(tex) <= MAX_FORMULA_CHARACTERS:
        # The converter knows `align*` but not `aligned`, its twin for use inside a formula.
        source = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", tex.strip())
        source = re.sub(r"(?<!\\left)(?<!\\right)\\[lr]Vert\b", r"\\|", source)  # else one bar is stretched
        try:
            mathml = convert(
                re.sub(r"\\(?:begin|end)\{equation\*?\}", "", source),
                display="block" if display else "inline",
            )
            return _for_browsers(mathml)
        except Exception:  # it raises a dozen unrelated kinds
            pass
    return f"<code>{escape(tex)}</code>"
