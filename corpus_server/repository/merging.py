"""The files to serve: the repository's, with what was written here lying over them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from corpus_server.corpus.conflict_copies import copy_name, original_of
from corpus_server.corpus.names import FOLDER_PAGE, NOTE_SUFFIX, stem
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.corpus.versions import lays_open, merge_may_reveal
from corpus_server.repository.git import AUTHOR, Git
from corpus_server.repository.trees import Files, Tree, content_of, merged
from corpus_server.toml_files import load_toml


def wanted_files(git: Git, here: Tree, base: Tree, theirs: Tree) -> Files:
    """`here` and `theirs` have both come from `base`."""
    has_moved_on = base.name not in ("", theirs.name)
    wanted, written = dict(theirs.files), sorted(here.files.items() - base.files.items())
    dropped = _dropped(git, base, theirs) if has_moved_on else []
    renamed, arrived = {}, {}
    if has_moved_on and (written or dropped):
        renamed, changed = _renames(git, base, theirs), theirs.files.items() - base.files.items()
        arrived = {path: content_of(git, blob) for path, blob in changed if NOTE_SUFFIX.search(path)}
    for path, blob in [*dropped, *written]:
        # A rename is only git's guess, so nothing is merged through one. The copy follows it, and hides what it hid.
        original = original_of(path) or path
        may_have_moved = NOTE_SUFFIX.search(original) and (path in base.files or path != original)
        if arrived and may_have_moved:
            wanted |= {copy_name(new, blob): blob for new in _moved_to(git, blob, arrived, base) if new != original}
        if original in renamed:
            wanted[copy_name(renamed[original], blob)] = blob
        if original not in renamed or (_is_folder_page(original) and not _is_folder_page(renamed[original])):
            _lay_over(git, wanted, path, blob, base.files.get(path))
    # The console deletes nothing but imported drafts. If more is missing, it was lost, and is put back.
    missing = {path: blob for path, blob in base.files.items() if path not in here.files}
    if all(_is_imported_draft(git, blob) for blob in missing.values()):
        return {path: blob for path, blob in wanted.items() if missing.get(path) != blob}
    return wanted


def _moved_to(git: Git, blob: str, arrived: Mapping[str, bytes], base: Tree) -> Iterator[str]:
    """Git sees no rename in two steps, or with much new text. This asks where its hidden lines have come to show."""
    own = content_of(git, blob)
    for path in (path for path in arrived if lays_open(arrived[path], own)):
        if path not in base.files or not lays_open(content_of(git, base.files[path]), own):
            yield path


def _lay_over(git: Git, wanted: Files, path: str, ours: str, base: str | None) -> None:
    theirs = wanted.get(path)
    if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in wanted):
        wanted[copy_name(path.rpartition("/")[2], ours)] = ours  # a file and a folder have the same name
    elif theirs in (base, ours):
        wanted[path] = ours
    elif base and theirs and (both := _safely_merged(git, path, ours, base, theirs)):
        wanted[path] = both
    else:
        wanted[copy_name(path, ours)] = ours


def _safely_merged(git: Git, path: str, ours: str, base: str, theirs: str) -> str | None:
    if not (both := merged(git, ours, base, theirs)):
        return None
    if NOTE_SUFFIX.search(path):
        return None if merge_may_reveal(*(content_of(git, blob) for blob in (base, ours, theirs, both))) else both
    try:
        if path.lower().endswith(".toml"):  # each side may have added the same key, in another place
            load_toml(content_of(git, both).decode("utf-8-sig"))
    except ValueError:
        return None
    return both


def _is_folder_page(path: str) -> bool:
    return bool(FOLDER_PAGE.fullmatch(stem(path).rpartition("/")[2]))


def _renames(git: Git, base: Tree, theirs: Tree) -> dict[str, str]:
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    fields = os.fsdecode(git.run("diff-tree", *options, base.name, theirs.name)).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))  # each has a score and two paths


def _dropped(git: Git, base: Tree, theirs: Tree) -> list[tuple[str, str]]:
    """Copies of what the console had pushed, and a forced push has taken away."""
    pushed: Files = {}
    for commit in git.text("rev-list", "--reverse", f"--author={AUTHOR}", f"{theirs.name}..{base.name}").split():
        files = Tree(git, commit).files
        paths = os.fsdecode(git.run("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", commit))
        pushed |= {path: base.files.get(path, files[path]) for path in paths.split("\0") if path in files}
    moved = {path for path in pushed.keys() - theirs.files.keys() if pushed[path] in theirs.files.values()}
    lost = (path for path in pushed if path not in moved and theirs.files.get(path) != pushed[path])
    return [(copy_name(path, pushed[path]), pushed[path]) for path in lost]


def _is_imported_draft(git: Git, blob: str) -> bool:
    with suppress(UnreadableError):
        meta = front_matter.split(decode(content_of(git, blob)))[0]
        return bool(meta.imported) and meta.hidden_by == "draft"
    return False
