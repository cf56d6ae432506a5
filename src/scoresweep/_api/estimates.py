"""Intervals for all the metrics of a report, with a warning where the data cannot support one."""

from typing import Any

import numpy as np

from scoresweep._display import counted
from scoresweep._intervals.estimate import (
    Estimate,
    Request,
    check_weights_are,
    join_estimates,
    read_request,
)
from scoresweep._intervals.labels import LabelModels
from scoresweep._intervals.methods import estimate
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.progress import Progress
from scoresweep._results.intervals import Comparison, Interval
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn, warn_undefined


def optional_request(
    level: float | None,
    clusters: ArrayLike | None,
    weights_are: str,
    rng: Any,
    n_resamples: int,
) -> Request | None:
    """None without a level."""
    if level is not None:
        return read_request(level, weights_are, rng, "auto", n_resamples)
    check_weights_are(weights_are)
    if clusters is not None:
        raise ValueError("clusters changes only the intervals, so it needs a level, such as 0.95")
    return None


def estimate_all(
    models: list[Model], values: list[dict[str, Any]], request: Request
) -> dict[str, Estimate]:
    with Progress(1) as progress:
        return estimate(Study(models, values), request, progress)


def estimate_labels(
    models: LabelModels, values: dict[str, Array], sizes: Array, request: Request
) -> dict[str, Estimate]:
    """Each label is a part. One that has no rows is skipped."""
    known = np.flatnonzero(sizes)
    with Progress(len(known)) as progress:
        each = [
            estimate(
                Study([models.model(place)], [{name: v[place] for name, v in values.items()}]),
                request,
                progress,
            )
            for place in known.tolist()
        ]

    def with_gaps(name: str, found: Estimate) -> Estimate:
        low, high, stderr = figures = np.full((3, len(sizes)), np.nan)
        figures[:, known] = found.low, found.high, found.stderr
        return found._replace(value=values[name], low=low, high=high, stderr=stderr)

    return {name: with_gaps(name, found) for name, found in join_estimates(each).items()}


def warn_of(estimates: dict[str, Estimate], request: Request, unit: str | None = None) -> None:
    """`unit` is what the parts are called, if there are several."""
    lacks: dict[str, list[str]] = {}
    undefined, flat = [], []
    for name, found in estimates.items():
        lacking = int(np.count_nonzero(np.isnan(found.low) & ~np.isnan(found.value)))
        if lacking and found.lack:
            lacks.setdefault(found.lack, []).append(
                f"{name} in {counted(lacking, unit)}" if unit else name
            )
        if found.n_undefined:
            drawn = request.n_resamples * int(np.count_nonzero(~np.isnan(found.low)))
            undefined.append(f"{name} is ill-defined in {found.n_undefined} of {drawn} resamples")
        is_alone = np.isnan(found.test.statistic)
        with np.errstate(invalid="ignore"):
            is_flat = found.high <= found.low + 1e-13 * np.nan_to_num(np.abs(found.value), posinf=0)
        if (is_flat & ((found.value != 0) | is_alone)).any():
            flat.append(name)
    if lacks:
        first = "in the first, " if unit else ""
        causes = (f"{', '.join(names)}: {first}{lack}" for lack, names in lacks.items())
        warn_undefined(f"There is no interval for {'. Nor for '.join(causes)}.")
    for name, found in estimates.items():
        if found.caveat:
            where = f" in some {unit}s" if unit else ""
            warn(f"An end of the interval of {name} is left open{where}: {found.caveat}.")
    if undefined:
        warn_undefined(f"{'; '.join(undefined)}, which are left out.")
    if flat:
        warn(
            f"The interval of {', '.join(flat)} has zero width, as after perfect separation or "
            "with constant scores. It understates the uncertainty."
        )


def make_interval(name: str, found: Estimate, level: float) -> Interval:
    return Interval._of(
        value=found.value.item(),
        stderr=found.stderr.item(),
        n_groups=None,
        **_shared(name, found, level),
    )


def make_comparison(
    name: str,
    found: Estimate,
    level: float,
    alternative: str,
    p_adjusted: float | None = None,
    n_groups: int | None = None,
) -> Comparison:
    p_value = found.test.p_value(alternative)
    return Comparison._of(
        difference=found.value.item(),
        statistic=found.test.statistic,
        p_value=p_value,
        p_adjusted=p_value if p_adjusted is None else p_adjusted,
        alternative=alternative,
        n_groups=n_groups,
        **_shared(name, found, level),
    )


def _shared(name: str, found: Estimate, level: float) -> dict[str, Any]:
    limits = {"low": found.low.item(), "high": found.high.item()}
    return limits | {
        "metric": name,
        "method": found.method,
        "level": level,
        "n_undefined": found.n_undefined,
    }
