"""What every page and form of the console goes through: the sign-in, the CSRF token and the log."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from urllib.parse import parse_qs

from litestar import Response, route
from litestar.datastructures import UploadFile
from litestar.handlers import HTTPRouteHandler
from litestar.response import Redirect

from corpus_server.access.tokens import new_token
from corpus_server.database import to_json
from corpus_server.web.context import Web
from corpus_server.web.dependencies import TheVisit, TheWeb
from corpus_server.web.problems import MAX_BODY_BYTES
from corpus_server.web.visit import Request, Visit

log = logging.getLogger(__name__)
T = TypeVar("T")


class Console:
    """One request of a signed-in owner."""

    def __init__(
        self, request: Request, web: Web, visit: Visit, form: dict[str, list[str]], files: list[tuple[str, bytes]]
    ) -> None:
        assert visit.owner
        assert visit.signer
        self.request = request
        self.web, self.site, self.visit = web, web.site, visit
        self.owner, self.signer = visit.owner, visit.signer
        self.form = form
        self.files = files  # each with its name
        self._loop = asyncio.get_running_loop()

    @property
    def token(self) -> str:
        """For this form as it was filled in. A script's has no `csrf`, and is always a new one."""
        if not self.field("csrf"):
            return new_token()
        # Back shows a form anew, with another `csrf`. One that counts what has `ended` is known without it.
        filled = {name: value for name, value in self.form.items() if name != "csrf" or "ended" not in self.form}
        return self.signer.token(to_json([self.request.url.path, filled]))

    def typed(self, name: str) -> str:
        return self.form.get(name, [""])[0]

    def field(self, name: str) -> str:
        return self.typed(name).strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.field(name).splitlines() if line.strip()]

    def ticked_roles(self) -> list[str]:
        return [self.site.library.roles.require(name).name for name in self.form.get("roles", [])]

    def query(self, name: str) -> str:
        return str(self.request.query_params.get(name, "")).strip()

    @property
    def subject(self) -> str:
        return str(self.request.path_params["subject"])

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """A page is made in a thread, but the agent runs on the event loop."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def record(self, what: str) -> None:
        self.site.sign_ins.record(self.owner, what)

    def page(self, name: str, status: int = 200, **values: Any) -> Response[Any]:
        shared = {
            "csrf": self.signer.csrf(),
            "waiting": self.site.requests.inbox.waiting(),
            "roles": self.site.library.roles.by_name,
            "meaning": self.site.meaning,
            "follower": self.site.follower,
            "heedless": self.site.library.vault.layout.heedless,
        }
        return self.web.page(f"console/{name}.html", self.visit, status, **shared, **values)


def see(path: str) -> Response[Any]:
    return Redirect(path, status_code=303)


def _unsent(web: Web, visit: Visit, form: dict[str, list[str]], csrf: str, failure: str = "") -> Response[Any]:
    """Gives back all that was typed. The guard has made sure that it came from a page of this site."""
    typed = [(name, value) for name, values in form.items() if name not in ("csrf", "api_key") for value in values]
    return web.page("console/unsent.html", visit, 503 if failure else 403, typed=typed, csrf=csrf, failure=failure)


async def _form_of(request: Request) -> tuple[dict[str, list[str]], list[tuple[str, bytes]]]:
    if request.content_type[0] != "multipart/form-data":
        return parse_qs((await request.body()).decode()), []
    parts = list((await request.form()).multi_items())
    files = [(part.filename, await part.read()) for _, part in parts if isinstance(part, UploadFile) and part.filename]
    return {name: [part] for name, part in parts if isinstance(part, str)}, files


def console_route(
    method: str, path: str, max_bytes: int = MAX_BODY_BYTES
) -> Callable[[Callable[[Console], Response[Any]]], HTTPRouteHandler]:
    def register(respond: Callable[[Console], Response[Any]]) -> HTTPRouteHandler:
        async def handle(request: Request, web: TheWeb, visit: TheVisit) -> Response[Any]:
            if not visit.owner or visit.owner.kind != "sign-in":
                is_typed = request.content_type[0] == "application/x-www-form-urlencoded"
                form = (await _form_of(request))[0] if is_typed else {}
                return _unsent(web, visit, form, "") if "csrf" in form and len(form) > 1 else see("/admin/login")
            console = Console(request, web, visit, *await _form_of(request))
            if method == "POST" and "origin" in request.headers and not console.signer.accepts(console.field("csrf")):
                return _unsent(web, visit, console.form, console.signer.csrf())
            if method == "GET":
                return await web.read(visit, lambda: respond(console))
            try:
                return await asyncio.get_running_loop().run_in_executor(web.writers, respond, console)
            except sqlite3.OperationalError as error:
                if console.files:
                    raise
                log.error("A form could not be stored: %s", error)
                return _unsent(web, visit, console.form, console.signer.csrf(), str(error))

        return route(
            f"/admin{path}",
            http_method="POST" if method == "POST" else "GET",
            include_in_schema=False,
            request_max_body_size=max_bytes,
        )(handle)

    return register
