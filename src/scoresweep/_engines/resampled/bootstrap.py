"""The Poisson bootstrap: each unit (a row, a cluster or a cell) is drawn a Poisson number of times.

A resample is thus a set of weights, and the rows are ordered or counted only once. Both models see
the same draws. Batches are cut by data size and seeded by their number, so threads change nothing.
"""

from typing import Any

import numpy as np

from scoresweep._engines.resampled.designs import Design, design_for
from scoresweep._engines.resampled.estimate import Estimate, z_score
from scoresweep._engines.resampled.study import Study
from scoresweep._kernels.resampling import poisson_draws
from scoresweep._threads import map_chunks
from scoresweep._types import Array
from scoresweep._warnings import warn_undefined
from scoresweep.exceptions import OptionError

BATCH_ITEMS = 1 << 20


def bootstrap(study: Study, level: float, n_resamples: int, rng: Any) -> Estimate:
    """The percentile interval, corrected for bias, and a difference's p-value."""
    if study.plan.swept:
        study.independent_units()
    value, name = study.value, study.choice.name
    drawn = _resample(design_for(study), n_resamples, rng)
    defined = drawn[~np.isnan(drawn)]
    undefined = n_resamples - len(defined)
    if len(defined) < 2:
        raise ValueError(f"{name} is undefined in {undefined} of {n_resamples} resamples")
    if undefined:
        warn_undefined(
            f"{name} is ill-defined in {undefined} of {n_resamples} resamples, which are left out."
        )
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if len(study.problems) == 1:
        # KS and macro averages are biased, and resampling adds that bias once more. In a difference
        # it mostly cancels, and a shift would move the resamples that lie exactly at 0.
        shift, (least, most) = 2 * float((defined - value).mean()), study.choice.metric.bounds
        low, high = max(low - shift, least), min(high - shift, most)
    low, high = min(low, value), max(high, value)
    stderr = float((defined - defined[0]).std(ddof=1))
    beyond = min(int((defined <= 0).sum()), int((defined >= 0).sum()))
    p_value = min(1.0, 2 * (beyond + 1) / (len(defined) + 1))
    return Estimate(value, low, high, stderr, z_score(value, stderr), p_value, undefined)


def _resample(design: Design, n_resamples: int, rng: Any) -> Array:
    try:
        seed = np.random.default_rng(rng).integers(2**63, size=2).tolist()
    except (TypeError, ValueError):
        raise OptionError(f"rng must be a seed of 0 or more, or a Generator, not {rng!r}") from None

    def batch(start: int, stop: int) -> Array:
        generator = np.random.Generator(np.random.SFC64([*seed, start]))  # NumPy's quickest
        shape = stop - start, design.units
        if design.expected is None:
            size = shape[0] * shape[1]
            bits = generator.bit_generator.random_raw(size // 4 + 1)
            draws = poisson_draws(bits.view(np.uint16)[:size]).reshape(shape)
        else:
            draws = generator.poisson(design.expected, shape).astype(np.float64)
        first, *others = design.values(draws)
        return np.asarray(first - sum(others))

    return np.concatenate(map_chunks(batch, n_resamples, max(1, BATCH_ITEMS // design.work)))
