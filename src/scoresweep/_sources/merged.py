"""The reports of batches that are gone, from their summary and the sweeps of their scores."""

import copy
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.arrays import check_not_empty
from scoresweep._data.grades import check_unweighted
from scoresweep._data.labels import read_label_list, union
from scoresweep._data.numbers import PROBABILITY_RULE
from scoresweep._data.settings import LOGITS_CURE, Settings
from scoresweep._data.weights import check_total
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._sources.memory.multilabel import multilabel_title
from scoresweep._sources.memory.problem import Problem, ScoreRange
from scoresweep._sources.memory.scores import binary_classes
from scoresweep._sources.memory.single_label import binary_labels, task_title
from scoresweep._sources.summary import Summary, join_cells, sums_of
from scoresweep._summaries.counts import (
    Cells,
    Counts,
    CoveredCounts,
    LabelCounts,
    fold_cells,
)
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._summaries.variances import Moments
from scoresweep._types import Array
from scoresweep.exceptions import InputError

# With one score in a row, the labels of `Scope.EACH_LABEL` are the negative and the positive class.
Sweeper = Callable[[Scope, Statistics], CurveValues]
_IN_MEMORY = ". Or gather the rows, and score them in memory"


class MergedBatches(Problem):
    """Batches as one problem. It makes the plan, and then the report, that all their rows would."""

    def __init__(self, summary: Summary | None, settings: Settings) -> None:
        check_not_empty("y_true", int(summary is not None and not summary.is_empty))
        assert summary is not None
        check_total(summary.total, zero=False)
        settings = settings._replace(bfloat16=summary.schema.bfloat16)
        self.summary, self.schema, self.settings = summary, summary.schema, settings
        blank = self.schema.blank(settings)
        self.inputs, self.threshold = blank.inputs, blank.threshold
        self.total, self.mask, self.categories = summary.total, summary.mask, self.schema.categories
        self.weights = np.empty(0) if summary.weighted else None
        self._listed = None if settings.labels is None else read_label_list(settings.labels, None)
        self.has_pred, self._is_scored = self.schema.has_pred, not self.schema.has_pred

    def check(self, plan: Plan) -> None:
        """Refuse a plan that these rows do not fit."""
        if self.summary.graded and (others := [m for m in plan.metrics if not m.takes_grades]):
            raise InputError(
                Message(
                    "{y_true} has more than two values, but {} needs two classes. If they are "
                    "grades, ask only for metrics of the top rows, such as ndcg@10",
                    others[0].name,
                )
            )
        if self.summary.weighted and plan.has_tops:
            check_unweighted(self.weights)
        if (
            self.schema.scores == "pair"
            and not plan.inputs.by_label
            and Scope.POSITIVE in plan.statistics
        ):
            self.schema.positive_column(self.settings)
        score_range = self.summary.score_range
        if score_range and _uses_probabilities(plan) and not self.settings.from_logits:
            low, high = score_range[:2]
            if not 0 <= low <= high <= 1:
                raise InputError(
                    Message(
                        "{y_score} spans {} to {}: {}{}", low, high, PROBABILITY_RULE, LOGITS_CURE
                    )
                )
        if score_range and (plan.of_curves or _uses_probabilities(plan)):
            score_range.check_row_sums(self.settings.from_logits, _uses_probabilities(plan))
        if Scope.POOLED in plan.statistics and self.ignored_columns is not None:
            raise InputError(
                Message(
                    "{} cannot leave out the column of {ignore_label} in batches: use the macro "
                    "or the weighted average",
                    plan.of_curves[Scope.POOLED][0].name,
                )
            )

    def begin(self, plan: Plan) -> None:
        self._is_scored |= bool(plan.of_curves or sums_of(plan))

    @property
    def scores_are_binary(self) -> bool:
        return self.schema.has_positive

    @property
    def predictions_are_binary(self) -> bool:
        return self.blank_table().positive is not None

    @property
    def width(self) -> int:
        """How many labels a group's summaries run over."""
        if self.schema.columns is not None:
            return len(self.schema.columns)
        return len(self.counts.labels) if self.schema.has_pred else 2

    def blank_table(self) -> CoveredCounts:
        """Over the labels that the predictions have at any threshold. Its counts mean nothing."""
        if self.schema.has_pred:
            return self.counts
        return self._cover(LabelCounts(np.arange(self.width), Counts(*np.zeros((4, self.width)))))

    def of_group(self, summary: Summary) -> "MergedBatches":
        """One group, with the classes of all the rows. Its averages cover those that it has."""
        group = copy.copy(self)
        group.settings = self.settings._replace(in_batches=True)  # all the rows have been checked
        group.summary, group.total = summary._replace(sides=self.summary.sides), summary.total
        if summary.counts is not None:
            table, (labels, counts, *_) = self.blank_table(), group._cover(summary.counts)
            counts = LabelCounts(labels, counts).select(table.labels)
            is_listed = self._listed is not None or self.schema.multilabel
            covered = table.covered if is_listed else counts.occurs
            group.counts = table._replace(counts=counts, covered=covered)
        return group

    @lazy
    def score_range(self) -> ScoreRange:
        assert self.summary.score_range is not None
        return self.summary.score_range

    @lazy
    def counts(self) -> CoveredCounts:
        assert self.summary.counts is not None
        return self._cover(self.summary.counts)

    def cells(self, needed: bool) -> Cells:
        """The contingency table. Unless it is `needed`, any with the same hits will do."""
        labels, counts, *_ = self.counts
        if parts := self.summary.cells:
            cells = join_cells(parts)
            if not self.schema.has_pred:
                cells = cells._replace(labels=self.scored_labels()[cells.labels.astype(np.intp)])
            return fold_cells(*cells.relabel(labels))
        if len(labels) > 2 and needed:
            raise ValueError(
                "kappa_quadratic and the intervals of counts need to know which classes were "
                "mistaken for which, and that table outgrew memory_limit or was not saved. Only "
                "accuracy has an interval without it"
            )
        places = np.arange(len(labels))
        pairs = np.tile(places, 2), np.append(places, np.roll(places, 1))
        return fold_cells(labels, *pairs, np.append(counts.tp, counts.fn))

    def _cover(self, found: LabelCounts) -> CoveredCounts:
        schema, listed, pos_label = self.schema, self._listed, self.settings.pos_label
        if schema.multilabel:
            labels = self.scored_labels()
            return CoveredCounts(labels, found.counts, None, np.ones(len(labels), bool))
        if not schema.has_pred:
            classes = self.scored_labels()[found.labels.astype(np.intp)]
            found = LabelCounts(classes, found.counts).sorted()
            pos_label = self.summary.sides.positive if self.summary.sides else pos_label
        elif listed is None and schema.columns is not None:
            listed = union(found.labels, schema.columns)
        return self.cover(found, listed, pos_label)

    def scored_labels(self) -> Array:
        if self.schema.columns is not None:
            return self.schema.columns
        (sides, counts), others = (self.summary.sides, self.summary.counts), self._listed
        assert sides is not None
        if others is None and counts is not None and self.schema.has_pred:
            others = counts.labels
        return binary_classes(sides, lambda: others)

    def each_label(self, scored: bool) -> Array:
        if self.schema.has_pred and not (scored or self.schema.multilabel):
            return self.counts.labels if self._listed is None else self._listed
        classes = self.scored_labels()
        return binary_labels(classes, self._listed) if self.schema.scores == "vector" else classes

    def title(self) -> str:
        if self.summary.graded:
            return "graded"
        if self.schema.multilabel:
            return multilabel_title(len(self.scored_labels()))
        if self._is_scored:
            return task_title(self.scores_are_binary, len(self.scored_labels()))
        return task_title(self.counts.positive is not None, len(self.counts.labels))


