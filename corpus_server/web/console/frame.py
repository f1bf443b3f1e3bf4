"""What every page and form of the console goes through: the sign-in, the CSRF token and the log."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, Literal, TypeVar, get_type_hints
from urllib.parse import parse_qs

from litestar import Response, route
from litestar.datastructures import UploadFile
from litestar.handlers import HTTPRouteHandler
from litestar.response import Redirect

from corpus_server.access.tokens import new_token
from corpus_server.actions.requests import Requests
from corpus_server.console.sign_ins import SignIns
from corpus_server.database import to_json
from corpus_server.index.meaning import MeaningIndex
from corpus_server.library.following import Follower
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.dependencies import Given
from corpus_server.web.problems import MAX_BODY_BYTES
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Request, Visit
from corpus_server.web.workers import Workers

log = logging.getLogger(__name__)
T = TypeVar("T")
Form = dict[str, list[str]]
Upload = tuple[str, bytes]  # a file's name and content


class Console:
    """One request of a signed-in owner.

    The annotated attributes are parts of the site, which are filled in by name. Pages that need more parts than these
    declare them in a subclass, and their handlers take that.
    """

    library: Library
    renderer: Renderer
    sign_ins: SignIns
    requests: Requests
    meaning: MeaningIndex
    follower: Follower | None

    def __init__(self, request: Request, visit: Visit, form: Form, files: list[Upload]) -> None:
        assert visit.owner
        assert visit.signer
        for name in get_type_hints(type(self)):
            setattr(self, name, request.app.state[name])
        self.request = request
        self.visit = visit
        self.owner = visit.owner
        self.signer = visit.signer
        self.form = form
        self.files = files
        self._loop = asyncio.get_running_loop()

    @property
    def settings(self) -> Settings:
        return self.library.settings

    @property
    def token(self) -> str:
        """The secret for an invite or token that this form makes.

        It is the same each time that the form is sent unchanged, so a double click makes only one. A script, which
        sends no `csrf`, gets a new one each time.
        """
        if not self.field("csrf"):
            return new_token()
        fields = dict(self.form)
        # After Back, the same form has another `csrf`, which would make a second invite. So `csrf` is left out where a
        # form has `ended`, the count of invites that have ended. Once the invite ends, that count gives a new secret.
        if "ended" in fields:
            del fields["csrf"]
        return self.signer.token(to_json([self.request.url.path, fields]))

    def typed(self, name: str) -> str:
        """Return a form's field exactly as it was typed."""
        return self.form.get(name, [""])[0]

    def field(self, name: str) -> str:
        return self.typed(name).strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.field(name).splitlines() if line.strip()]

    def ticked_roles(self) -> list[str]:
        return [self.library.roles.require(name).name for name in self.form.get("roles", [])]

    def query(self, name: str) -> str:
        return str(self.request.query_params.get(name, "")).strip()

    @property
    def path_id(self) -> str:
        """The id in the address, of whatever the page is about."""
        return str(self.request.path_params["id"])

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work on the event loop, where the agent lives, and return its result to the page's thread."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def record(self, what: str) -> None:
        """Add a line to the log of the owner's changes."""
        self.sign_ins.record(self.owner, what)

    def page(self, name: str, status: int = 200, **values: Any) -> Response[Any]:
        """Render one of the console's templates, with what its frame shows on every page."""
        return self.renderer.page(
            f"console/{name}.html",
            self.visit,
            status,
            csrf=self.signer.csrf(),
            waiting=self.requests.inbox.waiting(),
            roles=self.library.roles.by_name,
            meaning=self.meaning,
            follower=self.follower,
            heedless=self.library.vault.layout.heedless,
            **values,
        )

    def form_page(self, name: str, problem: str, **values: Any) -> Response[Any]:
        """Return a page whose form shows what was typed, and the problem with it if it was refused."""
        status = 400 if problem else 200
        return self.page(name, status, problem=problem, form=self.form, **values)


C = TypeVar("C", bound=Console)


def console_route(
    method: Literal["GET", "POST"], path: str, max_bytes: int = MAX_BODY_BYTES
) -> Callable[[Callable[[C], Response[Any]]], HTTPRouteHandler]:
    """Return a decorator that serves a handler under /admin, to the signed-in owner alone."""

    def register(respond: Callable[[C], Response[Any]]) -> HTTPRouteHandler:
        console_type: type[C] = get_type_hints(respond)["console"]

        async def handle(
            request: Request, visit: Given[Visit], renderer: Given[Renderer], workers: Given[Workers]
        ) -> Response[Any]:
            if not visit.owner or visit.owner.kind != "sign-in":
                return await _signed_out(request, renderer, visit)
            console = console_type(request, visit, *await _form_of(request))
            if method == "GET":
                return await workers.read(visit, partial(respond, console))
            # A browser sends `Origin` with every POST. A script does not, and needs no CSRF token.
            if "origin" in request.headers and not console.signer.accepts(console.field("csrf")):
                return _unsent(renderer, visit, console.form, console.signer.csrf())
            try:
                return await workers.write(partial(respond, console))
            except sqlite3.OperationalError as error:
                if console.files:
                    raise
                log.error("A form could not be stored: %s", error)
                return _unsent(renderer, visit, console.form, console.signer.csrf(), str(error))

        decorate = route(f"/admin{path}", http_method=method, include_in_schema=False, request_max_body_size=max_bytes)
        return decorate(handle)

    return register


def redirect_to(path: str) -> Response[Any]:
    """Send the browser on with a GET, so that a reload does not send a form again."""
    return Redirect(path, status_code=303)


async def _signed_out(request: Request, renderer: Renderer, visit: Visit) -> Response[Any]:
    """Lead to the sign-in page, unless that would lose what was typed into a form."""
    if request.content_type[0] == "application/x-www-form-urlencoded":
        form, _ = await _form_of(request)
        if "csrf" in form and len(form) > 1:
            return _unsent(renderer, visit, form, "")
    return redirect_to("/admin/login")


def _unsent(renderer: Renderer, visit: Visit, form: Form, csrf: str, failure: str = "") -> Response[Any]:
    """Return a page that gives back what was typed into a form that could not be handled, but for a provider's key.

    `guards.py` has already refused any form that came from another site.
    """
    typed = []
    for name, values in form.items():
        if name not in ("csrf", "api_key"):
            typed += [(name, value) for value in values]
    status = 503 if failure else 403
    return renderer.page("console/unsent.html", visit, status, typed=typed, csrf=csrf, failure=failure)


async def _form_of(request: Request) -> tuple[Form, list[Upload]]:
    if request.content_type[0] != "multipart/form-data":
        return parse_qs((await request.body()).decode()), []
    form = {}
    files = []
    for name, part in (await request.form()).multi_items():
        if isinstance(part, str):
            form[name] = [part]
        elif isinstance(part, UploadFile) and part.filename:
            files.append((part.filename, await part.read()))
    return form, files
