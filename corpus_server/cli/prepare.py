"""`askme prepare`: answers that are prepared once, and need no model when a visitor asks."""

from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from corpus_server.cli.common import open_library, open_state, run, say, say_json, with_settings
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.corpus.text import counted
from corpus_server.errors import AskmeError
from corpus_server.prepared.store import PreparedStore
from corpus_server.settings import Settings


@click.command()
@click.option(
    "--role",
    "names",
    metavar="ROLE",
    multiple=True,
    help="Prepare the notes that this role can read, in place of the public ones. It can be given several times.",
)
@click.option("--yes", is_flag=True, help="Go on without asking, once the cost is shown.")
@click.option(
    "--from",
    "file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Load them from JSON lines, with no provider.",
)
@click.option("--export", "is_export", is_flag=True, help="Print them as JSON lines.")
@with_settings
def prepare(settings: Settings, names: tuple[str, ...], yes: bool, file: Path | None, is_export: bool) -> None:
    """Have a strong model note down, once, which questions your notes' sentences answer."""
    given = [option for option in (names, file, is_export) if option]
    if len(given) > 1:
        raise click.UsageError("Give only one of --role, --from and --export.")
    if file:
        load(settings, file)
    elif is_export:
        _export(settings)
    else:
        run(_ask_the_provider(settings, names or ("public",), is_agreed=yes))


def load(settings: Settings, file: Path) -> None:
    from corpus_server.preparing import files

    with open_state(settings) as state, open_library(settings) as library:
        loaded = files.load(library, PreparedStore(state), file)
        SignIns(state).record(COMMAND_LINE, f"loaded {counted(loaded.stored, 'prepared answer')}")
    for number, cause in loaded.skipped.items():
        say(f"Skipped line {number}: {cause}")
    say(f"Loaded {counted(loaded.stored, 'prepared answer')}.")


def _export(settings: Settings) -> None:
    from corpus_server.preparing import files

    with open_state(settings) as state, open_library(settings) as library:
        for line in files.export(library, PreparedStore(state)):
            say_json(line)


async def _ask_the_provider(settings: Settings, roles: Sequence[str], *, is_agreed: bool) -> None:
    """Say what preparing the remaining notes would cost, and do it once the owner agrees."""
    from corpus_server.preparing.pending import pending
    from corpus_server.preparing.preparer import PreparingRun, cost_of
    from corpus_server.site import open_site

    if settings.provider == "quote":
        raise AskmeError(
            "No provider is set. Set one, use --from, or let your own assistant do it through `askme mcp`."
        )
    async with open_site(replace(settings, local_models=False, search="sqlite")) as site:
        views = pending(site.library, site.prepared.store, roles)
        if not views:
            say("Every note is prepared already.")
            return
        say(f"The provider will be sent {counted(len(views), 'note')}: {cost_of(views, settings.daily_tokens)}.")
        if not is_agreed:
            click.confirm("Go on?", abort=True)
        progress = PreparingRun(roles)
        await site.preparer.run(progress, lambda: say(f"{progress.done} of {progress.total}", err=True))
        site.sign_ins.record(COMMAND_LINE, f"had {counted(progress.done, 'note')} prepared")
    say(f"Prepared {counted(progress.answers, 'answer')} from {counted(progress.done, 'note')}.")
    if progress.problem:
        raise AskmeError(f"{progress.problem} Run this again to go on.")
