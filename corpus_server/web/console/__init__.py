"""The owner's console, under /admin."""

from corpus_server.web.console import (
    account,
    applications,
    conversations,
    corrections,
    cv,
    editor,
    exposure,
    gaps,
    importing,
    inbox,
    interview,
    invites,
    look,
    model,
    notes,
    prepared,
    repository,
    start,
)

_MODULES = (
    account,
    applications,
    conversations,
    cv,
    editor,
    exposure,
    gaps,
    importing,
    inbox,
    interview,
    invites,
    prepared,
    repository,
    corrections,
    look,
    model,
    notes,
    start,
)
ROUTES = [handler for module in _MODULES for handler in module.ROUTES]
