"""Says when the notes folder may have changed."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from pathlib import Path

import watchfiles

log = logging.getLogger(__name__)
TICK_MILLISECONDS = 500
# Network and container file systems send no events, so the folder is also looked over now and then.
RESCAN_TICKS = 20


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


async def changes(folder: Path, is_due: Callable[[], bool]) -> AsyncIterator[None]:
    """Yield whenever the folder may have changed, or `is_due` says that a date has come.

    It goes on when the folder is removed, put back or swapped for another.
    """
    while True:
        watched = _identity(folder)
        try:
            async with aclosing(_watch(folder.resolve())) as events:
                ticks = 0
                async for batch in events:
                    if _identity(folder) != watched:
                        break
                    if batch or is_due() or ticks % RESCAN_TICKS == 0:
                        yield
                    ticks += 1
        except* (OSError, RuntimeError) as error:
            log.debug("Cannot watch %s: %s", folder, error)
            await asyncio.sleep(1)
        yield


def _watch(folder: Path) -> AsyncGenerator[set[tuple[watchfiles.Change, str]], None]:
    def outside_dot_folders(_: watchfiles.Change, path: str) -> bool:
        return "/." not in path.removeprefix(str(folder))

    return watchfiles.awatch(
        folder,
        watch_filter=outside_dot_folders,
        debounce=300,
        step=40,
        rust_timeout=TICK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
