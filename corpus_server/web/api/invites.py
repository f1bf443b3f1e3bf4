"""Opening an invite's link, and what its holder may know of it."""

import re
from typing import Any

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Redirect
from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.conversations.runner import INVITE_ENDED
from corpus_server.settings import Settings
from corpus_server.web.dependencies import Given
from corpus_server.web.problems import Problem
from corpus_server.web.visit import INVITE_COOKIE, Request, Visit, cookie


class OwnInvite(Struct, frozen=True):
    url: str
    role: str
    turns_left: int


@get("/i/{token:str}", include_in_schema=False)
async def open_invite(
    request: Request, invites: Given[Invites], settings: Given[Settings], visit: Given[Visit], token: FromPath[str]
) -> Response[Any]:
    """Set the invite's cookie. Nothing is stored, so a mail scanner that follows the link uses nothing up."""
    invite = invites.active_by_token(token)
    if not invite:
        raise Problem(410, "This invite link has expired, was withdrawn, or was not copied whole.", code="invite")
    headers = {"Referrer-Policy": "no-referrer"}
    if visit.owner:  # the owner's sign-in would outrank the invite's cookie, and show every note
        return Redirect(f"/admin/invites/{invite.id}", status_code=303, headers=headers)
    # A forwarded fit report comes as `?report=CONVERSATION/TURN`.
    report = re.fullmatch(r"([\w-]+)/([\w-]+)", request.query_params.get("report", ""), re.ASCII)
    page = f"/conversations/{report[1]}/fit/{report[2]}" if report else "/"
    return Redirect(page, status_code=303, cookies=[cookie(INVITE_COOKIE, token, settings)], headers=headers)


@post("/leave", include_in_schema=False)
async def forget_invite(settings: Given[Settings]) -> Response[Any]:
    return Redirect("/", status_code=303, cookies=[cookie(INVITE_COOKIE, "", settings, seconds=0)])


@get("/api/invite")
async def own_invite(request: Request, settings: Given[Settings], visit: Given[Visit]) -> OwnInvite:
    """Describe the invite that this request presents."""
    if visit.lapsed:
        raise Problem(404, INVITE_ENDED, code="closed")
    if not (visit.invite and visit.invite_token):
        raise Problem(404, "You are here without an invite.")
    origin = settings.public_url or str(request.base_url)
    return OwnInvite(
        f"{origin.rstrip('/')}/i/{visit.invite_token}", visit.invite.snapshot.title, visit.invite.turns_left
    )


@post("/api/invite/opened", status_code=204)
async def opened(visit: Given[Visit]) -> None:
    """Say that a person has opened the invite. Any other POST under it says so too."""


ROUTES = [open_invite, forget_invite, own_invite, opened]
