"""Student's t distribution, for whole degrees of freedom. NumPy has only its sampler."""

import functools
import math

import numpy as np

from scoresweep._kernels.sums.transcendental import expm1
from scoresweep._types import Array

# From here on, the first term of Hill's (1970) expansion about the normal is good to 9 digits at
# the usual levels.
MANY = 200


def normal_quantile(level: float) -> float:
    """The z that leaves `level` between -z and z."""
    from statistics import NormalDist  # slow to import

    return -NormalDist().inv_cdf((1 - level) / 2)


def normal_tail(z: float) -> float:
    """The chance of more than z."""
    return math.erfc(z / math.sqrt(2)) / 2


def t_quantile(level: float, freedom: Array) -> Array:
    """For each number of degrees of freedom, the t that leaves `level` between -t and t."""
    z, many = normal_quantile(level), np.maximum(freedom, MANY)
    logs = (z / (1 + (z * z + 3) / (48 * (many - 0.5) ** 2))) ** 2 / (many - 0.5)
    out: Array = np.sqrt(many * expm1(logs))
    few = freedom < MANY
    distinct, places = np.unique(freedom[few], return_inverse=True)
    out[few] = np.array([_few_quantile(level, count) for count in distinct.tolist()])[places]
    return out


def t_tail(t: float, freedom: float) -> float:
    """The chance of more than t."""
    if t <= 0:
        return 1 - t_tail(-t, freedom) if t else 0.5
    if math.isinf(t * t):
        return 0.0
    if freedom >= MANY:
        square = (freedom - 0.5) * math.log1p(t * t / freedom)
        return normal_tail(math.sqrt(square) * (1 + (square + 3) / (48 * (freedom - 0.5) ** 2)))
    # Half an incomplete beta function, by the hypergeometric series that converges faster here.
    near, scale = freedom / (freedom + t * t), t * _density(t, freedom)
    if t < 3:
        return 0.5 - scale * _series((freedom + 1) / 2, 1.5, t * t / (freedom + t * t))
    return scale / freedom * _series((freedom + 1) / 2, freedom / 2 + 1, near)


def _density(t: float, freedom: float) -> float:
    logs = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    logs -= (freedom + 1) / 2 * math.log1p(t * t / freedom)
    return math.exp(logs) / math.sqrt(freedom * math.pi)


def _series(top: float, bottom: float, x: float) -> float:
    """2F1(top, 1; bottom; x)."""
    total, term, count = 0.0, 1.0, 0
    while total + term != total:
        total += term
        term *= (top + count) / (bottom + count) * x
        count += 1
    return total


@functools.lru_cache(maxsize=4 * MANY)
def _few_quantile(level: float, freedom: float) -> float:
    """Newton's method. The tail is convex, so from the normal's quantile it only rises."""
    t, step = normal_quantile(level), math.inf
    while step > 1e-12 * t:
        step = (t_tail(t, freedom) - (1 - level) / 2) / _density(t, freedom)
        t += step
    return t
