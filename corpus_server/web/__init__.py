"""Routes and guards. They hold no rules of their own: what may be seen comes from a Scope."""

from pathlib import Path

from litestar import Litestar
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from corpus_server.site import Site
from corpus_server.web import console, problems
from corpus_server.web.api import actions, chat, history, invites, mcp, tools, widget
from corpus_server.web.context import Web
from corpus_server.web.dependencies import dependencies
from corpus_server.web.guards import guarded
from corpus_server.web.pages import assets, feeds, graph, lists, notes

_MODULES = (actions, assets, chat, console, feeds, graph, history, invites, lists, mcp, notes, tools, widget)
ROUTES = [handler for module in _MODULES for handler in module.ROUTES]


def create_app(site: Site, settings_file: Path | None = None) -> Litestar:
    web = Web(site, settings_file)
    app = Litestar(
        ROUTES,
        dependencies=dependencies(web),
        state=State({"web": web}, deep_copy=False),
        exception_handlers={Exception: problems.respond},
        request_max_body_size=problems.MAX_BODY_BYTES,
        lifespan=[mcp.lifespan],
        logging_config=None,
        openapi_config=OpenAPIConfig("askme", "1", path="/api/schema", render_plugins=[JsonRenderPlugin()]),
    )
    # Around the router too, so that its own refusals carry the same headers.
    app.asgi_handler = guarded(app.asgi_handler, site.settings, web.misconfiguration)
    return app
