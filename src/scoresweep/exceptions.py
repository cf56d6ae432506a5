"""The error and the warning that are scoresweep's own."""

__all__ = ["OptionError", "UndefinedMetricWarning"]


class OptionError(ValueError, TypeError):
    """An argument has a value or a type that the call cannot take.

    Like scikit-learn's error for a bad parameter, it is both a ValueError and a TypeError.
    """


class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, so a stand-in such as 0 or NaN was returned.

    If scikit-learn has been imported, the warning is also an instance of scikit-learn's class of
    the same name, so a filter on either class applies.
    """
