"""How an average over labels depends on each label."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.averaging import stand_in
from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Scope
from scoresweep._intervals.model import Model
from scoresweep._summaries.counts import Ratio
from scoresweep._types import Array, ZeroDivision


class Shares(NamedTuple):
    """The average's slopes, as arrays of parts by labels."""

    of_value: Array  # against the label's value; 0 where that is undefined
    of_support: Array  # against the weight of its positives, at the same value


def shares_of(
    values: Array, support: Array | None, among: Array, zero_division: ZeroDivision
) -> Shares:
    """For the mean of the labels that `among` marks, weighted by `support` if that is given."""
    undefined, filler = np.isnan(values), stand_in(zero_division)
    among = among & ~undefined if math.isnan(filler) else among
    values = np.where(among, np.where(undefined, filler, values), 0)
    weights = among * (1.0 if support is None else support)
    weighs = weights.any(axis=-1, keepdims=True)
    weights = np.where(weighs, weights, among)  # weights that add up to zero count as equal
    total = weights.sum(axis=-1, keepdims=True)
    per_weight = Ratio(np.ones_like(total), total).value(0.0)
    shares = weights * per_weight
    excess = values - (values * shares).sum(axis=-1, keepdims=True)
    return Shares(
        shares * ~undefined, excess * per_weight * (among & weighs & (support is not None))
    )


def shares_of_sweeps(metric: Record, scope: Scope, model: Model) -> Shares:
    assert isinstance(metric.formula, OfCurve)
    if scope is not Scope.EACH_LABEL:
        return Shares(np.ones((model.units.parts, 1)), np.zeros((model.units.parts, 1)))
    curve_values = model.curve_values(scope)
    values, positives = (
        model.by_part(metric.formula.value(curve_values)),
        model.by_part(curve_values.positives),
    )
    support = positives * model.units.scale[:, None] if metric.averaging == "weighted" else None
    among = positives + model.by_part(curve_values.negatives) > 0
    return shares_of(values, support, among, model.plan.zero_division)
