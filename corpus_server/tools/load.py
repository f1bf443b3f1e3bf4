"""How much work a search may do, given how many are waiting."""

import threading
import time
from collections import deque

# Set by hand, not fitted. `benchmarks/load.py` shows what a change does.
CALM_CALLS = 8  # so many at once each get the full effort
STEEPNESS = 1.5  # above 1, so that a crowd costs less in all than those few do
MEMORY_SECONDS = 2.0


class Load:
    """Sets a search's effort by the most calls that were waiting at once in the last MEMORY_SECONDS.

    By the present number alone, the last of a crowd, who have waited longest, would get the slowest searches.
    """

    def __init__(self) -> None:
        # Each is a time and how many calls were waiting. The counts fall from first to last, so the first is the peak.
        self._peaks: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()

    def effort(self, waiting: int) -> float:
        """Record how many calls are waiting, and return the share of the usual work that a search may do, up to 1."""
        with self._lock:
            now = time.monotonic()
            while self._peaks and self._peaks[-1][1] <= waiting:
                self._peaks.pop()
            self._peaks.append((now, waiting))
            while self._peaks[0][0] < now - MEMORY_SECONDS:
                self._peaks.popleft()
            _, peak = self._peaks[0]
            return float(min(CALM_CALLS / max(peak, 1), 1.0) ** STEEPNESS)
