"""The ways of writing something in a note that its readers are not meant to see."""

import re

# The name of a directive, shortcode or component that encrypts or hides, such as `encrypted` or `PasswordProtect`.
_CONCEALING = (
    r"(?:[\w-]*(?:encrypt|password)[\w-]*"
    r"|(?:secret|private|confidential|protect(?:ed)?|hidden|hide)(?:[_-]?(?:content|section|block|text|note))?)"
)
_SECRET = rf"(?:{_CONCEALING}|comment|draft)"
_ATTRIBUTE = r"""(?:[^<>"']|"[^"<]*"|'[^'<]*')"""
_HIDING_ATTRIBUTE = (
    r"""hidden(?![\w-])|class(?:Name)?\s*=\s*["']?(?:[\w\s-]{0,99}\s)?(?:hidden|d-none)(?:\s[\w\s-]{0,99})?["'>]"""
    r"""|class(?:Name|:list)?\s*=\s*\{[^<>]{0,300}?["'`\s](?:hidden|d-none)["'`\s]"""
    r"""|style\s*=\s*["'][^"'<>]{0,300}?(?:display\s*:\s*none|visibility\s*:\s*hidden)"""
    r"""|style\s*=\s*\{\{[^<>]{0,300}?(?:display\s*:\s*["']none|visibility\s*:\s*["']hidden)"""
)
_VOID = ("img", "input", "br", "hr", "source", "embed", "link", "meta")  # HTML elements with no closing tag

# For each kind, the pattern that opens what is hidden and the pattern that closes it. In a closer, `NAME` is replaced
# by what the opener's group `<kind>_name` matched. The group `again` matches a nested opener, which must close first.
_FORMS = {
    "obsidian": (r"%%", r"%%"),
    "dendron": (r"^.*<!--\s*LOCAL_ONLY_LINE\s*-->", r"$"),
    "html": (r"<!--", r"-->"),
    "mdx": (r"\{\{-?\s?/\*|\{\s?/\*", r"\*/\s*-?\}\}?"),  # and Go's templates
    "nunjucks": (r"\{#(?=[^{}]{0,5000}#\})", r"#\}"),
    "liquid_line": (r"\{%-?\s*#", r"%\}"),
    "liquid": (
        rf"\{{%-?\s*(?P<liquid_name>{_SECRET})(?![\w-])",
        r"\{%-?\s*end-?NAME\s*-?%\}|(?P<again>\{%-?\s*NAME(?![\w-]))",
    ),
    "hugo": (
        rf"\{{\{{[%<]\s*(?P<hugo_name>{_SECRET})(?![\w-])",
        r"\{\{[%<]\s*/\s*NAME\s*[%>]\}\}|(?P<again>\{\{[%<]\s*NAME(?![\w-]))",
    ),
    "container": (
        rf"^[ \t>]*:::+[^\S\n]*(?:\{{\.?)?{_CONCEALING}(?![\w-])",
        r"^[ \t>]*:::+ *$|(?P<again>^[ \t>]*:::+ *[^\s:])",
    ),
    "directive": (rf"(?<![\w:])::?{_CONCEALING}(?=[\[{{])", r"[\]}](?=[^\]}\n]*$)"),  # to its line's last bracket
    # With no attribute and no end, it is a placeholder such as <password>.
    "tag": (
        rf"<(?P<tag_name>{_CONCEALING}|draft)(?:\s(?=[^<>]*=){_ATTRIBUTE}{{1,2000}}>|>(?=(?s:.){{0,20000}}?</(?P=tag_name)>))",
        r"</NAME\s*>|(?P<again><NAME(?![\w-]))",
    ),
    "org": (rf"#\+BEGIN_(?P<org_name>{_SECRET})", r"#\+END_NAME"),
    "kramdown": (r"\{::comment\}", r"\{:/(?:comment)?\}"),
    "quarto": (r":::+\s*\{[^}\n]*\.content-hidden", r"^:::+ *$|(?P<again>^:::+ *[^\s:])"),
    "definition": (r"\[[^\]\n]{0,200}\]:[^\S\n]*(?:#|<>)(?!\S)", r"(?:[^\S\n]*\([^)]{0,2000}\))?.*$"),
    "element": (
        rf"<(?=(?P<element_name>[a-z][\w-]*)\s(?:{_ATTRIBUTE}{{0,500}}?\s)?(?:{_HIDING_ATTRIBUTE})){_ATTRIBUTE}{{1,2000}}>",
        r"</NAME\s*>|(?P<again><NAME(?![\w-]))",
    ),
}
OPENER = "|".join(f"(?P<{kind}>{opener})" for kind, (opener, _) in _FORMS.items())
# Foam copies a linked note's title into a definition, which shows as text where a list comes just above it.
COPIED_TITLE = re.compile(
    r"""(?m)^([ \t>]*\[[^\]^\n]{1,300}\]:[^\S\n]*(?!<?\w+:)"""
    r"""(?:<[^>\n]*>|.{1,300}?\.md\S*|\S+))[^\S\n]+(?:".*"|'.*') *$"""
)
MAY_OPEN = re.compile(r"%%|[<{]|#\+|\]:|:::|:[\w-]+\[")  # quick, since most notes have none


def closer_of(opener: re.Match[str]) -> re.Pattern[str] | None:
    """Return the pattern that ends what an opener hides, or None if the opener is all there is to cut."""
    kind = opener.lastgroup or ""
    name = opener.groupdict().get(f"{kind}_name") or ""
    if kind in ("element", "tag") and (name.lower() in _VOID or opener[0].endswith("/>")):
        return None
    if kind == "hugo" and not name.lower().endswith("encrypt"):
        is_paired = re.search(rf"(?i)/\s*{re.escape(name)}\s*[%>]\}}", opener.string[opener.end() :])
        if not is_paired:  # a shortcode may stand alone
            return re.compile(r"[%>]\}\}")
    return re.compile(_FORMS[kind][1].replace("NAME", re.escape(name)), re.I | re.M)
