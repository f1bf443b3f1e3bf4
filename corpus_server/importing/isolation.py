"""Hands a file to the confined process."""

import subprocess
from pathlib import PurePath

import msgspec

from corpus_server.errors import AskmeError
from corpus_server.importing.document import MAX_FILE_BYTES, MAX_SECONDS, Contents
from corpus_server.tools.sandbox import command

_KINDS = {".pdf": "PDF", ".docx": "Word", ".doc": "Word", ".html": "HTML", ".htm": "HTML", ".xhtml": "HTML"}
_KINDS |= dict.fromkeys((".xml", ".rss", ".atom", ""), "a feed")  # a browser saves /feed with no ending
_KINDS |= dict.fromkeys((".json", ".yaml", ".yml", ".toml", ".bib", ".md"), "data") | {".zip": "an export"}
ENDINGS = tuple(filter(None, _KINDS))


def read_file(name: str, content: bytes, *, must_be_confined: bool = False) -> Contents:
    """Return what a confined process reads from a file. Raise `AskmeError`, with the cause, if the file is refused."""
    try:
        contents = _read(name, content, must_be_confined)
    except subprocess.TimeoutExpired:
        contents = Contents(refusal=f"reading it passes the limit of {MAX_SECONDS} seconds")
    except (subprocess.CalledProcessError, msgspec.DecodeError):
        contents = Contents(refusal="it is damaged, or too large to read")
    if contents.refusal:
        raise AskmeError(f"{name} was not imported: {contents.refusal}.")
    return contents


def _read(name: str, content: bytes, must_be_confined: bool) -> Contents:
    kind = _KINDS.get(PurePath(name).suffix.lower())
    if not kind:
        return Contents(refusal="askme reads PDF, Word (.docx), HTML, feeds, and CVs as data. Save it as one of those")
    if not content.strip():
        return Contents(refusal="it is empty")
    if len(content) > MAX_FILE_BYTES:
        return Contents(refusal=f"it passes the limit of {MAX_FILE_BYTES // 1_000_000} MB")
    worker = command(
        "-m", "corpus_server.importing.worker", kind, str(must_be_confined), PurePath(name).name.replace("\0", "")
    )
    done = subprocess.run(worker, input=content, capture_output=True, timeout=MAX_SECONDS, check=True)
    return msgspec.json.decode(done.stdout, type=Contents)
