"""What the console wrote, kept beside a file that the repository has changed too."""

import re

from corpus_server.corpus.names import NOTE_SUFFIX, stem

_COPY = re.compile(r"(?s)(.*) \(conflicted copy askme-\w+\)([^/]*)")


def copy_name(file: str, blob: str) -> str:
    """A role file's copy has no ending, or it would be read as a role."""
    name = stem(file) if NOTE_SUFFIX.search(file) else file
    return f"{name} (conflicted copy askme-{blob[:7]}){file.removeprefix(name)}"


def original_of(file: str) -> str | None:
    return "".join(found.groups()) if (found := _COPY.fullmatch(file)) else None
