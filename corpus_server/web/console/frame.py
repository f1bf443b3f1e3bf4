"""What every page and form of the console goes through: the sign-in, the CSRF token and the log."""

import asyncio
import hmac
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from urllib.parse import parse_qs

from litestar import Response, route
from litestar.datastructures import UploadFile
from litestar.handlers import HTTPRouteHandler
from litestar.response import Redirect

from corpus_server.access.tokens import hashed
from corpus_server.owner.sign_ins import Credential
from corpus_server.web.context import web_of
from corpus_server.web.problems import MAX_BODY_BYTES, Problem
from corpus_server.web.visit import OWNER_COOKIE, Request

T = TypeVar("T")


class Console:
    """One request of a signed-in owner."""

    def __init__(
        self, request: Request, owner: Credential, form: dict[str, list[str]], files: list[tuple[str, bytes]]
    ) -> None:
        self.request = request
        self.web = web_of(request)
        self.site = self.web.site
        self.owner = owner
        self.form = form
        self.files = files  # each with its name
        self._loop = asyncio.get_running_loop()
        self.csrf = hashed("csrf " + request.cookies.get(OWNER_COOKIE, ""))

    def field(self, name: str) -> str:
        return self.form.get(name, [""])[0].strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.field(name).splitlines() if line.strip()]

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
            "csrf": self.csrf,
            "waiting": self.site.desk.inbox.waiting(),
            "roles": self.site.library.roles.by_name,
            "heedless": self.site.library.vault.layout.heedless,
        }
        return self.web.page(f"console/{name}.html", self.web.visit(self.request), status, **shared, **values)


def see(path: str) -> Response[Any]:
    return Redirect(path, status_code=303)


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
        async def handle(request: Request) -> Response[Any]:
            owner = web_of(request).visit(request).owner
            if not owner or owner.kind != "sign-in":
                return see("/admin/login")
            console = Console(request, owner, *await _form_of(request))
            from_browser = method == "POST" and "origin" in request.headers
            if from_browser and not hmac.compare_digest(console.field("csrf").encode(), console.csrf.encode()):
                raise Problem(403, "This form is out of date. Go back, reload the page and try again.")
            return await asyncio.to_thread(respond, console)

        return route(
            f"/admin{path}",
            http_method="POST" if method == "POST" else "GET",
            include_in_schema=False,
            request_max_body_size=max_bytes,
        )(handle)

    return register
