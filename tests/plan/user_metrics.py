"""A user's metric of each kind, with the metrics that follow from them, by name."""

import numpy as np

import scoresweep as ss
from scoresweep._catalogue.metric import AVERAGES


def profit(tp, fp, fn, tn):
    return 9 * tp - 4 * fp - 2 * fn + tn


def gap(y_true, y_score):
    if y_score.ndim == 1:
        return abs(y_true - y_score)
    return 1 - y_score[np.arange(len(y_true)), y_true]


_PROFIT = ss.Metric.from_counts(profit)
_OF_COUNTS = [_PROFIT, _PROFIT.best(), _PROFIT.best().threshold()]
_AVERAGED = [metric.average(average) for metric in _OF_COUNTS for average in AVERAGES]
USER_METRICS = {m.name: m for m in [*_OF_COUNTS, *_AVERAGED, ss.Metric.from_rows(gap)]}


def as_metrics(names):
    return [USER_METRICS.get(name, name) for name in names]


def as_path(metric):
    """For the command, which finds a user's metric as a variable of a module."""
    if isinstance(metric, str):
        return metric
    variable = metric.name.replace(":", "_").upper()
    globals()[variable] = metric
    return f"{__name__}:{variable}"
