"""`askme init`: a new site."""

import os
import shutil
from pathlib import Path

import click

from corpus_server.bundled import ROOT
from corpus_server.cli import importing, prepare
from corpus_server.cli.common import open_library, say
from corpus_server.configuration import load_settings
from corpus_server.corpus.walk import tools_in
from corpus_server.database import to_json
from corpus_server.errors import AskmeError
from corpus_server.settings import SETTINGS_FILE, Settings

_ROLE = """\
# {about}
# `askme check --role {name}` shows what it opens, and why.
label = "{label}"

# Globs over note paths, such as "projects/**". A note with `{opener}` in its front matter needs none.
allow = []

# Hidden whatever else says otherwise, such as "journal/**".
deny = []

# Notes that are evidence for every question, such as "about".
pinned = []

# Questions to offer, and how a model should word its answers.
starters = []
persona = ""
"""
_ROLES = (
    {"name": "public", "label": "Visitor", "about": "Everyone without an invite.", "opener": "publish: true"},
    {
        "name": "recruiter",
        "label": "Recruiter",
        "about": "A role for invites.",
        "opener": "roles: [recruiter]",
    },
    {"name": "friend", "label": "Friend", "about": "A role for invites.", "opener": "roles: [friend]"},
)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path), required=False)
@click.option("--site", metavar="DIR", type=click.Path(path_type=Path), help="The same as DIR.")
@click.option(
    "--notes",
    metavar="VAULT",
    type=click.Path(path_type=Path),
    help="An existing vault, blog or graph, served where it lies.",
)
@click.option("--roles", metavar="DIR", type=click.Path(path_type=Path), help="Where to write the role files.")
@click.option("--data", metavar="DIR", type=click.Path(path_type=Path), help="Where to keep stored data.")
@click.option(
    "--from",
    "files",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A CV, a web page or a feed to import. It can be given several times.",
)
@click.option("--empty", is_flag=True, help="No notes yet: they are to be imported or written in the console.")
def init(
    folder: Path | None,
    site: Path | None,
    notes: Path | None,
    roles: Path | None,
    data: Path | None,
    files: tuple[Path, ...],
    empty: bool,
) -> None:
    """Make a site: the sample, or one for your own notes or CV with nothing public yet."""
    folder = folder or site
    if not folder:
        raise click.UsageError("Name the site's folder: askme init DIR")
    role_folder = roles or folder / "roles"
    _require_room(folder, notes, role_folder)
    found = [(file, importing.read(file, Settings())) for file in files]  # first, so that a bad file leaves no site
    folder.mkdir(parents=True, exist_ok=True)
    chosen = {"notes": notes, "roles": roles, "data": data}
    # Relative, so that they hold wherever the folders are moved or mounted together.
    relative = {name: os.path.relpath(path.resolve(), folder.resolve()) for name, path in chosen.items() if path}
    path_lines = "".join(f"{name} = {to_json(path)}\n" for name, path in relative.items())
    template = (ROOT / SETTINGS_FILE).read_text(encoding="utf-8")
    (folder / SETTINGS_FILE).write_text(path_lines + template, encoding="utf-8")
    if not (notes or files or empty):
        shutil.copytree(ROOT / "notes", folder / "notes", copy_function=shutil.copyfile)
        shutil.copytree(ROOT / "roles", role_folder, copy_function=shutil.copyfile)
        prepare.load(load_settings({}, {}, folder), ROOT / "prepared.jsonl")
        say("Made the sample site. Its owner is fictional, and a model prepared its answers.")
        say(f"Next, in {folder}, run `askme check` and `askme serve`.")
        return
    role_folder.mkdir(parents=True)
    for role in _ROLES:
        (role_folder / f"{role['name']}.toml").write_text(_ROLE.format(**role), encoding="utf-8")
    tools = tools_in(notes) if notes else ()
    if not notes:
        (folder / "notes").mkdir()
    elif tools:
        say(f"Found {', '.join(tools)}.")
    if found:
        with open_library(load_settings({}, {}, folder)) as library:
            for file, contents in found:
                importing.write(library, file, contents)
    say(f"Made a site in {folder}. Its roles, in {role_folder}, allow nothing yet.")
    say(f"Next, in {folder}, run `askme serve`, and open the link that it prints to choose who reads what.")


def _require_room(folder: Path, notes: Path | None, role_folder: Path) -> None:
    """Refuse a site whose vault is missing, that would lie inside its vault, or that would overwrite something."""
    if notes and not notes.is_dir():
        raise AskmeError(f"There is no notes folder at {notes}. For one file, such as a CV, use --from.")
    if notes and folder.resolve().is_relative_to(notes.resolve()):
        raise AskmeError(f"{folder} lies inside the vault, where askme writes nothing. Choose a folder beside it.")
    own_notes = [] if notes else [folder / "notes"]
    for taken in (folder / SETTINGS_FILE, role_folder, *own_notes):
        if taken.exists():
            raise AskmeError(f"{taken} already exists, and nothing is overwritten. Choose another folder.")
