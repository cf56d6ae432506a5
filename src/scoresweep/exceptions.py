"""The errors and the warning that are scoresweep's own."""

from scoresweep import _messages

__all__ = ["InputError", "OptionError", "UndefinedMetricWarning"]


class InputError(ValueError):
    """An argument holds something that cannot be scored."""

    @property
    def argument(self) -> str | None:
        """The first argument that the message names, such as "y_score", or None."""
        keywords = (
            part for part in _messages.parts_of(self) if isinstance(part, _messages.Keyword)
        )
        return next((str(keyword).partition("=")[0] for keyword in keywords), None)

    @property
    def row(self) -> int | None:
        """The first bad row, if the message names one, or None."""
        places = (part for part in _messages.parts_of(self) if isinstance(part, _messages.Place))
        return next((place.position[0] for place in places), None)


class OptionError(InputError, TypeError):
    """An argument has a value or a type that the call cannot take.

    Like scikit-learn's error for a bad parameter, it is both a ValueError and a TypeError.
    """


class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, so a stand-in such as 0 or NaN was returned.

    If scikit-learn has been imported, the warning is also an instance of scikit-learn's class of
    the same name, so a filter on either class applies.
    """
