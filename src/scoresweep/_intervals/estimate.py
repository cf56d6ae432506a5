"""What every method is asked and what it returns."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from scoresweep import _limits
from scoresweep._data.options import check_choice, check_count, check_real
from scoresweep._intervals.limits import Spread, holding
from scoresweep._intervals.student import t_quantile, t_tail
from scoresweep._lazy import lazy
from scoresweep._types import Array
from scoresweep.exceptions import OptionError

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
WeightsAre: TypeAlias = Literal["sampling", "frequency"]
RESAMPLES = 2000


class Request(NamedTuple):
    level: float
    method: str
    n_resamples: int
    seed: "Seed"
    weights_are: str


def read_request(
    level: float, weights_are: str, rng: Any, method: str = "auto", n_resamples: int = RESAMPLES
) -> Request:
    check_weights_are(weights_are)
    level = check_real("level", level, 0, 1, "()")
    n_resamples = check_count("n_resamples", n_resamples, 2, _limits.RESAMPLES)
    return Request(level, method, n_resamples, Seed(rng), weights_are)


def check_weights_are(weights_are: str) -> None:
    check_choice("weights_are", weights_are, ("sampling", "frequency"))


def check_alternative(alternative: str) -> None:
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))


class Seed:
    """Drawn from `rng` at the first use, so that all the resamples of a call agree.

    Without one it is fixed, so that the same data gets the same limits each time.
    """

    def __init__(self, rng: Any) -> None:
        try:
            self._generator = np.random.default_rng(0 if rng is None else rng)
        except (TypeError, ValueError):
            raise OptionError(
                f"rng must be a seed of 0 or more, or a Generator, not {rng!r}"
            ) from None

    @lazy
    def words(self) -> list[int]:
        return list(self._generator.integers(2**63, size=2).tolist())


class Test(NamedTuple):
    """Of a difference against 0."""

    statistic: float
    p_greater: float
    p_less: float

    def p_value(self, alternative: str) -> float:
        both = min(2 * min(self.p_greater, self.p_less), 1.0)  # in this order, NaN stays NaN
        return {"two-sided": both, "greater": self.p_greater, "less": self.p_less}[alternative]


NO_TEST = Test(math.nan, math.nan, math.nan)


class Estimate(NamedTuple):
    """Of one model's metric, or of a difference. Each array runs over the parts."""

    method: str
    value: Array
    low: Array
    high: Array
    stderr: Array
    test: Test = NO_TEST  # for a difference, which has one part
    n_undefined: int = 0  # resamples, in all the parts
    lack: str | None = None  # why the first part that has a value has no interval
    caveat: str | None = None  # why some part's interval has an open end


def ratio_to_error(value: float, stderr: float) -> float:
    if value == 0:
        return 0.0
    return value / stderr if stderr else math.copysign(math.inf, value)


def t_test(
    difference: Array, spread: Spread, bounds: tuple[float, float], level: float
) -> tuple[Array, Array, Test]:
    """The limits and the test. `bounds` are those of the metric."""
    reach, width = t_quantile(level, spread.freedom) * spread.stderr, bounds[1] - bounds[0]
    low, high = holding(difference, difference - reach, difference + reach, (-width, width))
    t = ratio_to_error(difference.item(), spread.stderr.item())
    if math.isnan(t):
        return low, high, NO_TEST
    tails = [t_tail(side, spread.freedom.item()) for side in (t, -t)]
    if math.isinf(t):  # all that is known is that every unit points the same way
        tails = [max(tail, 0.5 ** spread.trials.item()) for tail in tails]
    return low, high, Test(t, *tails)


def biased_test(
    difference: Array,
    spread: Spread,
    bounds: tuple[float, float],
    level: float,
    over: Array,
    under: Array,
) -> tuple[Array, Array, Test]:
    """`t_test` of a difference that the sample may overstate or understate by so much."""
    low, _, greater = t_test(difference - over, spread, bounds, level)
    _, high, less = t_test(difference + under, spread, bounds, level)
    width, statistic = (
        bounds[1] - bounds[0],
        ratio_to_error(difference.item(), spread.stderr.item()),
    )
    ends = holding(difference, low, high, (-width, width))
    return *ends, Test(statistic, greater.p_greater, less.p_less)


def join_estimates(parts: Sequence[dict[str, Estimate]]) -> dict[str, Estimate]:
    """Of some groups or labels after others."""

    def join(each: list[Estimate]) -> Estimate:
        value, low, high, stderr = np.hstack([part[1:5] for part in each])
        lacks = (part.lack for part in each if part.lack and not np.isnan(part.value).all())
        return Estimate(
            each[0].method,
            value,
            low,
            high,
            stderr,
            n_undefined=sum(part.n_undefined for part in each),
            lack=next(lacks, None),
            caveat=next((part.caveat for part in each if part.caveat), None),
        )

    return {name: join([part[name] for part in parts]) for name in parts[0]}
