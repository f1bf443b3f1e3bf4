"""Connected actions: listing them, and the test that enables one."""

import click

from corpus_server.access.tokens import new_id
from corpus_server.cli.common import open_state, say, say_table, with_settings
from corpus_server.configuration import SECRETS_FILE, secrets_in
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings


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
        return say_table(rows)
    return say("askme.toml connects no action.")


@action.command()
@click.argument("chosen", metavar="NAME")
@click.option("--field", "fields", multiple=True, metavar="KEY=VALUE", help="A field's value. May be repeated.")
@with_settings
def test(settings: Settings, chosen: str, fields: tuple[str, ...]) -> None:
    """Call an action once, for real. If that works, it is offered as it is now written."""
    from corpus_server.actions.connected.calling import call
    from corpus_server.actions.fields import checked_values
    from corpus_server.actions.registry import Registry
    from corpus_server.state import server_lacks

    connection = settings.actions.get(chosen)
    if not connection:
        raise AskmeError(f"askme.toml has no [actions.{chosen}]. It has: {', '.join(settings.actions) or 'none'}.")
    values = checked_values(connection, dict(field.partition("=")[::2] for field in fields))
    with open_state(settings) as state:
        registry = Registry(settings, state)
        outcome = call(connection, values, new_id(), registry.secret_of(registry.get(chosen)))
        if outcome.problem:
            may_have_acted = outcome.state in ("sent", "unknown") and not outcome.refusal
            effect = " The service may have acted on it all the same." if may_have_acted else ""
            standing = "" if registry.obstacle(registry.get(chosen)) else " It passed before, and is still offered."
            raise AskmeError(f"The test of {chosen} failed: {outcome.problem}.{effect}{standing}")
        registry.enable(registry.get(chosen))
        SignIns(state).record(COMMAND_LINE, f"tested and enabled the action {chosen}")
    variable = connection.secret_env
    folder = click.get_current_context().params["site"]
    standing = "and is now offered."
    if variable and variable not in secrets_in(folder) and server_lacks(settings, variable):
        standing = f"but the running site lacks {variable}. It is offered once that is in {SECRETS_FILE}."
    if connection.show:
        standing += " A visitor would be shown:"
    say(f"{chosen} works, {standing}")
    say_table([(key, outcome.shown.get(key, "(the reply has no text here)")) for key in connection.show], "  ")
