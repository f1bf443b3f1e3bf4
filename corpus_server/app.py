"""`askme serve`: a site behind its web application, on a socket."""

import gc
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from msgspec.structs import replace

from corpus_server import state
from corpus_server.access.scope import Audience
from corpus_server.console.auditing.effects import idle_denials
from corpus_server.console.first_steps import is_unopened
from corpus_server.console.sign_ins import LINK_TERMS
from corpus_server.errors import AskmeError
from corpus_server.index.meili.supervisor import HOW_TO_GET
from corpus_server.settings import Settings
from corpus_server.site import Site, open_site
from corpus_server.web import create_app
from corpus_server.web.deadlines import ImpatientProtocol

log = logging.getLogger(__name__)


async def serve(settings: Settings, settings_file: Path | None = None) -> None:
    with _bound(settings) as listener:
        settings = replace(settings, port=listener.getsockname()[1])  # port 0 has become a real one
        with state.only_server(settings):
            async with open_site(settings, watch=True, settings_file=settings_file) as site:
                await _serve_until_stopped(site, settings_file, listener)


async def _serve_until_stopped(site: Site, settings_file: Path | None, listener: socket.socket) -> None:
    server = uvicorn.Server(configure(site, settings_file))
    listener.listen(server.config.backlog)
    _announce(site)
    gc.freeze()  # what exists by now, such as the notes, lives long, so the collector need not look at it again
    # Once Uvicorn has stopped, it raises the signal that stopped it again. Ignore that, so that the site can close.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    await server.serve([listener])


def configure(site: Site, settings_file: Path | None = None) -> uvicorn.Config:
    """Return the web server's configuration for a site."""
    return uvicorn.Config(
        create_app(site, settings_file),
        log_config=None,
        access_log=False,  # it would hold invite tokens and visitors' addresses
        server_header=False,
        proxy_headers=bool(site.settings.trusted_proxies),
        forwarded_allow_ips=list(site.settings.trusted_proxies),
        timeout_graceful_shutdown=3,
        timeout_keep_alive=30,
        ws="none",
        http=ImpatientProtocol,
    )


@contextmanager
def _bound(settings: Settings) -> Iterator[socket.socket]:
    """Yield a socket that is bound but not yet listening. A port that is in use is thus known before indexing."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.socket(family, proto=socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((settings.host, settings.port))
        except OSError as error:
            place = f"{settings.host} port {settings.port}"
            raise AskmeError(
                f"Cannot listen on {place}: {error.strerror}. Choose another with --port or --host."
            ) from error
        yield listener


def _announce(site: Site) -> None:
    """Log what is served and where, what is amiss, and for a new site the link that sets it up."""
    vault = site.library.vault
    public = site.library.scope(Audience()).collection.notes
    search = "Meilisearch" if site.finder.engine == "meilisearch" else "embedded SQLite FTS5"
    if site.settings.search == "auto" and site.finder.engine == "sqlite" and not site.settings.meili_url:
        advice = HOW_TO_GET[0].lower() + HOW_TO_GET[1:].removesuffix(".")
        search += f" (to use Meilisearch: {advice})"
    if vault.problems:
        log.warning("%d files were skipped. `askme check` says why.", len(vault.problems))
    for warning in site.library.live_settings.warnings:
        log.warning(warning)
    for role in site.library.roles.by_name.values():
        for pattern in idle_denials(site.library, role):
            log.warning('In the role %s, deny "%s" matches nothing. Is it misspelt?', role.name, pattern)
    if not public:
        log.warning(
            "No note is public, so only you and those whom you invite can read any. If strangers should, choose what "
            'they read under Set up in the console, or list folders in %s/public.toml: allow = ["projects/**"]',
            site.library.settings.roles,
        )
    log.info("Search: %s. Answers: %s. Sandbox: %s.", search, site.settings.provider, site.sandbox.confinement)
    address = replace(site.settings, public_url="").site_url
    log.info("Serving %d notes, %d of them public, at %s", len(vault.notes), len(public), address)
    if (site.settings.log_sign_in or is_unopened(site.library)) and not site.sign_ins.has_been_used():
        log.info("To set the site up, open this link. %s: %s", LINK_TERMS, site.sign_ins.link(site.settings.site_url))
