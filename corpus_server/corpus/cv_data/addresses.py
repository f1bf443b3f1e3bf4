"""A person's addresses elsewhere, as a CV or a site's config lists them."""

import re
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from corpus_server.corpus.cv_data.keys import NETWORKS, PERSON, plain_key
from corpus_server.corpus.cv_data.tree import Table, Tree, text_at, values_at

MAX_ADDRESSES = 8
_WEB = re.compile(r"https?://[\w.-]+(?::\d+)?(?:[/?#][^\s<>\"]*)?")
_MAIL = re.compile(r"(?:mailto:)?([\w.+-]+@[\w-]+(?:\.[\w-]+)+)")
_HANDLE = re.compile(r"@?([\w.-]+)")
_OF_A_HANDLE = re.compile(r"(?:username|userid|id|profile|url|handle)$")  # the end of a key such as github_username
_PHONES = ("wa.me", "api.whatsapp.com", "signal.me")  # their addresses hold a phone number
_LABELS = {
    "github.com": "GitHub",
    "gitlab.com": "GitLab",
    "linkedin.com": "LinkedIn",
    "x.com": "X",
    "twitter.com": "X",
    "bsky.app": "Bluesky",
    "orcid.org": "ORCID",
    "scholar.google.com": "Google Scholar",
    "researchgate.net": "ResearchGate",
}


def addresses_in(table: Table) -> list[str]:
    """Return the addresses that a table has under a network's name, as an email, or in a list of links."""
    found = [*_by_network(table)]
    for listed in values_at(table, PERSON["links"]):
        found += _listed(listed)
    return [address for address in dict.fromkeys(found) if urlsplit(address).hostname not in _PHONES][:MAX_ADDRESSES]


def _by_network(table: Table) -> Iterator[str]:
    for key, value in table.items():
        network = _OF_A_HANDLE.sub("", plain_key(key))
        if isinstance(value, str) and (network in NETWORKS or network in ("email", "mastodon", "website")):
            yield from _address(network, value)


def _listed(value: Tree) -> Iterator[str]:
    if isinstance(value, str):
        yield from _address("", value)
    elif isinstance(value, list):
        for item in value:
            yield from _listed(item)
    else:
        network = plain_key(text_at(value, ["network", "name"]))
        yield from _address(network, text_at(value, [*PERSON["address"], "username"]))
        yield from _by_network(value)
        for listed in values_at(value, ["links"]):
            yield from _listed(listed)


def _address(network: str, value: str) -> Iterator[str]:
    """Yield the address that a value stands for, if any: a URL, an email address, or a user's name on the network."""
    mail = _MAIL.fullmatch(value)
    handle = _HANDLE.fullmatch(value)
    if _WEB.fullmatch(value):
        yield value
    elif mail:
        yield f"mailto:{mail[1]}"
    elif handle and network in NETWORKS:
        yield NETWORKS[network].format(quote(handle[1]))


def is_address(text: str) -> bool:
    return bool(_WEB.fullmatch(text) or (text.startswith("mailto:") and _MAIL.fullmatch(text)))


def label_of(address: str) -> str:
    if address.startswith("mailto:"):
        return "Email"
    host = (urlsplit(address).hostname or "").removeprefix("www.")
    return next((label for known, label in _LABELS.items() if f".{host}".endswith(f".{known}")), host)
