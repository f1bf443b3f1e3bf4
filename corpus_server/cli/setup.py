"""`askme setup`: optional programs, installed for this user."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import click

from corpus_server.bundled import installed
from corpus_server.cli.common import say
from corpus_server.errors import AskmeError

MEILISEARCH = "meilisearch=1.5.1"


@click.command()
@click.argument("what", type=click.Choice(["meilisearch", "diagrams"]))
@click.option("--notes", hidden=True, expose_value=False)
@click.option("--roles", hidden=True, expose_value=False)
@click.option("--data", hidden=True, expose_value=False)
def setup(what: str) -> None:
    """Install Meilisearch, or the packages that draw Mermaid and TikZ diagrams."""
    folder = installed(what)
    (_meilisearch if what == "meilisearch" else _diagrams)(folder)
    say(f"Installed in {folder}. `askme serve` uses it from its next start.")


def _meilisearch(folder: Path) -> None:
    if (folder / "bin/meilisearch").exists():
        return None
    if manager := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        return _run(
            manager,
            "create",
            "-y",
            "-q",
            "-p",
            str(folder),
            "--override-channels",
            "-c",
            "conda-forge",
            MEILISEARCH,
        )
    try:
        import rattler
    except ImportError:
        raise AskmeError(
            "Fetching Meilisearch needs micromamba, conda or the extra askme[meilisearch]. "
            "A `meilisearch` on your PATH serves as well."
        ) from None

    async def fetch() -> None:
        found = await rattler.solve(["conda-forge"], [MEILISEARCH], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(found, folder, show_progress=False)

    try:
        return asyncio.run(fetch())
    except Exception as error:
        raise AskmeError(f"Meilisearch could not be fetched from conda-forge: {error}") from error


def _diagrams(folder: Path) -> None:
    from corpus_server.web.diagrams import PACKAGES

    if not (npm := shutil.which("npm")):
        raise AskmeError("Diagrams need Node.js and npm, and there is no npm on your PATH.")
    folder.mkdir(parents=True, exist_ok=True)
    _run(
        npm,
        "install",
        "--prefix",
        str(folder),
        "--save-exact",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
        *PACKAGES,
    )


def _run(*command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise AskmeError(f"{Path(command[0]).name} failed. Its output above says why.")
