"""Give warnings that point at the user's line, and that scikit-learn's filters catch."""

import functools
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
    warn(message, _undefined_category())


def _undefined_category() -> type[Warning]:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    return _joint_category(theirs) if theirs else exceptions.UndefinedMetricWarning


@functools.cache
def _joint_category(theirs: type[Warning]) -> type[Warning]:
    # Worker processes pickle a warning that a filter has turned into an error.
    members = {"__module__": __name__, "__reduce__": lambda self: (_rebuild, self.args)}
    return type("UndefinedMetricWarning", (exceptions.UndefinedMetricWarning, theirs), members)


def _rebuild(*args: object) -> Warning:
    return _undefined_category()(*args)


def __getattr__(name: str) -> type[Warning]:
    """Let pickle find the joint class, which Dask sends along with each warning."""
    if name != "UndefinedMetricWarning":
        raise AttributeError(name)
    return _undefined_category()
