"""The confined process. A file's bytes come in on standard input, and its contents go out as JSON."""

import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from corpus_server.importing.document import MAX_MEMORY_BYTES, MAX_SECONDS, Contents, RefusedFileError
from retrieval_mcp.confine import NONE, confine


def _reader(kind: str, name: str) -> Callable[[bytes], Contents]:
    """Import and return the function that reads a kind of file. This is done before the process is confined."""
    match kind:
        case "data":
            from corpus_server.importing import data_file

            return partial(data_file.read, name=name)
        case "an export":
            from corpus_server.importing.archive import read
        case "PDF":
            from corpus_server.importing.pdf import read
        case "Word":
            from corpus_server.importing.word import read
        case "HTML":
            from corpus_server.importing.webpage import read
        case _:
            from corpus_server.importing.feed import read
    return read


def _contents(kind: str, name: str, *, must_be_confined: bool) -> Contents:
    read = _reader(kind, name)
    for limit, value in ((resource.RLIMIT_AS, MAX_MEMORY_BYTES), (resource.RLIMIT_CPU, MAX_SECONDS)):
        with suppress(ValueError):  # macOS has no limit on memory
            resource.setrlimit(limit, (value, value))
    if confine() == NONE and must_be_confined:
        return Contents(refusal="its reader cannot be confined here, and `require_sandbox` is set")
    try:
        return read(sys.stdin.buffer.read())
    except RefusedFileError as error:
        return Contents(refusal=str(error))
    except MemoryError:
        return Contents(refusal=f"reading it passes the limit of {MAX_MEMORY_BYTES / 1e9} GB of memory")
    except RecursionError:
        return Contents(refusal="its parts nest too deeply")
    except Exception as error:  # the libraries share no base class
        return Contents(refusal=f"it is damaged, and cannot be read as {kind} ({type(error).__name__})")


if __name__ == "__main__":
    file_kind, confinement_required, file_name = sys.argv[1:4]
    contents = _contents(file_kind, file_name, must_be_confined=confinement_required == "True")
    sys.stdout.buffer.write(msgspec.json.encode(contents))
