"""Trying a model, and switching to it."""

import math
from contextlib import suppress
from typing import Any

from litestar import Response
from markupsafe import Markup

from corpus_server.access.tokens import new_id
from corpus_server.agent.turn import Answer, Question
from corpus_server.conversations.present import to_html
from corpus_server.errors import AskmeError
from corpus_server.trying import switching
from corpus_server.trying.comparing import try_out
from corpus_server.web.console.frame import Console, console_route, see


def _html(reply: Answer | Question) -> Markup:
    return Markup(to_html(reply.content, reply.citations if isinstance(reply, Answer) else ()))


def _price(console: Console, name: str) -> float | None:
    with suppress(ValueError):
        price = float(console.query(name).replace(",", ".").lstrip("$€£"))
        return price if math.isfinite(price) and price >= 0 else None
    return None


def _page(console: Console, problem: str = "") -> Response[Any]:
    trial_id, trial = console.web.trials.get(console.owner.id, ("", None))
    read, written = _price(console, "read"), _price(console, "written")
    return console.page(
        "model",
        400 if problem else 200,
        problem=problem,
        form=console.form,
        obstacle=switching.obstacle(console.web.settings_file),
        trial=None if problem else trial,
        trial_id=trial_id,
        html=_html,
        prices={"read": [console.query("read")], "written": [console.query("written")]},
        cost=trial.cost_of_a_day(read, written) if trial and read is not None and written is not None else None,
    )


@console_route("GET", "/model")
def model(console: Console) -> Response[Any]:
    return _page(console)


@console_route("POST", "/model")
def try_one(console: Console) -> Response[Any]:
    """The key stays in memory until the owner switches, and is in no page."""
    typed = map(console.field, ("service", "model", "base_url", "api_key"))
    if not console.web.trying.acquire(blocking=False):
        return _page(console, "A model is still being tried. Open this page again in a minute.")
    try:
        trial = console.wait(try_out(console.site, switching.candidate(console.site.settings, *typed)))
    except AskmeError as error:
        return _page(console, f"That did not work, and nothing was changed: {str(error).rstrip('.')}.")
    finally:
        console.web.trying.release()
    console.web.trials[console.owner.id] = (new_id(), trial)
    return see("/admin/model#trial")


@console_route("POST", "/model/switch")
def switch(console: Console) -> Response[Any]:
    trial_id, trial = console.web.trials.get(console.owner.id, ("", None))
    if console.field("trial") == "none":
        chosen = switching.without_a_model(console.site.settings)
    elif trial and trial_id == console.field("trial"):
        chosen = trial.settings
    else:  # a second click, or the page of an earlier trial
        return see("/admin/model")
    try:
        switching.switch(console.site, console.web.settings_file, chosen)
    except AskmeError as error:
        return _page(console, str(error))
    console.web.trials.pop(console.owner.id, None)
    console.record(f"switched the provider to {chosen.provider}")
    return see("/admin/model")


ROUTES = [model, try_one, switch]
