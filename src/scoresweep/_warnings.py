"""Give warnings that point at the user's line, and that scikit-learn's filters catch."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from scoresweep import exceptions

_HEARD: ContextVar[list[str] | None] = ContextVar("heard", default=None)


@contextmanager
def overheard() -> Iterator[list[str]]:
    """A list of this thread's warnings meanwhile, whatever the filters then do with them."""
    token = _HEARD.set(heard := list[str]())
    try:
        yield heard
    finally:
        _HEARD.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    if (heard := _HEARD.get()) is not None:
        heard.append(message)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "scoresweep":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    warn(message, exceptions._undefined_category())
