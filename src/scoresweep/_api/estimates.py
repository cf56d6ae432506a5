"""Intervals for all the metrics of a report, with a warning where the data cannot support one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._display import counted
from scoresweep._intervals.estimate import Estimate, Request, check_weights_are, read_request
from scoresweep._intervals.labels import LabelModels
from scoresweep._intervals.methods import estimate
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.progress import Progress
from scoresweep._results.intervals import Comparison, Interval
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn, warn_undefined


def optional_request(
    level: float | None, clusters: ArrayLike | None, weights_are: str, rng: Any
) -> Request | None:
    """None if no intervals are wanted."""
    if level is not None:
        return read_request(level, weights_are, rng)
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
                Study([models.model(place)], [{name: own[place] for name, own in values.items()}]),
                request,
                progress,
            )
            for place in known.tolist()
        ]

    def join(name: str, parts: Sequence[Estimate]) -> Estimate:
        figures = np.full((3, len(sizes)), np.nan)
        figures[:, known] = np.hstack([[own.low, own.high, own.stderr] for own in parts])
        lacks = (own.lack for own in parts if own.lack and not np.isnan(own.value))
        return Estimate(
            parts[0].method,
            values[name],
            figures[0],
            figures[1],
            figures[2],
            n_undefined=sum(own.n_undefined for own in parts),
            lack=next(lacks, None),
            caveat=next((own.caveat for own in parts if own.caveat), None),
        )

    return {name: join(name, [own[name] for own in each]) for name in values}


def warn_of(estimates: dict[str, Estimate], request: Request, unit: str | None = None) -> None:
    """`unit` is what the parts are called, if there are several."""
    lacks: dict[str, list[str]] = {}
    undefined, flat = [], []
    for name, own in estimates.items():
        lacking = int(np.count_nonzero(np.isnan(own.low) & ~np.isnan(own.value)))
        if lacking and own.lack:
            lacks.setdefault(own.lack, []).append(
                f"{name} in {counted(lacking, unit)}" if unit else name
            )
        if own.n_undefined:
            drawn = request.n_resamples * int(np.count_nonzero(~np.isnan(own.low)))
            undefined.append(f"{name} is ill-defined in {own.n_undefined} of {drawn} resamples")
        is_alone = np.isnan(own.test.statistic)
        with np.errstate(invalid="ignore"):
            is_flat = own.high <= own.low + 1e-13 * np.nan_to_num(np.abs(own.value), posinf=0)
        if (is_flat & ((own.value != 0) | is_alone)).any():
            flat.append(name)
    if lacks:
        first = "in the first, " if unit else ""
        causes = (f"{', '.join(names)}: {first}{lack}" for lack, names in lacks.items())
        warn_undefined(f"There is no interval for {'. Nor for '.join(causes)}.")
    for name, own in estimates.items():
        if own.caveat:
            where = f" in some {unit}s" if unit else ""
            warn(f"One end of the interval of {name} is left open{where}: {own.caveat}.")
    if undefined:
        warn_undefined(f"{'; '.join(undefined)}, which are left out.")
    if flat:
        warn(
            f"The interval of {', '.join(flat)} has zero width, as after perfect separation or "
            "with constant scores. It understates the uncertainty."
        )


def make_interval(name: str, found: Estimate, level: float) -> Interval:
    return Interval._of(
        value=found.value.item(), stderr=found.stderr.item(), **_shared(name, found, level)
    )


def make_comparison(
    name: str, found: Estimate, level: float, alternative: str, p_adjusted: float | None = None
) -> Comparison:
    p_value = found.test.p_value(alternative)
    return Comparison._of(
        difference=found.value.item(),
        statistic=found.test.statistic,
        p_value=p_value,
        p_adjusted=p_value if p_adjusted is None else p_adjusted,
        alternative=alternative,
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
