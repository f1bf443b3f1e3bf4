"""Keeps calls to this machine away from a proxy, which would get their keys and the notes' words."""

import os

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def bypass_proxies() -> None:
    """Add loopback to `no_proxy`. The Meilisearch client has no setting for it, and every HTTP library reads that."""
    for name in ("all_proxy", "ALL_PROXY"):  # desktops write a scheme that no library knows
        if os.environ.get(name, "").startswith("socks://"):
            os.environ[name] = os.environ[name].replace("socks://", "socks5://", 1)
    named = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")
    if "*" not in named:
        os.environ["no_proxy"] = ",".join(dict.fromkeys(filter(None, [*named, *_LOOPBACK])))
