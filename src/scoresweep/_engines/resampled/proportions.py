"""Wilson's interval for a proportion, and McNemar's test for two accuracies."""

import math

import numpy as np

from scoresweep._catalogue.values import ratio_of
from scoresweep._engines.resampled.estimate import Estimate, normal_quantile, two_sided_p
from scoresweep._engines.resampled.study import Study

MOST_EXACT = 1000


def wilson(study: Study, level: float) -> Estimate:
    share = study.value
    trials = float(ratio_of(study.choice, study.first.counts).denominator)
    z, variance = normal_quantile(level), share * (1 - share) / trials
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = z * math.sqrt(variance + pull / (4 * trials)) / (1 + pull)
    low, high = centre - reach if share > 0 else 0.0, centre + reach if share < 1 else 1.0
    return Estimate(share, low, high, math.sqrt(variance))


def mcnemar(study: Study, level: float) -> Estimate:
    """The statistic is chi-squared with Edwards' continuity correction."""
    right_a, right_b = (np.equal(*problem.class_numbers) for problem in study.problems)
    only_a, only_b = (
        int(study.weigh(rows).sum()) for rows in (right_a > right_b, right_b > right_a)
    )
    discordant, rows = only_a + only_b, study.first.total
    statistic = max(abs(only_a - only_b) - 1, 0) ** 2 / max(discordant, 1)
    if discordant <= MOST_EXACT:
        tail = sum(math.comb(discordant, k) for k in range(min(only_a, only_b) + 1))
        p_value = min(1.0, 2 * tail / (1 << discordant))
    else:
        p_value = two_sided_p(math.sqrt(statistic))
    # Agresti and Min (2005): Wald's interval after adding half a row to each of the four cells.
    value, centre = (only_a - only_b) / rows, (only_a - only_b) / (rows + 2)
    stderr = math.sqrt(((discordant + 1) / (rows + 2) - centre**2) / (rows + 2))
    reach = normal_quantile(level) * stderr
    low, high = max(min(centre - reach, value), -1.0), min(max(centre + reach, value), 1.0)
    return Estimate(value, low, high, stderr, statistic, p_value)
