"""Errors: JSON with a `detail` for programs, and a page for readers."""

import logging
import re
import sqlite3
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException

from corpus_server.errors import AskmeError, ConflictError, FullError

log = logging.getLogger(__name__)
MAX_BODY_BYTES = 200_000
_REGEX_COMPLAINT = re.compile(
    r"Expected `str` matching regex .*"
)  # msgspec's message, which means nothing to a visitor
NOT_FOUND = "There is nothing at this address. It may have moved, or it may not be shared with you."


class Problem(Exception):
    """A refusal with an HTTP status. `detail` is shown to the visitor, and `code` is for scripts to act on."""

    def __init__(self, status: int, detail: str, *, code: str = "", retry_after: int = 0) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.code = code
        self.retry_after = retry_after


def not_found() -> Problem:
    """Return the problem for a missing note, which is the same for a hidden one."""
    return Problem(404, NOT_FOUND)


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    """Return the reply to a request that has failed."""
    problem = _as_problem(error, request)
    headers = {}
    if problem.retry_after:
        headers["Retry-After"] = str(problem.retry_after)
    if problem.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, HTTPException) and error.headers:
        headers |= error.headers

    path = request.scope["path"]
    if problem.status == 401 or path.startswith(("/api/", "/mcp", "/healthz")) or re.fullmatch("/i/.+/mcp", path):
        body = {"detail": problem.detail}
        if problem.code:
            body["code"] = problem.code
        return Response(body, status_code=problem.status, headers=headers)

    parts = request.app.state
    visit = parts.gate.identify_or_stranger(request)
    response: Response[Any] = parts.renderer.page("error.html", visit, problem.status, problem=problem)
    response.headers.update(headers)
    return response


def _as_problem(error: Exception, request: Request[Any, Any, Any]) -> Problem:
    """Return the status and message for any error. An unexpected one is logged, and tells the visitor nothing."""
    match error:
        case Problem():
            return error
        case FullError():
            return Problem(409, str(error), code="full")
        case ConflictError():
            return Problem(409, str(error), code="conflict")
        case AskmeError():
            return Problem(400, str(error))
        case ValidationException() if isinstance(error.extra, list):
            faults = (f"{entry.get('key', 'body')}: {entry.get('message')}" for entry in error.extra)
            return Problem(
                400, "; ".join(_REGEX_COMPLAINT.sub("it is not in the right form", fault) for fault in faults)
            )
        case HTTPException(detail="client disconnected prematurely"):
            return Problem(400, "The request was cut off.")
        case HTTPException(status_code=404):
            return not_found()
        case HTTPException(status_code=413):
            limit = request.route_handler.resolve_request_max_body_size() or MAX_BODY_BYTES
            return Problem(413, f"The request passes the limit of {limit // 1000:,} kB.")
        case HTTPException() if error.status_code < 500:
            return Problem(error.status_code, error.detail)
        case UnicodeError() | RecursionError():
            return Problem(400, "The request is not valid UTF-8 text, or nests too deeply.")
        case sqlite3.OperationalError():
            log.error("The database cannot be used: %s", error)
            return Problem(503, "The site cannot store anything right now. Please try again later.", retry_after=60)
    log.error("A request failed", exc_info=error)
    return Problem(500, "Something went wrong on this side. Please try again.")
