"""The owner's console, under /admin."""

from corpus_server.web.console import account, conversations, exposure, gaps, inbox, interview, invites

ROUTES = [
    handler
    for module in (account, conversations, exposure, gaps, inbox, interview, invites)
    for handler in module.ROUTES
]
