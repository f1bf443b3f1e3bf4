"""The front matter: split from the body, and read as its writer meant it."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import unescape
from itertools import chain

import nh3
from msgspec.structs import replace

from corpus_server.corpus.cv_data.addresses import is_address
from corpus_server.corpus.dialects import hugo
from corpus_server.corpus.note import ITS_INVITE, FrontMatter, Link, UnreadableError
from corpus_server.corpus.parsing.fields import Fields, Leaf, fields_of, json_leaves, toml_leaves, yaml_leaves
from corpus_server.corpus.parsing.shown_values import ShownValues, one_line
from corpus_server.corpus.parsing.written_dates import read_date
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.strays import PRIVATE_TAG
from corpus_server.corpus.syntax.wikilinks import WIKILINK, link_words, read_wikilink
from corpus_server.corpus.text import fold

MAX_CHARACTERS = 65_536
LAST_IN_THE_MENU = 1001  # after the highest order that is read, 999, whose place is 1000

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
_ACCENT = re.compile(r"(?im)^accent: *#?(?:([0-9a-f]{6})|([0-9a-f]{3})) *$")
_IMAGE = re.compile(r"\.\w{3,4}(?:[|?#\]].*)?$")  # `cover` may be a table, with a caption and switches
_OTHER_DATES = ("pubdate", "pubdatetime", "publishdate", "publishedat", "published", "authordate")
_IMAGES = ("image.src", "image.path", "image.url", "cover.image", "cover.src", "heroimage", "image", "cover")


def split(text: str, properties: Callable[[str], list[Leaf]] = lambda body: []) -> tuple[FrontMatter, str, int]:
    """Return the front matter, the body, and the number of lines above the body.

    `properties` finds further keys in the body, where a tool writes them in its own way.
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
    # YAML takes `private:true`, with no space, for a key or for the start of the next key.
    run_on = next((key for key in fields if ":" in key and marks.is_privacy_key(key.partition(":")[0])), None)
    if run_on:
        raise UnreadableError(f"line {above + 1}: the front matter key `{run_on}` could hold a privacy setting")
    if _SECOND_BLOCK.match(text, closing.end()):
        raise UnreadableError(f"line {above}: a second block of front matter holds a privacy key; merge the two")
    return leaves, source, closing.end()


def _interpret(leaves: list[Leaf], source: str) -> FrontMatter:
    """Turn front matter's keys into askme's own fields. Many have several names, as other tools spell them."""
    values = ShownValues(leaves)
    meta = _description(values, source)
    meta = _with_addresses(meta, values)
    meta = _with_files(meta, values)
    meta = _with_privacy(meta, values, source)
    meta = _with_own_records(meta, values)
    return replace(meta, cascades=tuple(hugo.cascades(leaves)))


def _description(values: ShownValues, source: str) -> FrontMatter:
    """Return what the front matter says of the note itself, and of how its page looks."""
    date, warnings = read_date(_written_date(values))
    accent = _accent(values.text("accent"), source)
    if values.text("accent") and not accent:
        warnings += ("the accent must be written as #rrggbb",)
    authors = values.all("author.name", "authors.name") or values.all("author", "authors")
    # In a list, "machine learning" is one tag. Written in a line, it is two.
    between_tags = r",|\s+(?=#)" if values.is_list("tags") else r"[,\s]+"
    return FrontMatter(
        title=values.text("title"),
        description=values.text("description", "summary", "desc") or _without_html(values.text("excerpt", "subtitle")),
        date=date,
        tags=values.names("tags", "tag", "taxonomies.tags", separator=between_tags),
        author=", ".join(map(link_words, authors)),
        source=values.text("source"),
        venue=values.text("venue"),
        paper=values.text("paperurl"),
        verbatim=values.is_set("verbatim"),
        links=tuple(_links(values.without_comments)),
        accent=accent,
        wide=fold(values.text("layout")) == "wide",
        menu_place=_menu_place(values),
        warnings=warnings,
    )


def _with_addresses(meta: FrontMatter, values: ShownValues) -> FrontMatter:
    """Add the other names and addresses by which the note is found. Hugo writes old addresses among the aliases."""
    between_aliases = None if values.is_list("aliases", "alias") else ","
    aliases = values.names("aliases", "alias", separator=between_aliases)
    paths = [path for path in (*aliases, *values.all("url")) if path.startswith("/")]
    permalinks = values.all("permalink", "dg-permalink")
    from_the_root = [f"/{path}" for path in (*permalinks, *values.all("redirect_from"))]
    return replace(
        meta,
        aliases=tuple(alias for alias in aliases if alias not in paths),
        permalink=values.text("permalink", "dg-permalink").strip("/"),
        addresses=(*paths, *values.all("slug"), *from_the_root),
        home=values.is_set("dg-home") or "/" in permalinks,
    )


