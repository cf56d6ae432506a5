"""All that metrics need of some batches, but for the order of their scores."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.plan import Plan
from scoresweep._data.alignment import check_same_order
from scoresweep._data.arrays import concatenate_exactly
from scoresweep._data.binary import BinaryClasses
from scoresweep._data.labels import describe, union
from scoresweep._data.settings import Settings
from scoresweep._data.weights import check_total
from scoresweep._display import counted
from scoresweep._sources.memory.problem import Mask, Problem, ScoreRange
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.scores import BinaryScores
from scoresweep._sources.memory.single_label import SingleLabel
from scoresweep._sources.per_label import LABEL_SIZES
from scoresweep._summaries.counting import count_cells
from scoresweep._summaries.counts import Cells, Counts, LabelCounts, fold_cells, positive_label
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.sums import Sums
from scoresweep._types import Array, ArrayLike

SumKey = tuple[str, bool]  # a metric's name, and whether it is summed for each label
SIZES: SumKey = "sizes", True  # the weight of each label's positives, and of all its rows
_MOST_COUNTED = 2.0**61
_CELLS_A_PART, _FEW_CELLS = (
    64,
    2048,
)  # what a part costs beyond its cells, and what is not worth a fold


def read_batch_problem(
    y_true: ArrayLike,
    y_score: ArrayLike | None,
    y_pred: ArrayLike | None,
    sample_weight: ArrayLike | None,
    settings: Settings,
    groups: ArrayLike | None = None,
) -> Problem | None:
    """`read_problem` for one batch of several. None if the batch has no rows."""
    given = [value for value in (y_score, y_pred) if value is not None]
    weighed = [] if sample_weight is None else [sample_weight]
    if given and all(map(_is_empty, [y_true, *given, *weighed])):
        return None
    return read_problem(
        y_true, y_score, y_pred, sample_weight, settings._replace(in_batches=True), groups=groups
    )


def _is_empty(value: Any) -> bool:
    if hasattr(value, "shape"):
        return 0 in value.shape
    if isinstance(value, (list, tuple)):
        return all(isinstance(item, (list, tuple)) and _is_empty(item) for item in value)
    return hasattr(value, "__len__") and not len(value)


class Schema(NamedTuple):
    """What all the batches must have in common."""

    scores: Literal["vector", "pair", "matrix"] | None
    has_pred: bool = False
    multilabel: bool = False
    columns: Array | None = None  # the label of each column, if there is a matrix
    has_positive: bool = True  # whether the scores have a positive class
    has_groups: bool = False
    names: list[Any] | None = None  # what the first batch called the columns of multiclass scores
    categories: list[Any] | None = None  # of its truth, if they are ordered
    bfloat16: bool = False  # whether all the scores were

    @classmethod
    def of(cls, problem: Problem) -> "Schema":
        inputs = problem.inputs
        has_columns = inputs.multilabel or inputs.scores in ("pair", "matrix")
        columns = problem.scored_labels() if has_columns else None
        return cls(
            inputs.scores,
            problem.has_pred,
            inputs.multilabel,
            columns,
            problem.scores_are_binary,
            names=problem.column_names,
            categories=problem.categories,
            bfloat16=problem.settings.bfloat16,
        )

    def beside(self, bfloat16: bool) -> "Schema":
        """Beside wider scores, bfloat16 ones count as float32."""
        return self._replace(bfloat16=False) if self.bfloat16 and not bfloat16 else self

    def check_like(self, other: "Schema") -> None:
        """`other` is that of the rows which are to be added."""
        if self.names and other.names:
            check_same_order("columns", "the earlier rows", self.names, "y_score", other.names)
        if self.has_groups != other.has_groups:
            these, earlier = ("", "none") if other.has_groups else (" no", "them")
            raise ValueError(f"these rows have{these} groups, but the earlier ones have {earlier}")
        first, second = self.columns, other.columns
        if self[:3] == other[:3] and (first is None or second is None or _are_equal(first, second)):
            return
        mine, theirs = self._describe(), other._describe()
        if mine == theirs and first is not None and second is not None:
            start = int(np.argmax(first.astype(object) != second.astype(object)))
            mine, theirs = (
                f"the labels {describe(labels[start:])} from column {start} on"
                for labels in (first, second)
            )
        raise ValueError(f"these rows have {theirs}, but the earlier ones have {mine}")

    def _describe(self) -> str:
        given = " and ".join(["y_score"] * bool(self.scores) + ["y_pred"] * self.has_pred)
        if self.columns is not None:
            unit = "label" if self.multilabel else "class"
            return f"{given} for {counted(len(self.columns), unit)}"
        return given + (" with one score in each row" if self.scores else "")

    def positive_column(self, settings: Settings) -> int:
        assert self.columns is not None
        return list(self.columns.tolist()).index(positive_label(self.columns, settings.pos_label))

    def numbered(self, settings: Settings) -> Settings:
        """The settings for rows of this layout whose truth has become class numbers or marks."""
        is_pair = self.scores == "pair" and self.has_positive
        return settings._replace(
            task="multilabel" if self.multilabel else settings.task,
            class_axis=None,
            labels=None,
            pos_label=self.positive_column(settings) if is_pair else None,
            ignore_label=None,
            in_batches=True,
        )

    def blank(self, settings: Settings) -> Problem:
        """One row of zeros. It has the `inputs` and the `threshold` of any rows of this layout."""
        row = np.zeros(1 if self.columns is None else (1, len(self.columns)), np.uint8)
        truth = row if self.multilabel else np.zeros(1, np.uint8)
        given = row if self.scores else None, truth if self.has_pred else None
        return read_problem(truth, *given, None, self.numbered(settings))


def _are_equal(first: Array, second: Array) -> bool:
    return len(first) == len(second) and bool((first == second).all())


def sums_of(plan: Plan) -> dict[SumKey, OfSums]:
    by_label = plan.inputs.by_label
    wanted = {
        (metric.stored_name, by_label): formula
        for metric, formula in plan.of_sums
        if formula.takes is not Takes.RANKS
    }
    return wanted | {SIZES: LABEL_SIZES} if wanted and by_label else wanted


def lacks_cells(summary: "Summary", plan: Plan) -> bool:
    """Whether a score matrix must be read again for the table of its predictions."""
    is_matrix = plan.inputs.scores == "matrix" and not summary.schema.has_pred
    return bool(is_matrix and plan.needs_cells and not summary.cells)


def sum_terms(terms: RowTerms, formula: OfSums, plan: Plan) -> Sums:
    has_moments = plan.inputs.variances and any(
        summed is formula and not plan.needs_rows_for_interval(metric)
        for metric, summed in plan.of_sums
    )
    return terms.sums(formula.finish if has_moments else None)


def uses_scores(plan: Plan) -> bool:
    """For anything but predictions."""
    return bool(plan.of_curves) or any(not metric.of_predictions for metric, _ in plan.of_sums)


class Summary(NamedTuple):
    """It pickles, and those of any batches join to that of their rows together.

    `counts` is over the labels of `y_pred` if that is given. Otherwise it is over the numbers of
    the columns, or for one score in a row over 0 and 1, the negative and the positive class.
    """

    schema: Schema
    rows: int  # with the ignored ones, so that a message can name a row
    total: float  # the weight of the others
    weighted: bool
    mask: Mask
    is_empty: bool  # whether all the rows are ignored
    sides: BinaryClasses | None
    score_range: ScoreRange | None  # None if the scores were read for predictions at most
    counts: LabelCounts | None
    sums: dict[SumKey, Sums]
    cells: tuple[Cells, ...] = ()  # the contingency table over the labels of `counts`, in parts
    graded: bool | None = None  # whether the truth is grades, or None if it must not be

    @classmethod
    def of(
        cls,
        problem: Problem,
        plans: Iterable[Plan],
        scored: bool = False,
        cells: bool = False,
        grades: bool = False,
    ) -> "Summary":
        """With the counts, if there are predictions, and with the sums that these plans need.

        `scored` asks for the `score_range` even if no plan does, and `cells` for the table.
        `grades` lets the truth be grades.
        """
        plans, schema = list(plans), Schema.of(problem)
        is_empty = problem.kept is not None and not problem.kept.any()
        facts = schema, problem.rows, problem.total, problem.weights is not None, problem.mask
        if is_empty:
            return cls(*facts, True, None, None, None, {})
        scored = bool(schema.scores) and (scored or any(map(uses_scores, plans)))
        graded = _is_graded(problem) if grades and schema.scores == "vector" else None
        score_range, sides = problem.score_range if scored else None, None
        if graded:
            sides = BinaryClasses(1, None)
        elif schema.scores == "vector" and (scored or not schema.has_pred):
            sides = binary_scores(problem).sides
        sums = {
            key: sum_terms(problem.terms(formula, key[1]), formula, plan)
            for plan in plans
            for key, formula in sums_of(plan).items()
        }
        if not problem.inputs.predictions:
            return cls(*facts, False, sides, score_range, None, sums, (), graded)
        cells |= any(plan.needs_cells for plan in plans)
        counts, table = _count(problem, schema, cells)
        return cls(*facts, False, sides, score_range, counts, sums, table)

    def join(self, other: "Summary") -> "Summary":
        self.schema.check_like(other.schema)
        rows, total = self.rows + other.rows, self.total + other.total
        check_total(total, zero=True)
        facts = (
            self.schema.beside(other.schema.bfloat16),
            rows,
            total,
            self.weighted or other.weighted,
            self.mask.join(other.mask),
        )
        score_range = other.score_range and other.score_range.after(self.rows)
        if self.is_empty or other.is_empty:
            filled = other._replace(score_range=score_range) if self.is_empty else self
            return Summary(*facts, *filled[len(facts) :])  # type: ignore[arg-type]
        graded = self.graded or other.graded or (None if other.graded is None else self.graded)
        if graded is not None and self.sides and other.sides:
            graded |= {self.sides.negative, other.sides.negative} == {0, -1}
        return Summary(
            *facts,
            False,
            self.sides if graded else self.sides and other.sides and self.sides.join(other.sides),
            self.score_range and score_range and self.score_range.join(score_range),
            self.counts and other.counts and _add_counts(self.counts, other.counts, total),
            {key: Sums.join([sums, other.sums[key]]) for key, sums in self.sums.items()},
            _add_cells(self.cells, other.cells),
            graded,
        )


def binary_scores(problem: Problem) -> BinaryScores:
    """Of a problem with one score in a row."""
    assert isinstance(problem, SingleLabel) and isinstance(problem.scores, BinaryScores)
    return problem.scores


def _is_graded(problem: Problem) -> bool | None:
    if problem.weights is not None or problem.inputs.predictions:
        return None
    problem.plan("ndcg")  # which reads the truth as grades, unless it is plainly binary
    return binary_scores(problem).graded is not None


def _count(problem: Problem, schema: Schema, cells: bool) -> tuple[LabelCounts, tuple[Cells, ...]]:
    if not isinstance(problem, SingleLabel):
        return LabelCounts(np.arange(len(problem.counts.labels)), problem.counts.counts), ()
    table: tuple[Cells, ...] = ()
    # The table of two classes follows from their counts.
    if cells and (schema.has_pred or schema.scores == "matrix"):
        table = (count_cells(problem.predictions[0]),)
        found = LabelCounts(table[0].labels, table[0].counts())
    else:
        found = problem.count_as_given()
    if schema.has_pred or schema.columns is None:
        return found, table
    return _over(found, np.arange(len(schema.columns))), table


def _add_cells(first: tuple[Cells, ...], second: tuple[Cells, ...]) -> tuple[Cells, ...]:
    """The later parts are folded in once they outgrow the first, so that the cost stays linear."""
    parts = (*first, *second) if first and second else ()
    if parts and sum(part.size + _CELLS_A_PART for part in parts[1:]) > parts[0].size + _FEW_CELLS:
        return (join_cells(parts),)
    return parts


def join_cells(parts: Sequence[Cells]) -> Cells:
    labels = np.unique(concatenate_exactly([part.labels for part in parts]))
    _, *columns = zip(*(part.relabel(labels) for part in parts), strict=True)
    return fold_cells(labels, *map(np.concatenate, columns))


def _add_counts(first: LabelCounts, second: LabelCounts, total: float) -> LabelCounts:
    labels = first.labels
    if labels.dtype != second.labels.dtype or not _are_equal(labels, second.labels):
        labels = union(labels, second.labels)
        first, second = _over(first, labels), _over(second, labels)
    counts = first.counts.real() if total > _MOST_COUNTED else first.counts
    return LabelCounts(labels, Counts(*map(np.add, counts, second.counts)))


def _over(found: LabelCounts, labels: Array) -> LabelCounts:
    """Over more labels. For one that did not occur, every row is a true negative."""
    counts = found.counts
    table = np.zeros((4, len(labels)), counts.tp.dtype)
    table[3] = counts.support.sum()
    table[:, labels.searchsorted(found.labels.astype(labels.dtype))] = counts
    return LabelCounts(labels, Counts(*table))
