"""The owner's commands: signing in, tokens, gaps, the inbox, and MCP over stdio."""

import click

from corpus_server.cli.common import (
    json_flag,
    moment,
    open_library,
    open_state,
    run,
    say,
    say_json,
    say_table,
    served_url,
    with_settings,
)
from corpus_server.console.sign_ins import COMMAND_LINE, LINK_TERMS, SignIns
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings

SHOWN_CHARACTERS = 200  # of a gap's question


@click.command()
@with_settings
def login(settings: Settings) -> None:
    """Print a one-time link that signs you in to the console."""
    with open_state(settings) as state:
        say(SignIns(state).link(served_url(settings)))
    click.echo(f"{LINK_TERMS}.", err=True)


@click.group()
def token() -> None:
    """Owner tokens, with which your own assistant sees every note."""


@token.command()
@click.option("--label", default="", help="What it is for.")
@with_settings
def create(settings: Settings, label: str) -> None:
    """Print a new token. It lasts a year."""
    with open_state(settings) as state:
        token_id, secret = SignIns(state).issue("token", label)
        SignIns(state).record(COMMAND_LINE, f"made the token {token_id}")
    say(secret)


@token.command("list")
@with_settings
def list_tokens(settings: Settings) -> None:
    """List the tokens and sign-ins."""
    with open_state(settings) as state:
        rows = [
            (credential.id, credential.kind, credential.label, moment(credential.expires))
            for credential in SignIns(state).active()
        ]
    say_table([("id", "kind", "label", "expires"), *rows])


@token.command()
@click.argument("credential_id", metavar="ID")
@with_settings
def revoke(settings: Settings, credential_id: str) -> None:
    """End a token or a sign-in."""
    with open_state(settings) as state:
        if not SignIns(state).revoke(credential_id):
            raise AskmeError(f"There is no token or sign-in with the id {credential_id!r}.")
        SignIns(state).record(COMMAND_LINE, f"revoked the sign-in or token {credential_id}")
    say(f"Revoked {credential_id}.")


@click.command()
@json_flag
@with_settings
def gaps(settings: Settings, as_json: bool) -> None:
    """List the questions that the notes could not answer."""
    from corpus_server.console.gaps import counts, open_gaps
    from corpus_server.conversations.review import Review
    from corpus_server.search.finder import Finder

    with open_state(settings) as state, open_library(settings) as library:
        found = counts(open_gaps(Review(state), library, Finder(library, None, None)))
    if as_json:
        say_json(found)
        return
    if found:
        say_table([(gap.count, gap.question[:SHOWN_CHARACTERS]) for gap in found])
        return
    say("There are no gaps.")


@click.command()
@json_flag
@with_settings
def inbox(settings: Settings, as_json: bool) -> None:
    """List visitors' messages and requests."""
    from corpus_server.actions.inbox import Inbox

    with open_state(settings) as state:
        items = Inbox(state).all()
    if as_json:
        shown = ("id", "email", "message", "state", "action", "name", "role", "created", "starts", "summary", "fields")
        say_json([{name: getattr(item, name) for name in shown} for item in items])
        return
    for item in items:
        call = f" for {moment(item.starts)}" if item.starts else ""
        say(f"{moment(item.created)}  {item.action}{call}, {item.state}  {item.name} <{item.email}>")
        lines = [*item.message.splitlines(), *(f"{name}: {value}" for name, value in item.fields.items())]
        say("".join(f"    {line}\n" for line in lines))
    if not items:
        say("The inbox is empty.")


@click.command()
@with_settings
def mcp(settings: Settings) -> None:
    """Serve your own assistant over stdio. It sees every note, lists gaps, adds drafts and prepares answers."""
    from mcp.server.stdio import stdio_server
    from msgspec.structs import replace

    from corpus_server.site import open_site

    async def serve() -> None:
        async with (
            open_site(
                replace(settings, provider="quote", visitor_providers={}), watch=True, beside_server=True
            ) as site,
            stdio_server() as (incoming, outgoing),
        ):
            server = site.assistant.server(lambda _: "askme mcp", lambda _: served_url(settings))
            await server.run(incoming, outgoing, server.create_initialization_options())

    run(serve())
