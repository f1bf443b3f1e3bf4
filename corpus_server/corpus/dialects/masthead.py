"""What a site's own config says of its owner: name, headline, photo, links and menu."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from pathlib import Path

from msgspec import Struct

from corpus_server.corpus.configs import text_of
from corpus_server.corpus.cv_data.addresses import MAX_ADDRESSES, addresses_in
from corpus_server.corpus.cv_data.tree import Table, Tree, as_list, bare, load_tree, text_at, values_at
from corpus_server.corpus.note import UnreadableError

MAX_MENU_ENTRIES = 6
# A headline that came with the theme, or that is about the site and not its owner.
_OF_THE_SITE = re.compile(r"(?i)\b(?:theme|template|awesome description)\b|^welcome\b")
_SUFFIXES = (".toml", ".yaml", ".yml", ".json")
_BESIDE = {  # the files that a config is split into, each with the key that it stands for
    "config/_default/params": "params",
    "config/_default/menus": "menus",
    "config/_default/menu": "menu",
    "config/_default/menus.en": "menus",
    "_data/socials": "social",
    "_data/social": "social",
    "_data/navigation": "menu",
}


class Masthead(Struct, frozen=True):
    name: str = ""
    headline: str = ""
    bio: str = ""
    photo: str = ""  # as the config names it
    addresses: tuple[str, ...] = ()
    menu: tuple[tuple[str, str], ...] = ()  # labels, and their addresses on that site


def masthead_of(site: Path, config: Path) -> Masthead:
    beside = (site / f"{name}{suffix}" for name, suffix in product(_BESIDE, _SUFFIXES))
    files = [config, *(file for file in beside if file.is_file())]
    with suppress(OSError):
        return _read(site, tuple((file, file.stat().st_ctime_ns) for file in files if file.suffix in _SUFFIXES))
    return Masthead()


@lru_cache(maxsize=4)
def _read(site: Path, stamped: tuple[tuple[Path, int], ...]) -> Masthead:
    """Merge a site's config files, and pick the owner's details from them.

    `stamped` has each file with the time of its last change, which is there only to renew the cache.
    """
    top: Table = {}
    for file, _ in stamped:
        with suppress(OSError, ValueError, UnreadableError):
            tree = load_tree(text_of(file), file.suffix)
            key = _BESIDE.get(file.relative_to(site).with_suffix("").as_posix())
            if key:
                top[key] = tree
            elif isinstance(tree, dict):
                top |= tree
    settings = [top, *_tables([top], "params", "extra")]
    persons = list(_tables(settings, "author", "owner", "profilemode", "profile"))
    everywhere = [*persons, *settings]
    first_and_last = " ".join(text_at(top, [key]) for key in ("firstname", "middlename", "lastname")).split()
    name = _first(persons, "name") or _first(_tables(settings, "social"), "name") or _first(settings, "author")
    name = name or " ".join(first_and_last)
    headline = _first(everywhere, "tagline", "subtitle", "headline") or _first(settings, "description")
    if _OF_THE_SITE.search(headline):
        headline = ""
    return Masthead(
        name=name,
        headline=_without_name(name, headline),
        bio=_first(everywhere, "bio") or _first(_tables(settings, "homeinfoparams"), "content"),
        photo=_first(persons, "avatar", "image", "imageurl", "photo")
        or _first(settings, "avatar", "avatarurl", "photo"),
        addresses=tuple(dict.fromkeys(_addresses(everywhere)))[:MAX_ADDRESSES],
        menu=tuple(_menu(top))[:MAX_MENU_ENTRIES],
    )


def _tables(holders: Iterable[Table], *keys: str) -> Iterator[Table]:
    for holder in holders:
        yield from (value for value in values_at(holder, keys) if isinstance(value, dict))


def _first(tables: Iterable[Table], *keys: str) -> str:
    return next(filter(None, (bare(text_at(table, keys)) for table in tables)), "")


def _without_name(name: str, headline: str) -> str:
    """Return "Geometry" for "Ada Lund — Geometry", since it is shown under the name."""
    if name:
        return re.sub(rf"^{re.escape(name)}\s*[-–—|:,·]\s*", "", headline)
    return headline


def _addresses(tables: Iterable[Table]) -> Iterator[str]:
    """Yield the web addresses in a config. Email addresses are left out: they are often only for feeds or commits."""
    for table in tables:
        lists: list[Tree] = list(values_at(table, ["socialicons", "socialnetworklinks"]))
        found = [*addresses_in(table), *addresses_in({"links": lists})]
        yield from (address for address in found if not address.startswith("mailto:"))


def _menu(top: Table) -> Iterator[tuple[str, str]]:
    """Yield the label and address of each entry in the site's main menu, in the order of their weights."""
    menu = next(values_at(top, ["menu", "menus", "navigation", "nav", "navbarlinks"]), [])
    if isinstance(menu, dict):  # several menus by name, of which `main` is taken, or else labels with their addresses
        labelled: list[Tree] = [{"name": label, "url": address} for label, address in menu.items()]
        menu = next(values_at(menu, ["main"]), labelled)
    entries = [entry for entry in as_list(menu) if isinstance(entry, dict)]
    # Weights are text, so they are padded with zeros to sort as numbers.
    for entry in sorted(entries, key=lambda entry: text_at(entry, ["weight"]).zfill(9)):
        label = bare(text_at(entry, ["name", "title", "label"]))
        address = text_at(entry, ["url", "pageref", "link", "href"])
        if label and address:
            yield label, address
