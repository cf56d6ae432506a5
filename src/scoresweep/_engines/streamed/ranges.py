"""Metrics from one range of scores at a time, for the accumulator and for Dask alike."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.names import read_names
from scoresweep._catalogue.plan import Engine, Inputs, Plan, Scope, default_names, make_plan
from scoresweep._catalogue.records import OfSums
from scoresweep._engines.reports import make_report, run_plan
from scoresweep._engines.streamed.extents import Extent, Seen
from scoresweep._inputs.numbers import PROBABILITY_RULE, Scores, read_numbers
from scoresweep._inputs.settings import LOGITS_CURE, Settings
from scoresweep._inputs.weights import check_total
from scoresweep._objects.report import Report
from scoresweep._problems.problem import Spread, describe_reading
from scoresweep._problems.terms import Terms
from scoresweep._reduce.rowwise import RowTerms
from scoresweep._summaries.cells import CoveredCounts, LabelCounts, cover
from scoresweep._summaries.formulas import binary_counts
from scoresweep._summaries.losses import Forecasts
from scoresweep._summaries.points import Scale
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._summaries.tally import Tally, finish_areas
from scoresweep._types import Array


class RangeSums(NamedTuple):
    counts: Array  # TP and FP, then the same at or above the threshold
    areas: Array
    folds: list[float]
    sums: list[Array]  # for each of the plan's sums


class Request(NamedTuple):
    plan: Plan
    settings: Settings
    extent: Extent
    seen: Seen

    @property
    def reads(self) -> Reads:
        return self.plan.reads.get(Scope.POSITIVE, Reads.of(()))

    def sum_range(self, tally: Tally, tp_before: float, fp_before: float) -> RangeSums:
        """`tally` is the range's own sweep. It is used up."""
        # In the dtype of all the scores, as one array of them would be.
        scores = tally.thresholds.astype(self.extent.ends.dtype, copy=False)
        cut = self.settings.cut()
        point = 0 if cut is None else tally._replace(thresholds=scores).point_at(cut)
        counts = np.array([tally.positives, tally.negatives, tally.tp[point], tally.fp[point]])
        sums = [self._sum(formula, scores, tally) for _, formula in self.plan.summed]
        np.add(tally.tp, tp_before, out=tally.tp)
        np.add(tally.fp, fp_before, out=tally.fp)
        tally, totals = tally._replace(weighted=self.extent.weighted), self.extent[:2]
        areas = tally.sums(self.reads.wanted, *totals)
        return RangeSums(counts, areas, tally.folds(self.reads, *totals), sums)

    def _sum(self, formula: OfSums, scores: Array, tally: Tally) -> Array:
        """Each distinct score stands for two rows, which weigh its negatives and its positives."""
        column = read_numbers("y_score", scores)[:, None]

        def of_class(label: int, counts: Array) -> Array:
            def block(rows: slice) -> Terms:
                own = Scores("y_score", column[rows])
                truth = np.broadcast_to(label, len(own.values))
                return formula.terms(Forecasts(truth, own, self.settings.from_logits)), None

            return RowTerms(block, column.shape, np.diff(counts)).total()

        return np.asarray(of_class(0, tally.fp) + of_class(1, tally.tp))

    def report(self, ranges: Iterable[RangeSums]) -> Report:
        engine, (plan, settings, extent, seen) = _Streamed(self, list(ranges)), self
        seen.mask.warn_if_indicators()
        if plan.counted:
            seen.mask.warn_if_averaged(plan, engine.table().labels)
        reading = describe_reading("binary", seen.mask, settings.from_logits)
        found, total = run_plan(plan, engine), extent.positives + extent.negatives
        return make_report(plan, found, total, extent.weighted, reading, settings.threshold)


class _Streamed(Engine):
    """The answers of all the ranges, joined."""

    def __init__(self, request: Request, ranges: list[RangeSums]) -> None:
        self._request, self._ranges = request, ranges
        self._counts, extent = np.sum([own.counts for own in ranges], axis=0), request.extent
        for found, expected in zip(self._counts[:2], extent[:2], strict=True):
            if not math.isclose(found, expected, rel_tol=1e-9 * extent.weighted):
                raise RuntimeError("the input gave different rows when it was read a second time")

    def table(self) -> CoveredCounts:
        (positives, negatives, tp, fp), (_, settings, extent, seen) = self._counts, self._request
        whole = extent.join(seen.weightless)
        lowest, highest = Scores("y_score", whole.ends).at_least(settings.cut())
        occurs = np.array([whole.negatives > 0 or not lowest, whole.positives > 0 or highest])
        labels, place = seen.sides.as_labels()
        counts = binary_counts(tp, fp, positives - tp, negatives - fp).map(lambda own: own[occurs])
        found = LabelCounts((labels if place else labels[::-1])[occurs], counts).sorted()
        return cover(found, None, seen.sides.positive, True)

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return derive(self.table())

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        extent = self._request.extent
        runs = np.concatenate([own.areas for own in self._ranges])
        areas = finish_areas(runs, *extent[:2], extent.weighted).values
        return reads.answer(areas, reads.join([own.folds for own in self._ranges]), *extent[:2])

    def sums(self, formula: OfSums) -> Array:
        place = [own for _, own in self._request.plan.summed].index(formula)
        return np.asarray(np.sum([own.sums[place] for own in self._ranges], axis=0))


def plan_ahead(metrics: str | Iterable[str] | None, settings: Settings) -> Plan | None:
    """Check what can be checked before any row is read. The default plan depends on the rows."""
    inputs = Inputs("vector", settings.cut() is not None, scale=Scale.of(settings.from_logits))
    return (
        None if metrics is None else make_plan(read_names(metrics), inputs, settings.zero_division)
    )


def make_request(
    plan: Plan | None, settings: Settings, extent: Extent, seen: Seen | None
) -> Request:
    ends = extent.ends if seen is None else extent.join(seen.weightless).ends
    if seen is None or not len(ends):
        raise ValueError("y_true is empty: there is nothing to score")
    check_total(extent.positives + extent.negatives, zero=False)
    low, high = ends.tolist()
    if plan is None:
        inputs = Inputs("vector", settings.threshold is not None)
        dtype = read_numbers("y_score", ends).dtype
        probabilities = (
            settings.from_logits or Spread(low, high, dtype.kind == "f").are_probabilities
        )
        plan = make_plan(
            default_names(inputs, probabilities=probabilities), inputs, settings.zero_division
        )
    if plan.summed and not (settings.from_logits or 0 <= low <= high <= 1):
        raise ValueError(f"y_score spans {low} to {high}: {PROBABILITY_RULE}{LOGITS_CURE}")
    return Request(plan, settings, extent, seen)