class Question(NamedTuple):
    """What is asked of some batches."""

    settings: Settings
    metrics: tuple[Record, ...] | None
    by_label: bool = False
    weights_are: str | None = None  # None if no intervals are wanted

    def plan(self, problem: Problem) -> Plan:
        plan = problem.plan(self.metrics, self.by_label)
        if self.weights_are is None:
            return plan
        for metric in plan.metrics:
            if reason := plan.needs_rows_for_interval(metric):
                raise InputError(
                    Message(
                        "the interval of {} needs all the rows at once, because {}. Leave it out "
                        "of {metrics}, or ask without a {level}{}",
                        metric.name,
                        reason,
                        _IN_MEMORY,
                    )
                )
        return plan.with_variances()

    def checked_plan(self, merged: MergedBatches) -> Plan:
        """Refuse what these rows cannot answer, before any work is done for it."""
        merged.check(plan := self.plan(merged))
        if self.weights_are is None:
            return plan
        if merged.summary.weighted and self.weights_are != "frequency":
            raise InputError(
                Message(
                    "an interval needs each row's own {sample_weight}, and batches keep only sums. "
                    "If the weights are numbers of equal rows, pass weights_are='frequency'{}",
                    _IN_MEMORY,
                )
            )
        if merged.total % 1:
            raise InputError(
                Message("{sample_weight} has fractions, but a frequency is a whole number")
            )
        if merged.mask:
            raise InputError(
                Message(
                    "{y_true} has several axes, so each item of its first axis is one unit of an "
                    "interval, and batches do not keep the items apart{}",
                    _IN_MEMORY,
                )
            )
        return plan


def _uses_probabilities(plan: Plan) -> bool:
    return any(formula.takes is Takes.PROBABILITIES for _, formula in plan.of_sums)


class Summarised:
    """A `Source` of merged batches, whose summary must have the plan's counts and sums."""

    def __init__(self, merged: MergedBatches, plan: Plan, sweep: Sweeper) -> None:
        self.merged, self.plan, self._sweep = merged, plan, functools.cache(sweep)
        self._keys = {formula: key for key, formula in sums_of(plan).items()}

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return derive(self.merged.counts)

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        found = self._sweep(scope, statistics)
        if scope is not Scope.EACH_LABEL or (ignored := self.merged.ignored_columns) is None:
            return found
        return found._replace(negatives=found.negatives * ~ignored)  # so no average takes them in

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        if formula.takes is Takes.RANKS:
            return self.merged.rank_terms(formula, *self.merged.cells(True)[1:], None).total()
        return self.merged.summary.sums[self._keys[formula]].rounded()

    def moments(self, formula: OfSums) -> Moments:
        moments = self.merged.summary.sums[self._keys[formula]].moments
        assert moments is not None
        return moments


def no_sweep(scope: Scope, statistics: Statistics) -> CurveValues:
    """The `Sweeper` of a summary whose rows are not needed, or have been let go."""
    raise AssertionError("there are no rows to sweep")
