"""How much work a search may do, given how many are waiting."""

import threading
import time
from collections import deque

# Set by hand, not fitted. `benchmarks/load.py` shows what a change does.
CALM_CALLS = 8  # so many at once each get the full effort
STEEPNESS = 1.5  # above 1, so that a crowd costs less in all than those few do
MEMORY_SECONDS = 2.0


class Load:
    """It remembers the recent peak. Otherwise the last of a crowd, who have waited longest, would be the slowest."""

    def __init__(self) -> None:
        self._peaks: deque[tuple[float, int]] = deque()  # by time, and falling
        self._lock = threading.Lock()

    def effort(self, waiting: int) -> float:
        with self._lock:
            now = time.monotonic()
            while self._peaks and self._peaks[-1][1] <= waiting:
                self._peaks.pop()
            self._peaks.append((now, waiting))
            while self._peaks[0][0] < now - MEMORY_SECONDS:
                self._peaks.popleft()
            return float(min(CALM_CALLS / max(self._peaks[0][1], 1), 1.0) ** STEEPNESS)
