"""A line on the terminal that says how far a long bootstrap has come."""

import sys
import threading
import time
from typing import Self

PATIENCE, PAUSE = 2.0, 0.2  # seconds before the first line, and between two


class Progress:
    """Any thread may call `advance`. The line is erased at the end."""

    def __init__(self, total: float) -> None:
        self._total, self._done, self._line = total, 0.0, ""
        self._start, self._lock = time.monotonic(), threading.Lock()
        self._due = self._start + PATIENCE

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            if (now := time.monotonic()) < self._due or not (sys.stderr and sys.stderr.isatty()):
                return
            self._due, share = now + PAUSE, self._done / self._total
            left = (now - self._start) * (1 - share) / share
            self._show(f"Resampling: {share:.0%}, about {left:,.0f} s left")

    def _show(self, line: str) -> None:
        print(f"\r{line:{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._show("")
