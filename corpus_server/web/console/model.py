"""Trying a model, and switching to it."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from litestar import Response
from markupsafe import Markup

from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.turn import Answer, ClarifyingQuestion
from corpus_server.conversations.present import to_html
from corpus_server.errors import AskmeError
from corpus_server.trying import switching
from corpus_server.trying.trials import Trials
from corpus_server.web.console.frame import Console, console_route, redirect_to


class ModelConsole(Console):
    trials: Trials
    settings_file: Path | None
    provider: Provider


def _html(reply: Answer | ClarifyingQuestion) -> Markup:
    citations = reply.citations if isinstance(reply, Answer) else ()
    return Markup(to_html(reply.content, citations))


def _price(console: ModelConsole, name: str) -> float | None:
    """Return a price from the query, such as "$2,50", or None if it is missing or is no price."""
    with suppress(ValueError):
        price = float(console.query(name).replace(",", ".").lstrip("$€£"))
        return price if math.isfinite(price) and price >= 0 else None
    return None


def _page(console: ModelConsole, problem: str = "") -> Response[Any]:
    """Show the form for a model, and the last trial with what a day can cost."""
    trial = console.trials.latest.get(console.owner.id)
    price_read = _price(console, "read")
    price_written = _price(console, "written")
    cost = None
    if trial and price_read is not None and price_written is not None:
        cost = trial.cost_of_a_day(price_read, price_written)
    trial_id = trial.id if trial else ""
    shown = None if problem else trial
    return console.form_page(
        "model",
        problem,
        obstacle=switching.obstacle(console.settings_file),
        trial=shown,
        trial_id=trial_id,
        html=_html,
        prices={"read": [console.query("read")], "written": [console.query("written")]},
        cost=cost,
    )


@console_route("GET", "/model")
def model(console: ModelConsole) -> Response[Any]:
    return _page(console)


@console_route("POST", "/model")
def try_one(console: ModelConsole) -> Response[Any]:
    """Try a model out. Its key stays in memory until the owner switches, and is in no page."""
    typed = map(console.field, ("service", "model", "base_url", "api_key"))
    if not console.trials.under_way.acquire(blocking=False):
        return _page(console, "A model is still being tried. Open this page again in a minute.")
    try:
        trial = console.wait(console.trials.try_out(switching.candidate(console.settings, *typed)))
    except AskmeError as error:
        return _page(console, f"That did not work, and nothing was changed: {str(error).rstrip('.')}.")
    finally:
        console.trials.under_way.release()
    console.trials.latest[console.owner.id] = trial
    return redirect_to("/admin/model#trial")


@console_route("POST", "/model/switch")
def switch(console: ModelConsole) -> Response[Any]:
    """Switch the running site to the model that was just tried, or to none."""
    trial = console.trials.latest.get(console.owner.id)
    if console.field("trial") == "none":
        chosen = switching.without_a_model(console.settings)
    elif trial and trial.id == console.field("trial"):
        chosen = trial.settings
    else:  # a second click, or the page of an earlier trial
        return redirect_to("/admin/model")
    try:
        switching.switch(console.library, console.provider, console.settings_file, chosen)
    except AskmeError as error:
        return _page(console, str(error))
    console.trials.latest.pop(console.owner.id, None)
    console.record(f"switched the provider to {chosen.provider}")
    return redirect_to("/admin/model")


ROUTES = [model, try_one, switch]
