"""What each role may do."""

import hashlib
from typing import get_args

import msgspec

from corpus_server.access.roles import PUBLIC
from corpus_server.settings import Action, Rule, Settings

ACTIONS: tuple[Action, ...] = get_args(Action)


def rule(settings: Settings, role: str, action: Action) -> Rule:
    if action == "call" and not settings.hours:
        return "deny"
    defaults: dict[Action, Rule] = {"message": "allow", "access": "ask", "call": "ask" if role == PUBLIC else "confirm"}
    chosen = {name.casefold(): rules for name, rules in settings.policy.items()}.get(role, {})
    decided = chosen.get(action, defaults[action])
    return "ask" if action == "access" and decided != "deny" else decided  # only the owner grants access


def offered(settings: Settings, role: str) -> tuple[Action, ...]:
    return tuple(action for action in ACTIONS if rule(settings, role, action) != "deny")


def revision(settings: Settings) -> str:
    """Changes with any setting that a card's promise rests on."""
    promised = (settings.policy, settings.hours, settings.timezone, settings.call_minutes, settings.busy_calendar)
    routes = (settings.notify_email, settings.webhook_url)
    return hashlib.sha256(msgspec.json.encode([promised, routes], order="sorted")).hexdigest()[:16]
