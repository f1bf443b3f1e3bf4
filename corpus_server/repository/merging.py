"""The files to serve: the repository's, with what was written here lying over them."""

import os
from contextlib import suppress

from corpus_server.corpus.conflict_copies import copy_name, original_of
from corpus_server.corpus.names import NOTE_SUFFIX
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.repository.git import AUTHOR, Git
from corpus_server.repository.trees import Files, Tree, content_of, merged
from corpus_server.toml_files import load_toml

_RENAMES = ("--find-renames", "--diff-filter=R")
_COPIES = ("--find-copies", "--find-copies-harder", "--diff-filter=C")


def wanted_files(git: Git, here: Tree, base: Tree, theirs: Tree) -> Files:
    """`here` and `theirs` have both come from `base`."""
    has_moved_on = base.name not in ("", theirs.name)
    wanted, written = dict(theirs.files), sorted(here.files.items() - base.files.items())
    dropped = _dropped(git, base, theirs) if has_moved_on else []
    renamed, copied = {}, []
    if has_moved_on and (written or dropped):
        renamed, copied = dict(_pairs(git, base, theirs, _RENAMES)), _pairs(git, base, theirs, _COPIES)
    for path, blob in [*dropped, *written]:
        # A rename is only git's guess, so nothing is merged through one. The copy follows it, and hides what it hid.
        original = original_of(path) or path
        if NOTE_SUFFIX.search(original):  # a move in two steps, or one whose old name is used again, is a copy to git
            wanted |= {copy_name(new, blob): blob for old, new in copied if old == original}
        if original in renamed:
            wanted[copy_name(renamed[original], blob)] = blob
        else:
            _lay_over(git, wanted, path, blob, base.files.get(path))
    # The console deletes nothing but imported drafts. If more is missing, it was lost, and is put back.
    missing = {path: blob for path, blob in base.files.items() if path not in here.files}
    if all(_is_imported_draft(git, blob) for blob in missing.values()):
        return {path: blob for path, blob in wanted.items() if missing.get(path) != blob}
    return wanted


def _lay_over(git: Git, wanted: Files, path: str, ours: str, base: str | None) -> None:
    theirs = wanted.get(path)
    if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in wanted):
        wanted[copy_name(path.rpartition("/")[2], ours)] = ours  # a file and a folder have the same name
    elif theirs in (base, ours):
        wanted[path] = ours
    elif base and theirs and (both := merged(git, ours, base, theirs)) and _is_well_formed(git, path, both):
        wanted[path] = both
    else:
        wanted[copy_name(path, ours)] = ours


def _is_well_formed(git: Git, path: str, blob: str) -> bool:
    """Each side may have added the same key, in another place."""
    try:
        return not path.lower().endswith(".toml") or load_toml(content_of(git, blob).decode("utf-8-sig")) is not None
    except ValueError:
        return False


def _pairs(git: Git, base: Tree, theirs: Tree, kind: tuple[str, ...]) -> list[tuple[str, str]]:
    listing = git.run("diff-tree", "-r", "-z", *kind, "--name-status", base.name, theirs.name)
    fields = os.fsdecode(listing).split("\0")  # for each, a score and two paths
    return list(zip(fields[1::3], fields[2::3], strict=True))


def _dropped(git: Git, base: Tree, theirs: Tree) -> list[tuple[str, str]]:
    """Copies of what the console had pushed, and a forced push has taken away."""
    commits = (f"--author={AUTHOR}", f"{theirs.name}..{base.name}")
    paths = os.fsdecode(git.run("log", "-z", "--format=", "--name-only", *commits)).split("\0")
    lost = ((path, base.files[path]) for path in paths if path in base.files)
    return [(copy_name(path, blob), blob) for path, blob in lost if theirs.files.get(path) != blob]


def _is_imported_draft(git: Git, blob: str) -> bool:
    with suppress(UnreadableError):
        meta = front_matter.split(decode(content_of(git, blob)))[0]
        return bool(meta.imported) and meta.hidden_by == "draft"
    return False
