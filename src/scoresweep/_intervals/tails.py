"""A threshold that is set so far out in a class that the sample may hold no row beyond it.

No resample shows what lies past the sample's last row. So if the chance of that is more than one
end of the interval may miss by, that end is left open, as in the exact interval for a quantile.
"""

import math

import numpy as np

from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import Record
from scoresweep._intervals.averages import shares_of_sweeps
from scoresweep._intervals.estimate import Estimate
from scoresweep._intervals.model import Model


def open_unseen_end(found: Estimate, metric: Record, model: Model, level: float) -> Estimate:
    scope, formula = model.scope_of(metric), metric.formula
    if scope is None or not isinstance(formula, OfCurve) or formula.tail is None:
        return found
    (of_positives, share), units = formula.tail, model.units
    needed = np.ceil(np.log((1 - level) / 2) / np.log1p(-share)) if share else math.inf
    sides = (model.times(rows)[of_positives] for rows in model.columns(scope))
    sizes = np.column_stack(
        [units.total(units.weigh(own)) / units.mean_weight(own) for own in sides]
    )
    # The share that the labels with too few rows have in the metric.
    unseen = (shares_of_sweeps(metric, scope, model).of_value * (sizes < needed)).sum(axis=-1)
    if not (is_open := (unseen > 0) & ~np.isnan(found.low)).any():
        return found
    if math.isfinite(least := metric.bounds[0]):
        found = found._replace(low=np.maximum(found.low - unseen, least))
    elif of_positives:
        found = found._replace(low=np.where(is_open, -np.inf, found.low))
    else:
        found = found._replace(high=np.where(is_open, np.inf, found.high))
    name = "positives" if of_positives else "negatives"
    enough = f"at least {needed:,.0f} {name}" if share else f"all the {name} of the population"
    return found._replace(caveat=f"it takes {enough} to tell how far out the threshold lies")
