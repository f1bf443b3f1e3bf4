"""The threads in which every model runs."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
MAX_WORKERS = 4


class InferencePool:
    """Runs the models' calls. Each uses one core, so the size bounds the cores and working memory that they take."""

    def __init__(self) -> None:
        self.size = min(os.cpu_count() or 1, MAX_WORKERS)
        self._executor = ThreadPoolExecutor(self.size, "inference")

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run work on each item, and wait for all. It blocks, so never call it on the event loop."""
        return list(self._executor.map(work, items))

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
