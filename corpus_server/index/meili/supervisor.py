"""Keeps Meilisearch running and in step with the notes, and says when it can be searched."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from meilisearch.errors import MeilisearchApiError, MeilisearchError
from requests import RequestException

from corpus_server.corpus.vault import Vault
from corpus_server.errors import AskmeError
from corpus_server.index.meili.client import Meili, index_name
from corpus_server.index.meili.process import MeiliProcess, find_binary
from corpus_server.index.words import WordIndex
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
FAILURES = (MeilisearchError, RequestException, OSError, KeyError, ValueError)
CHECK_SECONDS = 1
CHECK_SECONDS_WHEN_DOWN = 5
START_SECONDS = 15
HUNG_CHECKS = 5  # after so many failed checks in a row, the site's own Meilisearch is restarted
HOW_TO_GET = "Run `askme setup meilisearch`, or set ASKME_MEILI_URL."
_NAME_FILE = "meilisearch.name"


def own_index(data: Path) -> str:
    """Return the name of this site's index. It is kept in the data folder, so that a new container finds it again."""
    file = data / _NAME_FILE
    if not (file.exists() and file.read_text(encoding="utf-8").strip()):
        file.write_text(index_name(secrets.token_hex()), encoding="utf-8")
    return file.read_text(encoding="utf-8").strip()


class MeiliSupervisor:
    def __init__(
        self, settings: Settings, current_vault: Callable[[], Vault], words: WordIndex, binary: str | None
    ) -> None:
        self._current_vault = current_vault
        self._words = words
        data = Path(settings.data).resolve()
        self._is_new = not (data / _NAME_FILE).exists()
        self._name = own_index(data)
        self._process = MeiliProcess(binary, data) if binary else None
        # The first release left an index of this name, which is deleted.
        by_host = index_name(f"{socket.gethostname()}:{data}")
        self._meili = Meili(
            settings.meili_url.rstrip("/"), settings.meili_key, self._name, (by_host, f"{by_host}-next")
        )
        self._required = settings.search == "meilisearch"
        self._synced: object = None  # the vault that was last sent
        self._wake = asyncio.Event()
        self.up = False

    @classmethod
    def choose(
        cls, settings: Settings, current_vault: Callable[[], Vault], words: WordIndex
    ) -> "MeiliSupervisor | None":
        """Return a supervisor, or None where the site searches with SQLite."""
        if settings.search == "sqlite":
            return None
        binary = None if settings.meili_url else find_binary()
        if settings.meili_url or binary:
            return cls(settings, current_vault, words, binary)
        if settings.search == "meilisearch":
            raise AskmeError(f"No Meilisearch was found. {HOW_TO_GET}")
        return None

    @property
    def ready(self) -> Meili | None:
        """The client, but only while Meilisearch holds the notes as they are now. Until then FTS5 answers."""
        if self.up and self._synced is self._current_vault():
            return self._meili
        return None

    def notes_changed(self) -> None:
        self._wake.set()

    def failed(self, error: Exception) -> None:
        if self.up:
            log.warning("Meilisearch failed (%s). Search goes on with SQLite until it is back.", _cause(error))
        self.up = False
        self._meili.forget()

    async def start(self, *, may_fill_later: bool = False) -> None:
        """Start Meilisearch and fill it.

        With `may_fill_later`, a Meilisearch that the site runs itself is left for `keep` to fill, while FTS5 answers.
        """
        try:
            if may_fill_later and self._process:
                await self._launch(self._process)
                self.up = True
                self.notes_changed()
            else:
                await self._catch_up()
        except FAILURES as error:
            problem = f"Meilisearch at {self._meili.url} cannot be used: {_cause(error)}."
            if self._required:
                raise AskmeError(problem) from error
            log.warning("%s Search uses SQLite until it can.", problem)

    async def keep(self) -> None:
        """Check on Meilisearch for as long as the site runs: send it each change, and restart it if it hangs."""
        misses = 0
        while True:
            pause = CHECK_SECONDS if misses <= HUNG_CHECKS else CHECK_SECONDS_WHEN_DOWN
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), pause)
            self._wake.clear()
            was_up = self.up
            try:
                await self._catch_up(restart=misses > 0 and misses % HUNG_CHECKS == 0)
            except FAILURES as error:
                misses += 1
                self.failed(error)
            else:
                misses = 0
                if not was_up:
                    log.info("Meilisearch is back")

    async def stop(self) -> None:
        self.up = False
        if self._process:
            await self._process.stop()

    async def _catch_up(self, *, restart: bool = False) -> None:
        if self._process and (restart or not self._process.running):
            self.failed(OSError("its process has ended"))
            await self._launch(self._process)
        await asyncio.to_thread(self._meili.check)
        vault = self._current_vault()
        if not self.up or self._synced is not vault:
            await asyncio.to_thread(self._sync, vault)
            self._synced = vault
            self.up = True

    def _sync(self, vault: Vault) -> None:
        self._meili.sync({note.digest: self._words.terms_of(note) for note in vault.every_view})

    async def _launch(self, process: MeiliProcess) -> None:
        """Start the process and wait until it answers. If it does not, try once more without what it had stored."""
        for empty in (self._is_new, True):
            self._is_new = False
            await process.start(empty=empty)
            self._meili = Meili(process.url, process.key, self._name)
            deadline = time.monotonic() + START_SECONDS
            while process.running and time.monotonic() < deadline:
                with suppress(*FAILURES):
                    return await asyncio.to_thread(self._meili.check)
                await asyncio.sleep(0.05)
        raise OSError(f"it did not start; see {process.log_file}")


def _cause(error: Exception) -> str:
    if isinstance(error, MeilisearchApiError):
        return str(error.message).rstrip(".")
    if isinstance(error, MeilisearchError | RequestException):
        return "it does not answer"
    return str(error)
