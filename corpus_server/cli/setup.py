"""`askme setup`: optional programs, installed for this user."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import click

from corpus_server.bundled import installed
from corpus_server.cli import telemetry
from corpus_server.cli.common import run, say, site_flag
from corpus_server.configuration import load_secrets, read_settings
from corpus_server.errors import AskmeError
from corpus_server.inference.catalogue import entailer_for, wanted_by
from corpus_server.inference.store import ModelStore
from corpus_server.settings import Settings

MEILISEARCH = "meilisearch=1.5.1"


@click.command()
@click.argument("what", type=click.Choice(["models", "meilisearch", "diagrams"]))
@site_flag
@click.option("--notes", hidden=True, expose_value=False)
@click.option("--roles", hidden=True, expose_value=False)
@click.option("--data", hidden=True, expose_value=False)
def setup(what: str, site: Path) -> None:
    """Install the local models, Meilisearch, or the packages that draw Mermaid and TikZ diagrams."""
    folder = installed(what)
    if what == "models":
        load_secrets(site)
        folder = run(_models(read_settings(site)))
    elif what == "meilisearch":
        _meilisearch(folder)
    else:
        _diagrams(folder)
    say(f"Installed in {folder}. `askme serve` uses it from its next start.")


async def _models(settings: Settings) -> Path:
    if not settings.local_models:
        raise AskmeError("The setting local_models is false, so no model is fetched.")
    telemetry.start(settings)
    store = ModelStore(settings.models_dir)
    for source in dict.fromkeys([*wanted_by(settings), entailer_for(settings)]):  # a provider may be set later
        await store.get(source)
    return store.folder


def _meilisearch(folder: Path) -> None:
    """Install Meilisearch from conda-forge, unless it is there already."""
    if (folder / "bin/meilisearch").exists():
        return None
    manager = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if manager:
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
    """Install the packages that draw diagrams, with npm."""
    from corpus_server.web.diagrams import PACKAGES

    npm = shutil.which("npm")
    if not npm:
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
