"""The errors and the warning that are scoresweep's own."""

import copyreg as _copyreg
import functools as _functools
import sys as _sys
import typing as _typing

from scoresweep import _messages

__all__ = ["InputError", "OptionError", "UndefinedMetricWarning"]


class InputError(ValueError):
    """An argument holds something that cannot be scored."""

    @_functools.cached_property
    def argument(self) -> str | None:
        """The first argument that the message names, such as "y_score", or None."""
        keywords = (
            part for part in _messages.parts_of(self) if isinstance(part, _messages.Keyword)
        )
        return next((str(keyword).partition("=")[0] for keyword in keywords), None)

    @_functools.cached_property
    def row(self) -> int | None:
        """The first bad row, if the message names one, or None."""
        places = (part for part in _messages.parts_of(self) if isinstance(part, _messages.Place))
        return next((place.position[0] for place in places), None)

    def __reduce__(self) -> tuple[_typing.Any, ...]:
        return type(self), self.args, vars(self) | {"argument": self.argument, "row": self.row}


class OptionError(InputError, TypeError):
    """An argument has a value or a type that the call cannot take.

    Like scikit-learn's error for a bad parameter, it is both a ValueError and a TypeError.
    """


class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, so a stand-in such as 0 or NaN was returned.

    If scikit-learn has been imported, the warning is also an instance of scikit-learn's class of
    the same name, so a filter on either class applies.
    """

    def __new__(cls, *args: object) -> "UndefinedMetricWarning":
        return super().__new__(
            _undefined_category() if cls is UndefinedMetricWarning else cls, *args
        )


def _undefined_category() -> type[UndefinedMetricWarning]:
    theirs = getattr(_sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    return _joint_category(theirs) if theirs else UndefinedMetricWarning


class _Joint(type):
    """The type of the joint class, which shows the public class's name and so needs help to pickle.

    Dask sends the class along with each warning. A warning itself pickles as the public class.
    """


_copyreg.pickle(_Joint, lambda _: (_undefined_category, ()))  # type: ignore[arg-type, return-value]


@_functools.cache
def _joint_category(theirs: type[Warning]) -> type[UndefinedMetricWarning]:
    ours = UndefinedMetricWarning
    members = {"__module__": ours.__module__, "__reduce__": lambda self: (ours, self.args)}
    return _typing.cast(
        type[UndefinedMetricWarning], _Joint(ours.__name__, (ours, theirs), members)
    )
