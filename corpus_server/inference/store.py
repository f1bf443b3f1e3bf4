"""The models folder. A model in it is whole and checked, or it is fetched again."""

import asyncio
import hashlib
import logging
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import AsyncFileLock

from corpus_server.bundled import installed
from corpus_server.errors import AskmeError
from corpus_server.inference.catalogue import ADAPTERS, PublishedModel

log = logging.getLogger(__name__)
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
CHECKSUM = "sha256"
NEVER_OVERFLOWS = "never-overflows"  # an empty file that says so of the weights
SEEN = "seen"  # the sizes and times of the files when they were last hashed
FORMAT = 5  # raise it when `graph.py` changes what it writes
REPORT_SECONDS = 5
STALLED_SECONDS = 300
MAX_CAUSE_CHARACTERS = 200


def sha256_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


class ModelStore:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().absolute() if folder else installed("models")

    def place_of(self, source: PublishedModel) -> Path:
        """Return a model's folder, whose name changes with the source, its adapter and FORMAT."""
        adapter = (ADAPTERS / source.adapter).read_bytes() if source.adapter else b""
        version = hashlib.sha256(msgspec.json.encode([source, FORMAT]) + adapter).hexdigest()[:8]
        return self.folder / f"{Path(source.name).name}-{version}"

    def has(self, source: PublishedModel) -> bool:
        """Return whether it is there and whole. It is hashed again only if one of its files has been touched."""
        place = self.place_of(source)
        with suppress(OSError):
            if (place / SEEN).read_bytes() == _stamps(place):
                return True
        try:
            stamps = _stamps(place)
            is_whole = (place / CHECKSUM).read_bytes() == _checksum(place)
        except OSError:
            return False
        if is_whole:
            with suppress(OSError):  # the folder may be read-only
                (place / SEEN).write_bytes(stamps)
        return is_whole

    def lacking(self, sources: Iterable[PublishedModel]) -> list[str]:
        return [source.name for source in sources if not self.has(source)]

    async def get(self, source: PublishedModel) -> Path:
        """Return a model's folder, after fetching it if need be. Only one process fetches it at a time."""
        place = self.place_of(source)
        if await asyncio.to_thread(self.has, source):
            return place
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            async with AsyncFileLock(f"{place}.lock"):
                if not await asyncio.to_thread(self.has, source):  # another process may just have fetched it
                    await _fetch(source, place)
        except OSError as error:
            raise AskmeError(f"{self.folder} cannot be written: {error.strerror}. Set models_dir") from error
        return place


def _stamps(place: Path) -> bytes:
    statuses = {file.name: file.stat() for file in sorted(place.iterdir()) if file.name != SEEN}
    return repr([(name, status.st_size, status.st_ctime_ns) for name, status in statuses.items()]).encode()


def _checksum(place: Path) -> bytes:
    files = sorted(file for file in place.iterdir() if file.name not in (CHECKSUM, SEEN))
    return "".join(f"{sha256_of(file)}  {file.name}\n" for file in files).encode()


async def _fetch(source: PublishedModel, place: Path) -> None:
    state = "damaged, and is fetched again" if place.exists() else "being fetched"
    log.info("The model %s is %s", source.name, state)
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    try:
        await _run_build(source, place)
        (place / CHECKSUM).write_bytes(await asyncio.to_thread(_checksum, place))  # last: it says that all is there
    except BaseException:
        shutil.rmtree(place, ignore_errors=True)
        raise


async def _run_build(source: PublishedModel, place: Path) -> None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "corpus_server.inference.build", msgspec.json.encode(source).decode(), place),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    finished = asyncio.ensure_future(process.communicate())
    try:
        await _report_until(finished, source, place)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        output, _ = await finished
    if process.returncode:
        cause = output.decode(errors="replace").strip()[:MAX_CAUSE_CHARACTERS] or "its build was stopped"
        raise AskmeError(f"{source.name} could not be fetched: {cause.rstrip('.')}")


async def _report_until(finished: asyncio.Future[tuple[bytes, bytes]], source: PublishedModel, place: Path) -> None:
    """Log how a model's folder grows until its build has finished. Raise AskmeError if it stays the same too long."""
    size = 0
    idle_seconds = 0
    while True:
        done, _ = await asyncio.wait([finished], timeout=REPORT_SECONDS)
        if done:
            return
        before = size
        with suppress(OSError):  # a file may be renamed meanwhile
            size = sum(file.stat().st_size for file in place.rglob("*"))
        idle_seconds = idle_seconds + REPORT_SECONDS if size == before else 0
        if idle_seconds > STALLED_SECONDS:
            raise AskmeError(f"{source.name} could not be fetched: nothing came for {STALLED_SECONDS} seconds")
        if not idle_seconds:
            log.info("Fetched %d MB of %s", size // 10**6, source.name)
