"""`askme action`: the owner's own actions, each of which calls a service.

An action is offered to visitors only after it has passed its test.
"""

from typing import TYPE_CHECKING

import click

from corpus_server.access.tokens import new_id
from corpus_server.cli.common import open_state, say, say_table, with_settings
from corpus_server.configuration import SECRETS_FILE, pairs_in, secrets_in
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.actions.connected.calling import CallResult


@click.group()
def action() -> None:
    """List and test the actions that askme.toml connects."""


@action.command("list")
@with_settings
def list_actions(settings: Settings) -> None:
    """List your own actions, and whether each is offered."""
    from corpus_server.actions.registry import Registry

    with open_state(settings) as state:
        registry = Registry(settings, state)
        rows = [(name, registry.obstacle(registry.get(name)) or "Offered.") for name in settings.actions]
    if rows:
        say_table(rows)
    else:
        say("askme.toml connects no action.")


@action.command()
@click.argument("action_name", metavar="NAME")
@click.option("--field", "fields", multiple=True, metavar="KEY=VALUE", help="A field's value. May be repeated.")
@with_settings
def test(settings: Settings, action_name: str, fields: tuple[str, ...]) -> None:
    """Call an action once, for real. If that works, visitors are offered it until you edit it."""
    from corpus_server.actions.connected.calling import call
    from corpus_server.actions.fields import checked_values
    from corpus_server.actions.registry import Registry

    connection = settings.actions.get(action_name)
    if not connection:
        raise AskmeError(f"askme.toml has no [actions.{action_name}]. It has: {', '.join(settings.actions) or 'none'}.")
    values = checked_values(connection, pairs_in(fields))
    with open_state(settings) as database:
        registry = Registry(settings, database)
        tested = registry.get(action_name)
        idempotency_key = new_id()
        outcome = call(connection, values, idempotency_key, registry.secret_of(tested))
        if outcome.problem:
            raise AskmeError(_failure(action_name, outcome, is_offered=not registry.obstacle(tested)))
        registry.enable(tested)
        SignIns(database).record(COMMAND_LINE, f"tested and enabled the action {action_name}")  # in the log of changes
    variable = connection.secret_env
    if variable and _is_unknown_to_the_server(variable, settings):
        success = (
            f"{action_name} works, but the running site lacks {variable}. It is offered once that is in {SECRETS_FILE}."
        )
    else:
        success = f"{action_name} works, and is now offered."
    if connection.show:
        success += " A visitor would be shown:"
    say(success)
    say_table([(key, outcome.shown.get(key, "(the reply has no text here)")) for key in connection.show], "  ")


def _failure(name: str, outcome: "CallResult", *, is_offered: bool) -> str:
    sentences = [f"The test of {name} failed: {outcome.problem}."]
    # A call that was sent can still have a problem, such as a reply that cannot be read.
    if outcome.state in ("sent", "unknown") and not outcome.refusal:
        sentences.append("The service may have acted on it all the same.")
    if is_offered:
        sentences.append("It passed before, and is still offered.")
    return " ".join(sentences)


def _is_unknown_to_the_server(variable: str, settings: Settings) -> bool:
    """Return whether a server is running that has this variable neither in its environment nor in `secrets.env`."""
    from corpus_server.state import server_lacks

    site_folder = click.get_current_context().params["site"]  # the flag that `with_settings` adds
    return variable not in secrets_in(site_folder) and server_lacks(settings, variable)
