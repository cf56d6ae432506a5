"""A line in the terminal or the notebook that says how far long work has come."""

import sys
import threading
import time
from typing import Self

from scoresweep._data.containers import is_from

PATIENCE, PAUSE = 2.0, 0.2  # seconds before the first line, and between two
WIDTH = 50  # enough to cover any line, also that of other work which this is a part of


class Progress:
    """Any thread may call `advance`. The line is erased at the end."""

    def __init__(self, total: float) -> None:
        self._total, self._done, self._line = total, 0.0, ""
        self._start, self._lock = time.monotonic(), threading.Lock()
        self._due = self._start + PATIENCE

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            if (now := time.monotonic()) < self._due or not _is_watched():
                return
            self._due, share = now + PAUSE, self._done / self._total
            left = (now - self._start) * (1 - share) / share
            self._show(f"Resampling: {share:.0%}, about {left:,.0f} s left")

    def tell(self, line: str) -> None:
        """For work in a few uneven steps, which nothing can report on while they run."""
        if _is_watched():
            self._show(line)

    def _show(self, line: str) -> None:
        print(f"\r{line:{WIDTH}}\r", end="", file=sys.stderr, flush=True)
        self._line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._show("")


def _is_watched() -> bool:
    """Jupyter's stream is no terminal, but it too obeys a carriage return."""
    is_notebook = is_from("ipykernel.iostream", "OutStream", sys.stderr)
    return is_notebook or bool(sys.stderr and sys.stderr.isatty())
