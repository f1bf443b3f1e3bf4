"""Upgrades a clone that an older askme made, which may have files that were written but never pushed."""

import logging
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.access.holding.holds import Hold
from corpus_server.corpus.names import FOLDER_PAGE, NOTE_SUFFIX, stem
from corpus_server.repository.git import Git, files_folder, own_notes_folder, unpushed_folder
from corpus_server.repository.layout import Folders, remember_folders
from corpus_server.repository.trees import Tree, content_of
from corpus_server.settings import Settings
from corpus_server.toml_files import load_toml

log = logging.getLogger(__name__)
UNPUSHED = "an edit from before the upgrade, which was never pushed"
_CLASHED = re.compile(r"\(conflicted copy askme-\w+\)/")  # the folder of an edit that could not be merged
_HALF_WRITTEN = ":(exclude,glob)**/.askme-*/**"


class _OldFolders(Struct):
    notes: str = "."
    roles: str = ""
    looks_like_a_site: bool = False


def set_unpushed_aside(git: Git, settings: Settings, served: str) -> None:
    """Move each unpushed new note to the site's own folder, and keep a copy of every other change.

    An unpushed edit may have hidden something that the repository's version shows, so holds are written down for
    `holds_from_upgrade`. This runs once: only an old clone has `folders.json`, which is deleted at the end.
    """
    old_memory = git.folder / "folders.json"
    if not old_memory.exists():
        return
    old = msgspec.json.decode(old_memory.read_bytes(), type=_OldFolders)
    here, base = _trees(git, served)
    notes_prefix = _as_prefix(old.notes)
    places_to_hold = []
    for file, blob in here.files.items() - base.files.items():
        content = content_of(git, blob)
        original = _CLASHED.sub("", file)
        is_note = bool(NOTE_SUFFIX.search(file)) and file.startswith(notes_prefix)
        if is_note and file == original and file not in base.files:
            _write(own_notes_folder(settings) / file.removeprefix(notes_prefix), content)
            continue
        _write(unpushed_folder(settings) / file, content)
        if is_note:
            places_to_hold.append(_place_of(stem(original.removeprefix(notes_prefix))))
        elif old.roles and file.startswith(_as_prefix(old.roles)) and original in base.files:
            places_to_hold += _narrowings(content_of(git, base.files[original]), content)
    holds = [Hold(rule=UNPUSHED, place=place, source=UNPUSHED, former=place) for place in places_to_hold]
    _write(_holds_file(settings), msgspec.json.encode(holds))
    # Where there is a folder notes/, files may have been withheld in doubt, so the layout is looked at afresh.
    was_in_doubt = old.notes == "." and (files_folder(settings) / "notes").is_dir()
    notes = "" if was_in_doubt or old.looks_like_a_site else old.notes
    remember_folders(settings, Folders(notes, old.roles))
    (git.folder / "checkout").unlink(missing_ok=True)
    old_memory.unlink()
    if here.files.items() - base.files.items():
        places = own_notes_folder(settings), unpushed_folder(settings)
        log.warning("Notes that were never pushed are now in %s, and such edits in %s.", *places)


def holds_from_upgrade(settings: Settings) -> list[Hold]:
    """Return a hold for all that an unpushed edit may have hidden, and that the repository would show."""
    file = _holds_file(settings)
    if not file.exists():
        return []
    return msgspec.json.decode(file.read_bytes(), type=list[Hold])


def forget_holds_from_upgrade(settings: Settings) -> None:
    _holds_file(settings).unlink(missing_ok=True)


def _holds_file(settings: Settings) -> Path:
    return files_folder(settings).with_name("holds.json")


def _trees(git: Git, served: str) -> tuple[Tree, Tree]:
    """Return the tree of the files on disk, and that of the commit which they were edited from.

    If the older askme was killed during a checkout, the file `checkout` names both.
    """
    under_way = git.folder / "checkout"
    if under_way.exists():
        here, _, served = under_way.read_text(encoding="utf-8").split(" ")
        return Tree(git, here), Tree(git, served)
    git.run("add", "--all", "--force", "--", ".", _HALF_WRITTEN)
    return Tree(git, git.text("write-tree")), Tree(git, served)


def _as_prefix(folder: str) -> str:
    if Path(folder) == Path():
        return ""
    return f"{Path(folder).as_posix()}/"


def _place_of(path: str) -> str:
    """Return what an edit of a note may have hidden: for a folder's page, the whole folder."""
    folder, _, name = path.rpartition("/")
    return folder if folder and FOLDER_PAGE.fullmatch(name) else path


def _narrowings(pushed: bytes, edited: bytes) -> list[str]:
    """Return the globs that an edit of a role took out of `allow`, or put into `deny`. If unreadable, `**`."""
    with suppress(ValueError, TypeError):
        before, after = (load_toml(content.decode("utf-8-sig")) for content in (pushed, edited))
        withdrawn = [glob for glob in before.get("allow", ()) if glob not in after.get("allow", ())]
        return withdrawn + [glob for glob in after.get("deny", ()) if glob not in before.get("deny", ())]
    return ["**"]


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
