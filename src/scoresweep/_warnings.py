"""Give warnings that point at the user's line, and that scikit-learn's filters catch."""

import sys
import warnings
from types import FrameType

from scoresweep import exceptions


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "scoresweep":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    warn(message, exceptions._undefined_category())
