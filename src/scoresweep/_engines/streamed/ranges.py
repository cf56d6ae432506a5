"""Metrics from one range of scores at a time, for the accumulator and for Dask alike."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from scoresweep._inputs.arrays import concatenate_exactly
from scoresweep._inputs.numbers import read_numbers
from scoresweep._inputs.options import check_threshold
from scoresweep._inputs.weights import check_total
from scoresweep._objects.report import Report, make_report
from scoresweep._reduce.rowwise import loss_of_rows, sum_rows
from scoresweep._summaries import names
from scoresweep._summaries.formulas import binary_counts
from scoresweep._summaries.names import Metric
from scoresweep._summaries.tally import Tally, finish_areas
from scoresweep._types import Array


class Extent(NamedTuple):
    """What must be known of all the rows before any range is scored."""

    positives: float
    negatives: float
    ends: Array  # the lowest and the highest score; empty if there are no rows
    weighted: bool

    @classmethod
    def of(cls, tally: Tally) -> "Extent":
        ends = tally.thresholds[[-1, 0] if len(tally.thresholds) else []]
        return cls(tally.positives, tally.negatives, ends, tally.weighted)

    def join(self, other: "Extent") -> "Extent":
        if not len(self.ends) or not len(other.ends):
            return self if len(self.ends) else other
        ends = np.sort(concatenate_exactly([self.ends, other.ends]))
        totals = self.positives + other.positives, self.negatives + other.negatives
        check_total(sum(totals), zero=True)
        return Extent(*totals, ends[[0, -1]], self.weighted or other.weighted)


NO_ROWS = Extent(0.0, 0.0, np.empty(0), False)


class RangeSums(NamedTuple):
    areas: Array
    # TP and FP, the same at or above the threshold, then the sum of each loss.
    amounts: Array


class Request(NamedTuple):
    metrics: list[Metric]
    threshold: Any
    extent: Extent

    def sum_range(self, tally: Tally, tp_before: float, fp_before: float) -> RangeSums:
        """`tally` is the range's own sweep. It is used up."""
        amounts = [tally.positives, tally.negatives, 0.0, 0.0]
        if self.threshold is not None:
            # Compared in the dtype of all the scores, as one array of them would be.
            scores = tally.thresholds.astype(self.extent.ends.dtype, copy=False)
            point = tally._replace(thresholds=scores).point_at(self.threshold)
            amounts[2:] = tally.tp[point], tally.fp[point]
        amounts += [self._loss(tally, name) for name in self.losses_wanted]
        np.add(tally.tp, tp_before, out=tally.tp)
        np.add(tally.fp, fp_before, out=tally.fp)
        tally = tally._replace(weighted=self.extent.weighted)
        areas = tally.sums(names.wanted_areas(self.metrics), *self.extent[:2])
        return RangeSums(areas, np.array(amounts))

    @property
    def losses_wanted(self) -> list[str]:
        return [metric.name for metric in self.metrics if metric.name in names.LOSSES]

    def _loss(self, tally: Tally, name: str) -> float:
        scores = tally.thresholds.astype(self.extent.ends.dtype, copy=False)
        column, total = read_numbers("y_score", scores)[:, None], 0.0
        for label, counts in enumerate([tally.fp, tally.tp]):
            losses = loss_of_rows(name, np.broadcast_to(label, len(column)), column)
            total += float(sum_rows(losses, column.shape, np.diff(counts)).numerator)
        return total

    def report(self, ranges: Iterable[RangeSums]) -> Report:
        areas, amounts = zip(*ranges, strict=True)
        positives, negatives, tp, fp, *losses = np.sum(amounts, axis=0)
        for found, expected in zip((positives, negatives), self.extent[:2], strict=True):
            if not math.isclose(found, expected, rel_tol=1e-9 * self.extent.weighted):
                raise RuntimeError("the input gave different rows when it was read a second time")
        found, _, _ = finish_areas(np.concatenate(areas), *self.extent[:2], self.extent.weighted)
        counts = binary_counts(tp, fp, positives - tp, negatives - fp)
        sums = dict(zip(self.losses_wanted, losses, strict=True))

        def value(metric: Metric) -> Any:
            if metric.of_counts:
                return metric.from_counts(counts)
            if metric.name in sums:
                return sums[metric.name] / (positives + negatives)
            return found[names.AREAS[metric.base]]

        values = {metric.name: value(metric) for metric in self.metrics}
        return make_report(values, positives + negatives, self.extent.weighted, self.threshold)


def check_request(metrics: str | Iterable[str] | None, threshold: Any) -> list[Metric] | None:
    """What can be checked before any row is read."""
    if threshold is not None:
        check_threshold(threshold)
    if metrics is None:
        return None
    chosen = names.read_metrics(metrics)
    names.check_inputs(chosen, scores=True, matrix=False, hard_labels=threshold is not None)
    return chosen


def make_request(metrics: list[Metric] | None, threshold: Any, extent: Extent) -> Request:
    if not len(extent.ends):
        raise ValueError("there is nothing to score: no row has been counted")
    low, high = extent.ends.tolist()
    if metrics is None:
        chosen = list(names.AREAS)
        chosen += names.LOSSES if names.are_probabilities(extent.ends.dtype, low, high) else []
        chosen += names.HEADLINE_BINARY if threshold is not None else []
        metrics = names.read_metrics(chosen)
    request = Request(metrics, threshold, extent)
    if request.losses_wanted and not 0 <= low <= high <= 1:
        raise ValueError(
            f"{request.losses_wanted[0]} needs probabilities, but y_score spans {low} to {high}"
        )
    return request
