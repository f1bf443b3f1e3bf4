"""The front matter keys that hide a note or keep it out of lists: askme's own, and those of other tools."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser as dates
from msgspec import Struct
from rapidfuzz.distance import OSA

from corpus_server.corpus.parsing.fields import Fields, Leaf, entries
from corpus_server.corpus.text import fold

FALSE = frozenset({"false", "no", "off"})
TRUE = frozenset({"true", "yes", "on"})


class Mark(Struct, frozen=True):
    keys: str  # in any case, and with `-` or `_` between their words
    applies: Callable[[str], bool]  # to a value that is not empty


def _unless(*values: str) -> Callable[[str], bool]:
    return lambda value: value not in values


def _one_of(*values: str) -> Callable[[str], bool]:
    return lambda value: value.strip("#[]") in values


HIDING = (
    Mark("draft isdraft private isprivate hidden unpublished secret confidential", _unless(*FALSE)),
    Mark("password encrypt encrypted protected", _unless(*FALSE)),  # the encrypting plugins of Hexo, Hugo and MkDocs
    Mark("headless", _unless(*FALSE)),  # Hugo
    Mark("hide", _one_of(*TRUE)),  # for MkDocs it is a list of the page's parts
    Mark("public ispublic ispublished visible", _unless("1", *TRUE)),  # Logseq, and themes
    Mark("share", _one_of(*FALSE)),  # Obsidian's publishing plugins
    Mark("permalink render", _one_of(*FALSE)),  # Eleventy; Zola
    Mark("build.render", _one_of("never", "link", *FALSE)),  # Hugo
    Mark("visibility", _unless("public", "visible", "everyone", "all", "unlisted", *TRUE)),  # Ghost, and themes
    Mark(
        "status state poststatus access privacy",  # Pelican, and WordPress's exports
        _one_of("draft", "private", "hidden", "unpublished", "secret", "confidential", "scheduled", "skip", "trash"),
    ),
)
UNLISTING = (
    Mark("eleventyexcludefromcollections", _one_of(*TRUE)),
    Mark("unlisted", _unless(*FALSE)),
    Mark("listed", _one_of(*FALSE)),
    Mark("visibility", _one_of("unlisted")),
    Mark("build.list", _one_of("never", *FALSE)),
)
OPENING_KEYS = ("publishdate", "pubdate", "publishedat", "published")  # Hugo's names, and Astro's
CLOSING_KEYS = ("expirydate", "unpublishdate")
# They say who may read a note, so one that is not read as front matter may have been meant to hide it.
ROLE_KEYS = ("roles", "role")
PUBLISH_KEYS = ("publish", "dgpublish", "published")
REMEMBERED_KEYS = 4096
_OWN_TABLES = re.compile(r"^(?:params|extra)\.")  # where Hugo and Zola keep a theme's keys


@lru_cache(REMEMBERED_KEYS)
def plain_key(key: str) -> str:
    return _OWN_TABLES.sub("", re.sub(r"[-_ ]", "", fold(key)))


def first_mark(fields: Fields, marks: tuple[Mark, ...] = HIDING) -> str:
    """Or nothing. A key that hides with nearly any value is named without it, since that may be a secret."""
    for key, value in _values(fields):
        plain = plain_key(key)
        for mark in marks:
            if _is_among(plain, mark.keys, value in TRUE) and mark.applies(value) and not _is_table(fields, key, mark):
                if mark.applies("any") and not mark.applies("false"):
                    return key
                return f"{key}: {value}"
    return ""


def withholds(fields: Fields) -> str:
    """A hiding mark, or a `publish` that is false."""
    return first_mark(fields, (*HIDING, Mark(" ".join(PUBLISH_KEYS), is_false)))


def opens(key: str, value: str) -> bool:
    """Whether it could give a note readers."""
    return plain_key(key) in ROLE_KEYS or (plain_key(key) in ("publish", "dgpublish") and not is_false(fold(value)))


def is_false(value: str) -> bool:
    return value in {"0", *FALSE} or OSA.distance(value, "false") == 1


def has_private_tag(values: Iterable[str]) -> bool:
    return any(re.search(r"(?:^|[\s,#\[])private(?:$|[\s,/\]])", fold(value)) for value in values)


def cascades(leaves: list[Leaf]) -> Iterator[tuple[str, str]]:
    """Each hiding mark that Hugo hands down, with the glob of the pages that get it."""
    for entry in entries(leaves, "cascade"):
        paths, kinds = ([*entry.get(f"target.{key}", ()), *entry.get(f"_target.{key}", ())] for key in ("path", "kind"))
        mark = site_wide_mark(entry)
        if mark and (not kinds or re.search(r"page|section|\*", " ".join(kinds))):
            yield from ((mark, fold(path).strip("/")) for path in paths or ["**"])


def site_wide_mark(fields: Fields) -> str:
    """In a theme's defaults, `share` means the buttons."""
    return withholds({key: values for key, values in fields.items() if plain_key(key) != "share"})


@lru_cache(REMEMBERED_KEYS)
def _is_among(key: str, keys: str, is_true: bool) -> bool:
    """Return whether a key is one of a mark's. If it is true, one slip of the finger in `private` or `draft` counts."""
    meant = (word for word in ("private", "draft") if word[0] == key[:1] and OSA.distance(word, key) == 1)
    return not {key, *(meant if is_true else ())}.isdisjoint(keys.split())


def _is_table(fields: Fields, key: str, mark: Mark) -> bool:
    """As `share: {twitter: false}`, where it is a false value that hides."""
    return mark.applies("false") and any(other.startswith(f"{key}.") for other in fields)


def below(fields: Fields, table: str) -> Fields:
    return {key.removeprefix(f"{table}."): values for key, values in fields.items() if key.startswith(f"{table}.")}


def is_privacy_key(key: str) -> bool:
    return plain_key(key) in {
        *ROLE_KEYS,
        *PUBLISH_KEYS,
        *OPENING_KEYS,
        *CLOSING_KEYS,
        *(one for mark in (*HIDING, *UNLISTING) for one in mark.keys.split()),
    }


def window(fields: Fields) -> tuple[float, float]:
    """When it is shown. A date that cannot be read closes it."""
    dated = [(plain_key(key), value) for key, value in _values(fields) if value not in {"never", *FALSE, *TRUE}]
    # `published` is also where a paper appeared, as in "ICML 2026".
    opening = (
        (moment(value) if re.search(r"\d{4}", value) else 0)
        or (0.0 if key == "published" or _is_past(value) else math.inf)
        for key, value in dated
        if key in OPENING_KEYS
    )
    closing = (moment(value) for key, value in dated if key in CLOSING_KEYS)
    return max(opening, default=0.0), min(closing, default=math.inf)


def moment(value: str) -> float:
    """As a timestamp, or 0. With no zone it is UTC, as for Hugo."""
    try:
        parsed = dates.parse(value.upper(), default=datetime(1970, 1, 1))
        return max((parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).astimezone(UTC).timestamp(), 1.0)
    except (ValueError, OverflowError):
        return 0.0


def _is_past(value: str) -> bool:
    return any(int(year) < datetime.now(UTC).year for year in re.findall(r"\b[12]\d{3}\b", value))


def _values(fields: Fields) -> Iterator[tuple[str, str]]:
    return ((key, fold(value)) for key, values in fields.items() for value in values if value)
