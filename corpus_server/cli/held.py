"""`askme held`: decides on notes that are kept hidden because a move would show them.

An example is a note that was moved out of a denied folder.
"""

import click

from corpus_server.access.invites import Invites
from corpus_server.cli.common import open_library, open_state, say, with_settings
from corpus_server.console.auditing.held import Decision, decide
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.settings import Settings

place_argument = click.argument("place")


@click.group()
def held() -> None:
    """Decide on what is held back after a move. `askme check` lists it."""


@held.command()
@place_argument
@with_settings
def keep(settings: Settings, place: str) -> None:
    """Keep PLACE, the path of a note or folder, hidden from those who could not read it before the move."""
    _decide(settings, place, "kept")
    say(f"{place} stays hidden.")


@held.command()
@place_argument
@with_settings
def release(settings: Settings, place: str) -> None:
    """Let the roles decide who reads PLACE, the path of a note or folder, where it is now."""
    _decide(settings, place, "released")
    say(f"Released {place}.")


def _decide(settings: Settings, place: str, decision: Decision) -> None:
    """Store the decision, and add it to the console's audit log."""
    with open_state(settings) as state, open_library(settings) as library:
        if decide(library, Invites(state).all(), place, decision):
            SignIns(state).record(COMMAND_LINE, f"{decision} {place}, which was held back")
