"""Keeps calls to this machine away from a proxy, which would get their keys and the notes' words."""

import os

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def bypass_proxies() -> None:
    """Add this machine's addresses to `no_proxy`, which every HTTP library reads.

    The Meilisearch client has no setting of its own for bypassing a proxy.
    """
    for name in ("all_proxy", "ALL_PROXY"):  # desktops write `socks://`, which no library knows
        if os.environ.get(name, "").startswith("socks://"):
            os.environ[name] = os.environ[name].replace("socks://", "socks5://", 1)
    named = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")
    if "*" not in named:
        os.environ["no_proxy"] = ",".join(dict.fromkeys(filter(None, [*named, *_LOOPBACK])))
