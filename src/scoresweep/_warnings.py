"""Give warnings that point at the user's line, and that scikit-learn's filters catch."""

import copyreg
import functools
import sys
import warnings
from types import FrameType
from typing import Any, cast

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


class _Joint(type):
    """The type of the joint class, which shows the public class's name and so needs help to pickle.

    Dask sends the class along with each warning, and worker processes pickle a warning that a
    filter has turned into an error.
    """


copyreg.pickle(_Joint, lambda _: (_undefined_category, ()))  # type: ignore[arg-type, return-value]


@functools.cache
def _joint_category(theirs: type[Warning]) -> type[Warning]:
    ours = exceptions.UndefinedMetricWarning
    joint: Any = _Joint(ours.__name__, (ours, theirs), {"__module__": ours.__module__})
    return cast(type[Warning], joint)
