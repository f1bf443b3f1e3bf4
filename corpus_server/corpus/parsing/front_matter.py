"""The front matter: split from the body, and read as its writer meant it."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from html import unescape
from itertools import chain

import nh3
from dateutil import parser as dates

from corpus_server.corpus.cv_data.addresses import is_address
from corpus_server.corpus.dialects import hugo
from corpus_server.corpus.note import ITS_INVITE, FrontMatter, Link, UnreadableError
from corpus_server.corpus.parsing.fields import Fields, Leaf, fields_of, json_leaves, toml_leaves, yaml_leaves
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.strays import PRIVATE_TAG
from corpus_server.corpus.syntax.wikilinks import WIKILINK, link_words, read_wikilink
from corpus_server.corpus.text import fold

MAX_CHARACTERS = 65_536
LAST_IN_THE_MENU = 1001

# The --- or +++ that opens front matter, after any invisible characters.
_OPENING = re.compile(r"[\s\ufeff\u200b]*(-{3,}|\+{3})[ \t\xa0]*(?:yaml|toml|json|#.*)?(?:\n|\Z)")
_JSON_OPENING = re.compile(r'[\s\ufeff\u200b]*\{\s*"[^"\n]*"\s*:')  # {"key":
_CLOSING = {
    "-": re.compile(r"^(?:-{3,}|\.{3})[ \t\xa0]*$", re.M),
    "+": re.compile(r"^\+{3}[ \t]*$", re.M),
}
# Front matter that is out of place, because a comment stands above it.
_BELOW_A_COMMENT = re.compile(r"(?:\s*+(?>%%.*?%%|<!--.*?-->|<%.*?%>))++\s*---[ \t]*\n[\w-]+:", re.S)
# A second block of front matter, with a key that bears on privacy.
_SECOND_BLOCK = re.compile(r"\s*---[ \t]*\n(?:.+\n){0,50}?(?:draft|private|roles?|(?:dg-)?publish(?:ed)?) *:", re.I)
_INDENTED_MARK = re.compile(r"(?im)^[ \t]+(private|draft): *(?:true|yes) *$")
_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.S)  # %% … %% or <!-- … -->
_ACCENT = re.compile(r"(?im)^accent: *#?(?:([0-9a-f]{6})|([0-9a-f]{3})) *$")
_IMAGE = re.compile(r"\.\w{3,4}(?:[|?#\]].*)?$")  # `cover` may be a table, with a caption and switches
_NOWHERE = r"(?!)"
_OTHER_DATES = ("pubdate", "pubdatetime", "publishdate", "publishedat", "published", "authordate")
_IMAGES = ("image.src", "image.path", "image.url", "cover.image", "cover.src", "heroimage", "image", "cover")


def split(text: str, properties: Callable[[str], list[Leaf]] = lambda body: []) -> tuple[FrontMatter, str, int]:
    """Return the front matter, the body, and the number of lines above the body.

    A dialect finds more `properties` in the body.
    """
    leaves, source, end = _read(text)
    return _interpret(leaves + properties(text[end:]), source), text[end:], text.count("\n", 0, end)


def _read(text: str) -> tuple[list[Leaf], str, int]:
    """Return the front matter's leaves, its source if that can hold comments, and where it ends."""
    opening = _OPENING.match(text)
    if _JSON_OPENING.match(text):
        leaves, end = json_leaves(text[:MAX_CHARACTERS])
        return leaves, "", end
    if not opening:
        if _BELOW_A_COMMENT.match(text):
            raise UnreadableError("line 1: the front matter must come first, above any comment")
        return [], "", 0
    above = text.count("\n", 0, opening.end())
    closing = _CLOSING[opening[1][0]].search(text, opening.end())
    if not closing:
        raise UnreadableError(f"line {above}: the front matter is never closed with {opening[1]}")
    source = text[opening.end() : closing.start()]
    if len(source) > MAX_CHARACTERS:
        raise UnreadableError(f"line {above}: the front matter passes the limit of {MAX_CHARACTERS} characters")
    leaves = toml_leaves(source, above) if opening[1] == "+++" else yaml_leaves(source, above)
    fields = fields_of(leaves)
    # As `private:true`, with no space: YAML takes it for a key, or for the start of the next one.
    run_on = next((key for key in fields if ":" in key and marks.is_privacy_key(key.partition(":")[0])), None)
    if run_on:
        raise UnreadableError(f"line {above + 1}: the front matter key `{run_on}` could hold a privacy setting")
    if _SECOND_BLOCK.match(text, closing.end()):
        raise UnreadableError(f"line {above}: a second block of front matter holds a privacy key; merge the two")
    return leaves, source, closing.end()


