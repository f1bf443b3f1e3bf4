"""Whether a name on a CV is that of a place, and so of no employer."""

import re
from functools import cache
from zoneinfo import available_timezones

from corpus_server.corpus.text import fold

# What stands where a town would: "Remote", "Greater Boston", "UK".
_NO_TOWN = re.compile(r"(?i)remote\b.*|hybrid|on.?site|online|worldwide|greater .*|.* area|u\.?s\.?a?\.?|u\.?k\.?")
_CODE = re.compile(r"[A-Z]{2,3}")


@cache
def _known_places() -> frozenset[str]:
    """Return the names of countries, of their regions, and of the cities that time zones are named for."""
    import pycountry

    names = [zone.rpartition("/")[2].replace("_", " ") for zone in available_timezones() if "/" in zone]
    names += [region.name.partition(",")[0] for region in pycountry.subdivisions]
    for country in pycountry.countries:
        names += [country.name.partition(",")[0], getattr(country, "common_name", "")]
    return frozenset(map(fold, names))


def is_place(name: str) -> bool:
    shortened = re.sub(r"(?i)^(?:republic of|the) ", "", name)
    return bool(_NO_TOWN.fullmatch(name)) or fold(shortened) in _known_places()


def follows_a_town(name: str) -> bool:
    """Return whether it is a country, a state or the code of one, as in "Sunnyvale, CA"."""
    return is_place(name) or bool(_CODE.fullmatch(name))
