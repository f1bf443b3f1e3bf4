"""Mermaid and TikZ diagrams, drawn by the packages that `askme setup diagrams` installs.

The visitor's browser draws Mermaid, with a script that is served from here. TikZ is drawn on the server.
"""

import asyncio
import shutil
import time
from contextlib import suppress
from pathlib import Path

from corpus_server.bundled import installed

PACKAGES = ("mermaid@12.4.0", "node-tikzjax@1.0.5")
TIKZ_SECONDS = 30
RETRY_SECONDS = 3600  # after a time-out; set by hand, so that visitors cannot keep TeX busy with an endless diagram
_TIKZ_SCRIPT = Path(__file__).with_name("tikz.cjs")


class Diagrams:
    def __init__(self, cache: Path) -> None:
        self._modules = installed("diagrams") / "node_modules"
        self._cache = cache
        self._one_at_a_time = asyncio.Lock()
        self._retry_at: dict[str, float] = {}  # by the key of each diagram that timed out
        self.mermaid_script = self._modules / "mermaid/dist/mermaid.min.js"
        self._node = shutil.which("node") if (self._modules / "node-tikzjax").is_dir() else None
        ready = {"mermaid": self.mermaid_script.is_file(), "tikz": self._node is not None}
        self.languages = frozenset(language for language in ready if ready[language])

    async def tikz(self, key: str, source: str) -> bytes:
        """Return an SVG, or no bytes if the source cannot be drawn. Both outcomes are cached on disk under `key`.

        A time-out gives no bytes either, but is not cached, as the machine may only have been busy.
        """
        file = self._cache / f"{key}.svg"
        if not file.exists():
            async with self._one_at_a_time:
                is_resting = time.time() < self._retry_at.get(key, 0)
                if not file.exists() and not is_resting:
                    await self._draw_into(file, key, source)
        return file.read_bytes() if file.exists() else b""

    async def _draw_into(self, file: Path, key: str, source: str) -> None:
        try:
            drawn = await self._draw(source)
        except TimeoutError:
            self._retry_at[key] = time.time() + RETRY_SECONDS
            return
        self._cache.mkdir(exist_ok=True)
        file.write_bytes(drawn)

    async def _draw(self, source: str) -> bytes:
        """Run TeX. It runs as WebAssembly on a file system in memory, so a note cannot read files through it."""
        assert self._node
        process = await asyncio.create_subprocess_exec(
            self._node,
            _TIKZ_SCRIPT,
            env={"NODE_PATH": str(self._modules)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            drawn, _ = await asyncio.wait_for(process.communicate(source.encode()), TIKZ_SECONDS)
            return drawn if process.returncode == 0 else b""
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
