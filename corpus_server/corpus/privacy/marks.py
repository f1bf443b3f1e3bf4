"""The front matter keys that hide a note or keep it out of lists: askme's own, and those of other tools."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser as dates
from msgspec import Struct
from rapidfuzz.distance import OSA

from corpus_server.corpus.parsing.fields import Fields
from corpus_server.corpus.text import fold

FALSE = frozenset({"false", "no", "off"})
TRUE = frozenset({"true", "yes", "on"})


class Mark(Struct, frozen=True):
    keys: str  # with spaces between, each as `plain_key` gives it: `isdraft` stands for `is_draft` and `isDraft` too
    applies: Callable[[str], bool]  # whether a value sets the mark; it is never given an empty one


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
# These keys say who may read a note, so where one is misplaced or mistyped the owner may have meant to hide the note.
ROLE_KEYS = ("roles", "role")
PUBLISH_KEYS = ("publish", "dgpublish", "published")
REMEMBERED_KEYS = 4096
_OWN_TABLES = re.compile(r"^(?:params|extra)\.")  # where Hugo and Zola keep a theme's keys


@lru_cache(REMEMBERED_KEYS)
def plain_key(key: str) -> str:
    return _OWN_TABLES.sub("", re.sub(r"[-_ ]", "", fold(key)))


def first_mark(fields: Fields, marks: tuple[Mark, ...] = HIDING) -> str:
    """Return the first mark that applies, or nothing.

    That is "key: value", as in "status: draft". A key such as `password`, which hides with nearly any value, is named
    alone, since its value may be a secret.
    """
    for key, value in _values(fields):
        plain = plain_key(key)
        for mark in marks:
            if _is_among(plain, mark.keys, value in TRUE) and mark.applies(value) and not _is_table(fields, key, mark):
                hides_with_any_value = mark.applies("any") and not mark.applies("false")
                if hides_with_any_value:
                    return key
                return f"{key}: {value}"
    return ""


def withholds(fields: Fields) -> str:
    """Return a hiding mark or a `publish` that is false, or nothing."""
    return first_mark(fields, (*HIDING, Mark(" ".join(PUBLISH_KEYS), is_false)))


def opens(key: str, value: str) -> bool:
    """Return whether a key with this value could give a note readers."""
    return plain_key(key) in ROLE_KEYS or (plain_key(key) in ("publish", "dgpublish") and not is_false(fold(value)))


def is_false(value: str) -> bool:
    """Return whether a folded value says no. One slip of the finger, as in "flase", counts."""
    return value in {"0", *FALSE} or OSA.distance(value, "false") == 1


def has_private_tag(values: Iterable[str]) -> bool:
    return any(re.search(r"(?:^|[\s,#\[])private(?:$|[\s,/\]])", fold(value)) for value in values)


def site_wide_mark(fields: Fields) -> str:
    """Return a hiding mark among a site's defaults. There `share` means a theme's buttons, and hides nothing."""
    return withholds({key: values for key, values in fields.items() if plain_key(key) != "share"})


@lru_cache(REMEMBERED_KEYS)
def _is_among(key: str, keys: str, is_true: bool) -> bool:
    """Return whether a key is one of a mark's `keys`.

    If the key's value is true, one slip of the finger in `private` or `draft` counts too, as in `privte: true`.
    """
    if key in keys.split():
        return True
    meant = [word for word in ("private", "draft") if word[0] == key[:1] and OSA.distance(word, key) == 1]
    return is_true and any(word in keys.split() for word in meant)


def _is_table(fields: Fields, key: str, mark: Mark) -> bool:
    """Return whether a key whose false value hides is only the name of a table, as in `share: {twitter: false}`."""
    return mark.applies("false") and any(other.startswith(f"{key}.") for other in fields)


def below(fields: Fields, table: str) -> Fields:
    """Return the fields within a table: `a.b` as `b`, for the table `a`."""
    return {key.removeprefix(f"{table}."): values for key, values in fields.items() if key.startswith(f"{table}.")}


def is_privacy_key(key: str) -> bool:
    plain = plain_key(key)
    if plain in (*ROLE_KEYS, *PUBLISH_KEYS, *OPENING_KEYS, *CLOSING_KEYS):
        return True
    return any(plain in mark.keys.split() for mark in (*HIDING, *UNLISTING))


def window(fields: Fields) -> tuple[float, float]:
    """Return the times at which a note starts and stops being shown. A date that cannot be read keeps it hidden."""
    dated = [(plain_key(key), value) for key, value in _values(fields) if value not in {"never", *FALSE, *TRUE}]
    opening = [_opening_time(key, value) for key, value in dated if key in OPENING_KEYS]
    closing = [moment(value) for key, value in dated if key in CLOSING_KEYS]
    return max(opening, default=0.0), min(closing, default=math.inf)


def _opening_time(key: str, value: str) -> float:
    """Return when a key such as `pubdate` lets a note be shown: 0 for always, and infinity for never.

    A value that cannot be read as a date means never, unless it names a past year or the key is `published`.
    """
    time = moment(value) if re.search(r"\d{4}", value) else 0.0
    if time:
        return time
    if key == "published" or _is_past(value):  # `published` is also where a paper appeared, as in "ICML 2026"
        return 0.0
    return math.inf


def moment(value: str) -> float:
    """Return a date as a timestamp, or 0 if it cannot be read. With no zone it is UTC, as for Hugo."""
    try:
        parsed = dates.parse(value.upper(), default=datetime(1970, 1, 1))
        zoned = parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        return max(zoned.astimezone(UTC).timestamp(), 1.0)  # above 0, which would mean that it cannot be read
    except (ValueError, OverflowError):
        return 0.0


def _is_past(value: str) -> bool:
    return any(int(year) < datetime.now(UTC).year for year in re.findall(r"\b[12]\d{3}\b", value))


def _values(fields: Fields) -> Iterator[tuple[str, str]]:
    for key, values in fields.items():
        yield from ((key, fold(value)) for value in values if value)
