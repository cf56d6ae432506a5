"""A metric: a name, and a function of one summary. Ours and our users' are the same class."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any, Literal, NamedTuple

import numpy as np

from scoresweep._catalogue import user_functions
from scoresweep._catalogue.formulas import (
    Formula,
    OfCurve,
    OfEachLabel,
    OfSums,
    OfTable,
    Smooth,
    Takes,
)
from scoresweep._data.options import check_choice, check_flag
from scoresweep._messages import Message
from scoresweep._public import public
from scoresweep._summaries.counts import Counts, binary_counts
from scoresweep._summaries.search import Best, Goal
from scoresweep._summaries.statistics import Statistics
from scoresweep._types import Array
from scoresweep.exceptions import OptionError

AVERAGES = ("micro", "macro", "weighted", "samples")
SIGNED, UNBOUNDED, ANY_NUMBER = (-1, 1), (0, np.inf), (-np.inf, np.inf)
# For a formula that has a slope everywhere, and keeps its value when all weights are scaled alike.
SMOOTH = ("influence",)
PREFIX_RULES = {
    "best_": "'best_' goes before any metric of predicted labels",
    "threshold:": "'threshold:' goes before a 'best_' name, or one such as 'recall@fpr=0.01'",
}


@public
class Metric:
    """A metric of your own, which goes wherever the name of a metric goes.

    Make one with `Metric.from_counts` or `Metric.from_rows`. It can be pickled if its function can.

    Attributes
    ----------
    name : str
        Its key in a report.
    higher_is_better : bool or None
        None if neither direction is better.
    """

    name: str
    higher_is_better: bool | None

    @classmethod
    def from_counts(
        cls,
        function: Callable[[Array, Array, Array, Array], Any],
        *,
        name: str | None = None,
        higher_is_better: bool | None = True,
    ) -> "Metric":
        """Make a metric of the four counts of one class.

        Parameters
        ----------
        function : callable
            It gets ``(tp, fp, fn, tn)`` as float64 arrays of one length, and returns an array of
            that length. Each place is one table, such as that of a group or a threshold, so the
            function must work element by element. NaN means that the metric is undefined there.
        name : str, optional
            By default, the function's own name.
        higher_is_better : bool or None, default True
            Pass None if neither direction is better.

        Returns
        -------
        Metric

        Examples
        --------
        >>> profit = ss.Metric.from_counts(lambda tp, fp, fn, tn: 9 * tp - 4 * fp, name="profit")
        >>> ss.evaluate([0, 1, 1], y_pred=[1, 1, 0], metrics=profit)["profit"]
        5.0
        """
        name = user_functions.name_of(function, name)
        formula = user_functions.of_counts(function, name)
        return _of_user(Metric.from_counts, function, name, higher_is_better, formula)

    @classmethod
    def from_rows(
        cls,
        function: Callable[[Array, Array], Any],
        *,
        name: str | None = None,
        higher_is_better: bool | None = True,
    ) -> "Metric":
        """Make a metric that is the weighted mean of one value per row.

        Parameters
        ----------
        function : callable
            It gets ``(y_true, y_score)`` for a block of rows, and returns one number for each. The
            truth is 0 or 1, beside the positive class's score. For a multiclass task it is the
            number of the true class's column, beside the matrix of scores. Each entry of a
            multilabel matrix is a binary row. Logits arrive as probabilities.
        name : str, optional
            By default, the function's own name.
        higher_is_better : bool or None, default True
            Pass False for a loss, or None if neither direction is better.

        Returns
        -------
        Metric

        Examples
        --------
        >>> gap = ss.Metric.from_rows(lambda y, p: abs(y - p), name="gap", higher_is_better=False)
        >>> ss.evaluate([0, 1], [0.25, 0.5], metrics=gap)["gap"]
        0.375
        """
        name = user_functions.name_of(function, name)
        formula = user_functions.of_rows(function, name)
        return _of_user(Metric.from_rows, function, name, higher_is_better, formula)

    def average(self, average: Literal["micro", "macro", "weighted", "samples"]) -> "Metric":
        """Make the average of a metric of counts over the labels, named as "f1_macro" is.

        Parameters
        ----------
        average : {"micro", "macro", "weighted", "samples"}

        Returns
        -------
        Metric
        """
        check_choice("average", average, AVERAGES)
        return as_record(self).with_average(average)

    def best(self) -> "Metric":
        """Make the best value that any threshold gives a metric of counts, named as "best_f1" is.

        Every threshold is tried, so the metric need not be monotone or defined everywhere.
        """
        return as_record(self).with_prefix("best_")

    def threshold(self) -> "Metric":
        """Make the threshold at which `Metric.best` is reached, named as "threshold:best_f1" is."""
        return as_record(self).with_prefix("threshold:")


class Parameter(NamedTuple):
    """The number that takes the place of the braces in a name."""

    low: float
    high: float
    brackets: str  # which ends are allowed, such as "(]"
    example: float
    whole: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Record(Metric):
    """Every `Metric` is one of these. The fields beyond its own are no promise to users."""

    name: str
    definition: str
    formula: Formula
    bounds: tuple[float, float] = (0, 1)
    higher_is_better: bool | None = True
    aliases: tuple[str, ...] = ()
    multilabel: Formula | None = None  # if a multilabel task needs a formula of its own
    two_classes: OfTable | None = None  # if the counts are enough for those, and not for more
    closed_forms: tuple[str, ...] = ()  # the methods for an interval, beside the bootstrap
    has_mean: bool = True  # whether a mean over labels makes sense
    takes_average: bool = True  # not so if one label's undefined value could stand for infinity
    is_monotone: bool = True  # as `Goal` has it, for a metric of counts
    symmetric: bool = False  # whether a metric of scores is the same for either positive class
    is_optimum: bool = False  # whether it is the best of all thresholds, which a sample flatters
    is_roc_point: bool = False  # whether it is one rate of the ROC curve, at a given other rate
    averaging: str | None = None
    function: Callable[..., Any] | None = None  # a user's, of which nothing may be assumed
    call: tuple[Callable[..., Any], tuple[Any, ...]] | None = None  # makes it, but for `averaging`

    def __eq__(self, other: object) -> bool:
        same_name = isinstance(other, Record) and self.name == other.name
        return same_name and isinstance(other, Record) and self.function is other.function

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Metric {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.call is None:
            from scoresweep._catalogue.names import read_metric  # which imports this module

            return read_metric, (self.name,)
        if self.averaging:
            return methodcaller("average", self.averaging), (self.with_average(None),)
        return self.call

    @property
    def stored_name(self) -> str:
        """In a saved state, which holds no code. A user's metric may have a built-in one's name."""
        if self.function is None:
            return self.name
        return f"{self.name} ({'from_rows' if isinstance(self.formula, OfSums) else 'from_counts'})"

    @property
    def of_predictions(self) -> bool:
        return self.formula.takes in (Takes.COUNTS, Takes.RANKS)

    @property
    def ranks_classes(self) -> bool:
        return self.formula.takes is Takes.MATRIX

    @property
    def can_average(self) -> bool:
        if isinstance(self.formula, OfSums):
            return self.formula.averaged is not None
        return self.takes_average and isinstance(self.formula, (OfEachLabel, OfCurve))

    @property
    def statistics(self) -> Statistics:
        """What it takes from a curve, which may be nothing."""
        return Statistics.of(self.formula.statistics if isinstance(self.formula, OfCurve) else ())

    @property
    def needs_probabilities(self) -> bool:
        of_curve = any(fold.needs_probabilities for fold in self.statistics.folds)
        return of_curve or self.formula.takes is Takes.PROBABILITIES

    @property
    def needs_values(self) -> bool:
        """Whether it may use the scores themselves, and not only their order."""
        of_rows = self.formula.takes in (Takes.PROBABILITIES, Takes.SCORES)
        return of_rows or any(fold.every_point for fold in self.statistics.folds)

    @property
    def takes_grades(self) -> bool:
        return bool(self.statistics.tops)

    @property
    def smooth(self) -> Smooth | None:
        """For an area."""
        return self.formula.smooth if isinstance(self.formula, OfCurve) else None

    @property
    def search(self) -> Best | None:
        """For an operating point."""
        return next((fold for fold in self.statistics.folds if isinstance(fold, Best)), None)

    @property
    def has_limit(self) -> bool:
        return self.search is not None and bool(self.search.goal.limits)

    def name_with(self, average: str | None) -> str:
        """This name with another average, or with none."""
        stem, at, parameter = self.name.partition("@")
        stem = stem.removesuffix(f"_{self.averaging}") if self.averaging else stem
        return f"{stem}{f'_{average}' if average else ''}{at}{parameter}"

    def with_average(self, average: str | None) -> "Record":
        if average and not self.can_average:
            raise OptionError(
                Message(
                    "{} has no meaning, since {} is not an average over labels. For each label's "
                    "own value, use {evaluate_labels}",
                    self.name_with(average),
                    self.name,
                )
            )
        return replace(self, name=self.name_with(average), averaging=average)

    def with_prefix(self, prefix: str) -> "Record":
        plain = self.with_average(None)
        derived = plain._best() if prefix == "best_" else plain._threshold()
        if derived is None:
            raise OptionError(f"{prefix}{self.name} has no meaning: {PREFIX_RULES[prefix]}")
        call = self.call and (methodcaller(prefix[:-1]), (plain,))
        return replace(derived, function=self.function, call=call).with_average(self.averaging)

    def goal(self) -> Goal:
        """To raise this metric of counts or, if lower is better, its negative."""
        formula, (low, high) = self.two_classes or self.formula, self.bounds
        assert isinstance(formula, (OfEachLabel, OfTable))
        sign = 1 if self.direction() else -1

        def objective(counts: Counts) -> Array:
            if isinstance(formula, OfEachLabel):
                return sign * formula.ratio(counts).value()
            return np.asarray(sign * formula.ratio(binary_counts(*counts)).value().clip(low, high))

        if self.function is not None:
            return Goal(objective, is_monotone=False)
        return Goal(objective, unit=max(-low, 0), is_monotone=self.is_monotone)

    def direction(self) -> bool:
        """Whether higher is better."""
        if self.higher_is_better is None:
            raise ValueError(
                f"{self.name} is better neither higher nor lower, so it cannot choose a model or "
                "a threshold"
            )
        return self.higher_is_better

    def _best(self) -> "Record | None":
        if not isinstance(formula := self.two_classes or self.formula, (OfEachLabel, OfTable)):
            return None
        goal = self.goal()
        search = Best(goal, minds_negatives=isinstance(formula, OfTable) or not goal.is_monotone)
        return Record(
            f"best_{self.name}",
            f"The best value that any threshold gives. {PREFIX_RULES['best_']}.",
            OfCurve((search,), None if self.higher_is_better else lambda value, *_: 0 - value),
            bounds=self.bounds,
            higher_is_better=self.higher_is_better,
            is_optimum=True,
        )

    def _threshold(self) -> "Record | None":
        if (search := self.search) is None or search.gives_threshold:
            return None
        assert isinstance(self.formula, OfCurve)
        return Record(
            f"threshold:{self.name}",
            f"The threshold of an operating point. {PREFIX_RULES['threshold:']}.",
            OfCurve((replace(search, gives_threshold=True),), tail=self.formula.tail),
            bounds=ANY_NUMBER,
            higher_is_better=None,
            has_mean=False,
        )


class Family(NamedTuple):
    """Metrics whose name holds a `{parameter}`. `example` has the formula of the example value."""

    example: Record
    formula: Callable[[Any], Formula]
    parameter: Parameter

    @classmethod
    def of(
        cls,
        name: str,
        definition: str,
        formula: Callable[[Any], Formula],
        parameter: Parameter,
        **fields: Any,
    ) -> "Family":
        example = Record(name, definition, formula(parameter.example), **fields)
        return cls(example, formula, parameter)


def as_record(metric: Metric) -> Record:
    if not isinstance(metric, Record):
        raise OptionError("a Metric must be made by Metric.from_counts or Metric.from_rows")
    return metric


def _of_user(
    maker: Callable[..., Metric],
    function: Callable[..., Any],
    name: str,
    higher_is_better: bool | None,
    formula: Formula,
) -> Record:
    if higher_is_better is not None:
        check_flag("higher_is_better", higher_is_better)
        higher_is_better = bool(higher_is_better)
    return Record(
        name,
        "A user's own metric.",
        formula,
        ANY_NUMBER,
        higher_is_better,
        # A mean over rows is smooth, whatever it is a mean of.
        closed_forms=SMOOTH if isinstance(formula, OfSums) else (),
        function=function,
        call=(functools.partial(maker, name=name, higher_is_better=higher_is_better), (function,)),
    )
