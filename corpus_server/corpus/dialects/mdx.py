"""MDX: imports, exports and expressions are dropped, and a component's text is kept."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import Dialect
from corpus_server.corpus.note import FrontMatter, UnreadableError
from corpus_server.corpus.parsing.fields import Leaf
from corpus_server.corpus.privacy.marks import is_privacy_key
from corpus_server.corpus.syntax.shield import CODE, FENCE, MATHS, Shield

MAX_NESTING = 20
_SCRIPT = re.compile(r"(?:import|export)\b[\s{*'\"]")
# import name from "./file": the name and the file.
_IMPORT = re.compile(r"""import\s+(\w+)\s+from\s+["'](?:[@~]/)?([^"'\n]+)""")
# A JavaScript string, in any of its three kinds of quotes.
_STRING = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`""")
_EXPORTED = re.compile(rf"""(\w+)["']?\s*[:=]\s*(true|false|{_STRING.pattern})""")  # title: "Words", or draft = true
_PLAIN_TEMPLATE = re.compile(r"(?<!`)\{`([^`\"${}\n]*)`\}")  # {`words`}, with no variable in it
# An export that stands in for front matter.
_FRONT_MATTER = re.compile(r"export const (?:meta\w*|front[mM]atter|article|post|draft|private|hidden|title)\b")
_EXPRESSION = re.compile(r"(=?)\{([^{}]*)\}")
_LITERAL = re.compile(r"""\s*(["'`])((?:(?!\1).)*)\1\s*""", re.S)  # an expression that is only a string
_NAME = r"[A-Z][\w.]*|div|section|Fragment"
# The attributes of a tag.
_GIVEN = r"""((?:\s(?:[^<>"']|"[^"]*"|'[^']*'){0,2000}?)?)"""
# A component with no other inside it: <Name …>text</Name>.
_INNERMOST = re.compile(rf"(?s)<({_NAME}){_GIVEN}(?<!/)>((?:(?!<(?:{_NAME})\b).){{0,50000}}?)</\1\s*>")
_ALONE = re.compile(rf"<({_NAME}){_GIVEN}/>")  # <Name … />
_LEFT_OVER = re.compile(rf"</?>|</(?:{_NAME})\s*>")
# A block from :::kind[Title] to :::
_DIRECTIVE = re.compile(r"(?ms)^(:{3,}) ?([a-z]+)(?:\[([^\n]*)\]| ([^\n{]*))?[^\n]*(\n.{0,50000}?^)\1 *$")


class Mdx(Dialect):
    name = "MDX"

    def properties(self, body: str) -> list[Leaf]:
        """Return the title, description, date and privacy marks in an export such as `export const meta = {…}`."""
        paragraphs = _paragraphs(re.sub(FENCE, "", body, flags=re.M))
        scripts = (text for text, is_script in paragraphs if is_script and _FRONT_MATTER.search(text))
        return [
            ((key.lower(),), re.sub(r"""^["'`]|["'`]$|\\(.)""", r"\1", value))
            for key, value in _EXPORTED.findall("".join(scripts))
            if key in ("title", "description", "date") or is_privacy_key(key)
        ]

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Turn MDX into plain Markdown, working from the innermost expression or component outwards."""
        paragraphs = list(_paragraphs(shield.mask_all(FENCE, body)))
        imports = dict(_IMPORT.findall("".join(text for text, is_script in paragraphs if is_script)))
        body = "".join(markup.blank(text) if is_script else text for text, is_script in paragraphs)
        body = _PLAIN_TEMPLATE.sub(r'{"\1"}', body)  # before it is taken for code
        body = shield.mask_all(rf"{CODE}|{MATHS}|\\[{{}}<]", markup.with_heading_ids(body))
        body = with_directives(body)
        for _ in range(MAX_NESTING):
            body, count = _EXPRESSION.subn(lambda found: _value(found, imports), body)
            if not count:
                break
        body = _ALONE.sub(lambda tag: markup.stand_in(tag[1], markup.arguments(tag[2])) + markup.blank(tag[0]), body)
        for _ in range(MAX_NESTING):
            body, count = _INNERMOST.subn(_component, body)
            if not count:
                return _LEFT_OVER.sub("", body)
        raise UnreadableError(f"its components nest past the limit of {MAX_NESTING} levels")


def with_directives(body: str) -> str:
    """Return a body with `:::note` and its like as callouts."""
    return _DIRECTIVE.sub(lambda box: markup.callout(box[2], box[5], box[3] or box[4] or ""), body)


def _paragraphs(body: str) -> Iterator[tuple[str, bool]]:
    """Yield each paragraph and whether it is script, which goes on until its brackets are closed."""
    depth = 0
    for text in re.split(r"(?<=\n\n)", body):
        is_script = depth > 0 or bool(_SCRIPT.match(text.lstrip("\n")))
        if is_script:
            code = _STRING.sub("", text)
            depth += len(re.findall(r"[{(\[]", code)) - len(re.findall(r"[})\]]", code))
        yield text, is_script


def _value(expression: re.Match[str], imports: Mapping[str, str]) -> str:
    """Return what an expression gives, if it is a string or a number, or in an attribute an imported file's name."""
    is_attribute = expression[1]
    code = expression[2]
    literal = _LITERAL.fullmatch(code)
    number = "".join(re.findall(r"^\s*([\d.]+)\s*$", code))
    text = literal[2].replace("\n", " ") if literal else number
    if is_attribute:
        value = text or imports.get(code.strip().removesuffix(".src"), "")
        text = '="' + value.replace('"', "'") + '"'
    return (text or markup.unknown(expression)) + markup.blank(code)


def _component(tag: re.Match[str]) -> str:
    """Return the Markdown for a component with text in it: a quotation, a link, or the text after any title."""
    name = tag[1]
    given = markup.arguments(tag[2])
    inner = tag[3]
    if re.fullmatch(markup.QUOTING, name):
        return markup.blank(tag[2]) + markup.callout("quote", inner)
    if "\n" not in inner:
        link = given.get("href") or given.get("to")
        words = f"[{inner}]({markup.address(link)})" if link else inner
        return words + markup.blank(tag[2])
    first, _, rest = inner.partition("\n")
    last_line = rest.rpartition("\n")[2]
    margin = "" if last_line.strip() else last_line  # the indent of the closing tag
    title = given.get("title") or given.get("label", "")
    # MDX has no indented code, so the text is moved back to the margin, where Markdown does not take it for code.
    return f"{markup.blank(tag[2])}{title} {first}".rstrip(" ") + "\n" + textwrap.indent(textwrap.dedent(rest), margin)
