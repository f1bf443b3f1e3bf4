"""The owner's console, under /admin."""

from corpus_server.web.console import (
    account,
    conversations,
    exposure,
    gaps,
    importing,
    inbox,
    interview,
    invites,
    start,
)

ROUTES = [
    handler
    for module in (account, conversations, exposure, gaps, importing, inbox, interview, invites, start)
    for handler in module.ROUTES
]