def _with_files(meta: FrontMatter, values: ShownValues) -> FrontMatter:
    """Add the note's cover, its author's portrait and its downloads."""
    covers = [name for name in values.all(*_IMAGES) if _IMAGE.search(name)]
    portraits = values.all("portrait", "profile.image", "avatar")
    return replace(
        meta,
        image=_file_name(_first(covers)),
        portrait=_file_name(_first(portraits)),
        downloads=tuple(map(_file_name, values.all("download", "downloads", "cv_pdf"))),
    )


def _with_privacy(meta: FrontMatter, values: ShownValues, source: str) -> FrontMatter:
    """Add all that bears on who may read the note, and when."""
    fields = values.as_written
    opens, closes = marks.window(fields)
    invite_homes = [_first(written) for key, written in fields.items() if marks.plain_key(key) == "invitehome"]
    roles = None
    if "roles" in fields or "role" in fields:
        roles = tuple(map(fold, values.names("roles", "role", separator=",")))
    is_for_nobody = roles == ()
    if invite_homes and not is_for_nobody:
        roles = (ITS_INVITE,)
    date = values.text("date")
    return replace(
        meta,
        hidden_by=marks.first_mark(fields) or _slipped_mark(fields, source),
        roles=roles,
        publish=_publish(fields),
        published=fold(values.text("published")) in marks.TRUE,
        unlisted=bool(marks.first_mark(fields, marks.UNLISTING)),
        noindex=values.is_set("noindex"),
        opens=opens,
        closes=closes,
        dated=marks.moment(date) if date else 0.0,
        copied_from=_first(fields.get("copied_from", ())),
        invite_home=_first(invite_homes),
    )


def _with_own_records(meta: FrontMatter, values: ShownValues) -> FrontMatter:
    """Add the keys that askme writes itself: into an import, a verdict, or a note that it makes from a CV's data."""
    meta = replace(
        meta,
        imported=values.text("imported"),
        verdict=fold(values.text("verdict")),
        confirms=values.is_set("confirms_cv"),
        structured=values.is_set("structured"),
        laid_out=values.is_set("entries_laid_out"),
    )
    if meta.structured or meta.laid_out:
        meta = replace(meta, person=values.text("person"))
    if meta.structured:
        elsewhere = tuple(filter(is_address, values.all("elsewhere")))
        meta = replace(meta, place=values.text("place"), elsewhere=elsewhere, doubt=values.text("doubt"))
    return meta


def _first(values: Sequence[str]) -> str:
    return values[0] if values else ""


def _without_html(text: str) -> str:
    return unescape(nh3.clean(text, tags=set())) if text else ""


def _written_date(values: ShownValues) -> str:
    """Return the note's date as it is written. A key such as `published` counts only if its value has a year."""
    other_dates = filter(_has_year, values.all(*_OTHER_DATES))
    return one_line(_first([*values.all("date", "created"), *other_dates]))


def _menu_place(values: ShownValues) -> int:
    """Return the note's place in the site's menu, from 1, or 0 if it has none."""
    if not values.is_set("nav"):
        return 0
    order = values.text("nav_order", "order")
    if re.fullmatch(r"[0-9]{1,3}", order):
        return int(order) + 1
    return LAST_IN_THE_MENU


def _accent(value: str, source: str) -> str:
    """Return a page's colour as six digits.

    It is looked for in the source too, since YAML takes an unquoted `#rrggbb` for a comment.
    """
    searched = f"accent: {value}" if value else source
    colour = _ACCENT.search(searched)
    if not colour:
        return ""
    return (colour[1] or "".join(digit * 2 for digit in colour[2])).lower()


def _slipped_mark(fields: Fields, source: str) -> str:
    """Return a hiding mark that YAML loses, or nothing.

    YAML takes an unquoted `#private` for a comment, and an indented `private: true` for a part of the key above.
    A `private` among the tags counts too.
    """
    tags = [*fields.get("tags", ()), *fields.get("tag", ()), *fields.get("taxonomies.tags", ())]
    if marks.has_private_tag(tags) or PRIVATE_TAG.search(source):
        return "#private"
    indented = None if "cascade" in fields else _INDENTED_MARK.search(source)
    return indented[1] if indented else ""


def _publish(fields: Fields) -> bool | None:
    """Return what `publish` says, or None if nothing is said. `published` can make it False, but never True."""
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
