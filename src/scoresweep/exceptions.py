"""The warning that scoresweep gives for an undefined result."""

__all__ = ["UndefinedMetricWarning"]


class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, so a stand-in such as 0 or NaN was returned.

    If scikit-learn is loaded, the warning is also an instance of its class of the same name, so
    a filter on either class applies.
    """
