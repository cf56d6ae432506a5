"""Wilson's interval for a share of rows, and McNemar's test for two shares of the same rows."""

import math

import numpy as np

from scoresweep._catalogue.formulas import OfEachLabel
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.values import ratio_of
from scoresweep._intervals.estimate import Estimate, Test
from scoresweep._intervals.limits import wilson_limits
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.predictions import ClassPairs
from scoresweep._intervals.student import normal_quantile, normal_tail
from scoresweep._summaries.counts import Counts
from scoresweep._types import Array

MOST_EXACT = 1000
FEW_HITS = 20


def wilson(study: Study, metric: Record, level: float) -> Estimate:
    share, trials = study.value(metric), ratio_of(metric, study.models[0].table).denominator
    # With few hits or misses, the plain limit on that side is too close, and some shares are missed
    # in up to 16% of samples. Half a row on that side makes up for that.
    hits = np.round(np.array([share, 1 - share]) * trials)
    to_low, to_high = (hits <= FEW_HITS) / (2 * trials)
    low = wilson_limits(np.maximum(share - to_low, 0), trials, normal_quantile(level))[0]
    high = wilson_limits(np.minimum(share + to_high, 1), trials, normal_quantile(level))[1]
    lack = "it is a share of no rows" if (~np.isnan(share) & (trials == 0)).any() else None
    found = np.where(trials == 0, np.nan, [low, high, np.sqrt(share * (1 - share) / trials)])
    return Estimate("wilson", share, found[0], found[1], found[2], lack=lack)


def mcnemar(study: Study, metric: Record, level: float) -> Estimate:
    """The statistic is chi-squared with Edwards' continuity correction."""
    in_a, in_b = (_in_numerator(metric, model) for model in study.models)
    only_a, only_b = (int(study.units.weigh(rows).sum()) for rows in (in_a > in_b, in_b > in_a))
    rows = ratio_of(metric, study.models[0].table).denominator.item()
    if not rows:
        return Estimate("mcnemar", *np.full((4, 1), np.nan))
    discordant, lead = only_a + only_b, only_a - only_b
    statistic = max(abs(lead) - 1, 0) ** 2 / max(discordant, 1)
    if discordant <= MOST_EXACT:
        ways = [1]  # a row of Pascal's triangle
        for taken in range(discordant):
            ways.append(ways[-1] * (discordant - taken) // (taken + 1))
        tails = [sum(ways[: most + 1]) / (1 << discordant) for most in (only_b, only_a)]
    else:
        tails = [normal_tail((ahead - 1) / math.sqrt(discordant)) for ahead in (lead, -lead)]
    # Agresti and Min (2005): Wald's interval after adding half a row to each of the four cells.
    value, centre = lead / rows, lead / (rows + 2)
    stderr = math.sqrt(((discordant + 1) / (rows + 2) - centre**2) / (rows + 2))
    reach = normal_quantile(level) * stderr
    low, high = max(min(centre - reach, value), -1.0), min(max(centre + reach, value), 1.0)
    found = np.array([[value], [low], [high], [stderr]])
    return Estimate("mcnemar", found[0], found[1], found[2], found[3], Test(statistic, *tails))


def _in_numerator(metric: Record, model: Model) -> Array:
    """Marks of the rows that the share counts."""
    predictions, (_, counts, positive, _) = model.predictions, model.table
    assert isinstance(predictions, ClassPairs)
    if not isinstance(metric.formula, OfEachLabel):
        return np.asarray((predictions.actual == predictions.called) == metric.higher_is_better)
    table = np.zeros((4, *counts.tp.shape))
    table[:, 0, positive] = metric.formula.ratio(Counts(*np.eye(4))).numerator
    return predictions.sum_by_row(table, None)(slice(None)) > 0