def _interpret(leaves: list[Leaf], source: str) -> FrontMatter:
    """Turn front matter's keys into askme's own fields. Many have several names, as other tools spell them."""
    fields = fields_of(leaves)
    shown = {key: [_COMMENT.sub("", value).strip() for value in found] for key, found in fields.items()}

    def values(*keys: str) -> list[str]:
        found = []
        for key in keys:
            found += [value for value in shown.get(key, ()) if value]
        return found

    def text(*keys: str) -> str:
        for key in keys:
            for value in filter(None, shown.get(key, ())):
                return " ".join(link_words(value).split())
        return ""

    def listed(separator: str, *keys: str) -> tuple[str, ...]:
        found = values(*keys)
        if not found:
            return ()
        parts = re.split(separator, found[0]) if len(found) == 1 else found
        return tuple(dict.fromkeys(filter(None, (link_words(part).strip(" #") for part in parts))))

    def is_set(key: str) -> bool:
        return any(value and fold(value) not in marks.FALSE for value in fields.get(key, ()))

    lists = {path[0] for path, _ in leaves if path[1:] == ("0",)}
    dated = [*values("date", "created"), *filter(_has_year, values(*_OTHER_DATES))]
    date, warnings = _date(link_words(" ".join("".join(dated[:1]).split())))
    between_tags = r",|\s+(?=#)" if "tags" in lists else r"[,\s]+"
    tags = listed(between_tags, "tags", "tag", "taxonomies.tags")
    between_aliases = _NOWHERE if lists & {"aliases", "alias"} else ","
    aliases = listed(between_aliases, "aliases", "alias")
    paths = [path for path in (*aliases, *values("url")) if path.startswith("/")]
    permalinks = values("permalink", "dg-permalink")
    accent = _accent(text("accent"), source)
    if text("accent") and not accent:
        warnings += ("the accent must be written as #rrggbb",)
    opens, closes = marks.window(fields)
    roles = tuple(map(fold, listed(",", "roles", "role"))) if fields.keys() & {"roles", "role"} else None
    invite_homes = ["".join(values[:1]) for key, values in fields.items() if marks.plain_key(key) == "invitehome"]
    is_structured = is_set("structured")
    excerpt = text("excerpt", "subtitle")
    excerpt = excerpt and unescape(nh3.clean(excerpt, tags=set()))
    return FrontMatter(
        title=text("title"),
        description=text("description", "summary", "desc") or excerpt,
        date=date,
        aliases=tuple(alias for alias in aliases if alias not in paths),
        tags=tags,
        author=", ".join(map(link_words, values("author.name", "authors.name") or values("author", "authors"))),
        source=text("source"),
        permalink=text("permalink", "dg-permalink").strip("/"),
        image=next((_file_name(name) for name in values(*_IMAGES) if _IMAGE.search(name)), ""),
        downloads=tuple(map(_file_name, values("download", "downloads", "cv_pdf"))),
        verbatim=is_set("verbatim"),
        noindex=is_set("noindex"),
        hidden_by=marks.first_mark(fields) or _slipped_mark(fields, source),
        roles=(ITS_INVITE,) if invite_homes and roles != () else roles,
        publish=_publish(fields),
        published=fold(text("published")) in marks.TRUE,
        links=tuple(_links(shown)),
        warnings=warnings,
        cascades=tuple(hugo.cascades(leaves)),
        unlisted=bool(marks.first_mark(fields, marks.UNLISTING)),
        opens=opens,
        closes=closes,
        dated=marks.moment(text("date")) if text("date") else 0.0,
        copied_from=next(iter(fields.get("copied_from", ())), ""),
        invite_home="".join(invite_homes[:1]),
        addresses=(*paths, *values("slug"), *(f"/{path}" for path in (*permalinks, *values("redirect_from")))),
        home=is_set("dg-home") or "/" in permalinks,
        venue=text("venue"),
        paper=text("paperurl"),
        imported=text("imported"),
        accent=accent,
        wide=fold(text("layout")) == "wide",
        menu_place=_menu_place(text("nav_order", "order")) if is_set("nav") else 0,
        portrait=next(map(_file_name, values("portrait", "profile.image", "avatar")), ""),
        structured=is_structured,
        person=text("person") if is_structured or is_set("entries_laid_out") else "",
        place=text("place") if is_structured else "",
        elsewhere=tuple(filter(is_address, values("elsewhere"))) if is_structured else (),
        doubt=text("doubt") if is_structured else "",
        laid_out=is_set("entries_laid_out"),
        confirms=is_set("confirms_cv"),
        verdict=fold(text("verdict")),
    )


