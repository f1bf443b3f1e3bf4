"""Routes and guards. They hold no rules of their own: what may be seen comes from a Scope."""

from pathlib import Path

from litestar import Litestar
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from msgspec.structs import asdict

from corpus_server import state
from corpus_server.site import Site
from corpus_server.trying.trials import Trials
from corpus_server.web import console, problems
from corpus_server.web.api import actions, chat, history, invites, mcp, tools, widget
from corpus_server.web.dependencies import dependencies
from corpus_server.web.diagrams import Diagrams
from corpus_server.web.fits import Fits
from corpus_server.web.guards import guarded
from corpus_server.web.misconfiguration import Misconfiguration
from corpus_server.web.pages import assets, feeds, graph, lists, notes
from corpus_server.web.pictures import Pictures
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Gate
from corpus_server.web.workers import Workers

ROUTES = [
    *actions.ROUTES,
    *assets.ROUTES,
    *chat.ROUTES,
    *console.ROUTES,
    *feeds.ROUTES,
    *graph.ROUTES,
    *history.ROUTES,
    *invites.ROUTES,
    *lists.ROUTES,
    *mcp.ROUTES,
    *notes.ROUTES,
    *tools.ROUTES,
    *widget.ROUTES,
]


def create_app(site: Site, settings_file: Path | None = None) -> Litestar:
    """Return the web application for a site, behind its guards."""
    misconfiguration = Misconfiguration()
    parts = _parts_of(site) | {"settings_file": settings_file, "misconfiguration": misconfiguration}
    app = Litestar(
        ROUTES,
        dependencies=dependencies(parts),
        state=State(parts, deep_copy=False),
        exception_handlers={Exception: problems.respond},
        request_max_body_size=problems.MAX_BODY_BYTES,
        lifespan=[mcp.lifespan],
        logging_config=None,
        openapi_config=OpenAPIConfig("askme", "1", path="/api/schema", render_plugins=[JsonRenderPlugin()]),
    )
    # Around the router too, so that its own refusals carry the same headers.
    app.asgi_handler = guarded(app.asgi_handler, site.settings, misconfiguration)
    return app


def _parts_of(site: Site) -> dict[str, object]:
    """Return all that a handler can ask for, by name: the site's own parts, and those that only the web needs."""
    data = state.data_folder(site.settings)
    limits = RateLimits()
    gate = Gate(site.library, site.invites, site.sign_ins)
    diagrams = Diagrams(data / "diagrams")
    fits = Fits(site.library, site.meaning, site.adverts)
    parts = asdict(site)
    parts["database"] = parts.pop("state")  # Litestar keeps that name for itself
    return parts | {
        "gate": gate,
        "limits": limits,
        "workers": Workers(limits),
        "diagrams": diagrams,
        "pictures": Pictures(data / "pictures"),
        "fits": fits,
        "renderer": Renderer(site.library, site.invites, site.requests.registry, site.prepared, diagrams, fits),
        "trials": Trials(site.library, site.agent, site.meaning.models),
    }
