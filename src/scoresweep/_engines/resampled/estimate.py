"""What every method returns, and the normal distribution that most of them lean on."""

import math
from typing import NamedTuple


class Estimate(NamedTuple):
    """Of one model's metric, or of a difference. `statistic` and `p_value` test it against 0."""

    value: float
    low: float
    high: float
    stderr: float
    statistic: float = math.nan
    p_value: float = math.nan
    n_undefined: int = 0


def normal_quantile(level: float) -> float:
    """The z that leaves `level` between -z and z."""
    from statistics import NormalDist  # slow to import

    return -NormalDist().inv_cdf((1 - level) / 2)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def z_score(value: float, stderr: float) -> float:
    if value == 0:
        return 0.0
    return value / stderr if stderr else math.copysign(math.inf, value)
