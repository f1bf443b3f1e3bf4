"""A Meilisearch of the site's own, on loopback."""

import asyncio
import os
import secrets
import shutil
import signal
import socket
from contextlib import suppress
from pathlib import Path

from corpus_server.bundled import installed

# Ends Meilisearch with this process, even if this one is killed outright. The shell starts a helper and then becomes
# Meilisearch. The helper reads our pipe until that closes, and then kills the whole process group.
_TIED_TO_PARENT = 'exec 3<&0; (cat <&3 >/dev/null; kill -9 0) & exec "$@" 3<&-'


def find_binary() -> str | None:
    return shutil.which("meilisearch") or shutil.which("meilisearch", path=installed("meilisearch") / "bin")


class MeiliProcess:
    def __init__(self, binary: str, data: Path) -> None:
        self._binary = binary
        self._folder = data.resolve() / "meilisearch"
        self.log_file = self._folder.with_suffix(".log")
        self._process: asyncio.subprocess.Process | None = None
        self.key = secrets.token_urlsafe(32)
        self.url = ""

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self, *, empty: bool = False) -> None:
        """Start it. `empty` drops what it stored, which another version of it, or a crash, may have made unusable."""
        await self.stop()
        if empty:
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{address}"
        with self.log_file.open("wb") as output:
            self._process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _TIED_TO_PARENT, "sh"),
                *(self._binary, "--no-analytics", "--env", "production"),
                *("--http-addr", address, "--db-path", "db", "--log-level", "WARN"),
                env={"MEILI_MASTER_KEY": self.key, "PATH": os.defpath},
                cwd=self._folder,
                stdin=asyncio.subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    async def stop(self) -> None:
        process = self._process
        if process:
            self._process = None
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # safe: its store is transactional, and can be made again
            assert process.stdin
            process.stdin.close()
            await process.wait()