def _menu_place(order: str) -> int:
    if re.fullmatch(r"[0-9]{1,3}", order):
        return int(order) + 1
    return LAST_IN_THE_MENU


def _accent(value: str, source: str) -> str:
    """Return a page's colour as six digits.

    It is looked for in the source too: YAML takes an unquoted one for a comment.
    """
    searched = f"accent: {value}" if value else source
    colour = _ACCENT.search(searched)
    if not colour:
        return ""
    return (colour[1] or "".join(digit * 2 for digit in colour[2])).lower()


def _slipped_mark(fields: Fields, source: str) -> str:
    """Return a mark that YAML loses: it takes an unquoted `#private` for a comment, and an indented key for a part of
    the one above.
    """
    tags = [*fields.get("tags", ()), *fields.get("tag", ()), *fields.get("taxonomies.tags", ())]
    if marks.has_private_tag(tags) or PRIVATE_TAG.search(source):
        return "#private"
    indented = None if "cascade" in fields else _INDENTED_MARK.search(source)
    return indented[1] if indented else ""


def _publish(fields: Fields) -> bool | None:
    if any(marks.is_false(fold(value)) for value in fields.get("published", ())):
        return False
    stated = []
    for key in fields:
        if marks.plain_key(key) in ("publish", "dgpublish"):
            stated += fields[key] or [""]
    if not stated:
        return None
    return all(fold(value) in marks.TRUE for value in stated)


def _links(fields: Fields) -> Iterator[Link]:
    """Return the wikilinks among the values, without their labels, which may not be meant for display."""
    text = "\n".join(dict.fromkeys(chain.from_iterable(fields.values())))
    return (Link(read_wikilink(match).target) for match in WIKILINK.finditer(text))


def _file_name(value: str) -> str:
    """Return the file that a value names. Astro's `@assets/x.png` is `assets/x.png` under `src`."""
    match = WIKILINK.fullmatch(value)
    if match:
        return read_wikilink(match).target
    return re.sub(r"^[@~]/?", "", value)


def _has_year(value: str) -> bool:
    return bool(re.search(r"\d{4}", value))


def _date(value: str) -> tuple[str, tuple[str, ...]]:
    """Return a date in ISO form, or else a warning."""
    if not value or re.fullmatch(r"\d{4}", value):
        return value, ()
    if re.fullmatch(r"\d{12,13}", value):  # milliseconds
        return datetime.fromtimestamp(int(value) // 1000, UTC).date().isoformat(), ()
    try:
        return datetime.fromisoformat(value).date().isoformat(), ()
    except ValueError:
        pass
    # Two readings that differ in every guess: what they agree on is what was written.
    year_first = bool(re.match(r"\d{4}", value))
    dotted = bool(re.match(r"\d\d?\.", value))
    spelled = re.sub("[年月]", "-", value).replace("日", " ")
    try:
        first = dates.parse(spelled, default=datetime(1000, 1, 1), dayfirst=dotted, ignoretz=True)
        second = dates.parse(spelled, default=datetime(1004, 3, 2), dayfirst=not year_first, ignoretz=True)
    except (ValueError, OverflowError):
        return "", (f"the date `{value}` cannot be read; write it as YYYY-MM-DD",)
    if first == second:
        return first.date().isoformat(), ()
    if (first.year, first.month, first.day, second.day) == (second.year, second.month, 1, 2):
        return f"{first:%Y-%m}", ()
    return "", (f"the date `{value}` is ambiguous; write it as YYYY-MM-DD",)
