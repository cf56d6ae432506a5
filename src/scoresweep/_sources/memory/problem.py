"""What the sources ask of a problem, whatever its task."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.names import Metrics, read_metrics
from scoresweep._catalogue.plan import Inputs, Plan, Scope, default_metrics, make_plan
from scoresweep._data.arrays import check_not_empty
from scoresweep._data.binary import BinaryRows
from scoresweep._data.labels import read_label_list
from scoresweep._data.settings import Settings
from scoresweep._data.weights import check_countable, check_total, read_element_weights
from scoresweep._display import counted
from scoresweep._lazy import lazy
from scoresweep._messages import Message, Place
from scoresweep._summaries.counts import CoveredCounts, LabelCounts, check_twins, cover
from scoresweep._summaries.grouping import Derive, Grouping
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.ordinal import Ranks, ranks_of
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.sums import Term, rearrange
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError


class Mask(IntEnum):
    """Whether the truth has several axes, each element of which is a row."""

    NONE = 0
    PLAIN = MATRIX = INDICATORS = 1  # saved states hold any of these names

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Mask":
        return cls.NONE if shape[1:] in ((), (1,)) else cls.PLAIN

    def join(self, other: "Mask") -> "Mask":
        return max(self, other)


class ScoreRange(NamedTuple):
    """What tells whether scores are probabilities."""

    low: float
    high: float
    is_float: bool
    off_row: int | None = None  # the first row of a multiclass matrix that does not sum to one

    @property
    def are_probabilities(self) -> bool:
        """Whether the losses count among the headline metrics of such scores."""
        return self.is_float and self.low >= 0 and self.high <= 1 and self.off_row is None

    def check_row_sums(self, from_logits: bool | None, as_probabilities: bool) -> None:
        """For a metric that ranks the columns, or else takes the scores `as_probabilities`."""
        if self.off_row is None or (from_logits is not None and not as_probabilities):
            return
        cure = Message(". To rank each column as it stands, pass {from_logits=False}")
        raise InputError(
            Message(
                "{The rows of y_score do not sum to one}{}. If they are logits, pass "
                "{from_logits=True}{}",
                Place((self.off_row,), ", the first being "),
                ". If not, divide each row by its sum" if as_probabilities else cure,
            )
        )

    def after(self, rows: int) -> "ScoreRange":
        return self if self.off_row is None else self._replace(off_row=rows + self.off_row)

    def join(self, later: "ScoreRange") -> "ScoreRange":
        ends = min(self.low, later.low), max(self.high, later.high)
        off_row = later.off_row if self.off_row is None else self.off_row
        return ScoreRange(*ends, self.is_float or later.is_float, off_row)


class Problem:
    """Checked rows, left where they lie. Whatever takes a pass over them is done on first use."""

    inputs: Inputs
    threshold: Any
    mask = Mask.NONE
    has_pred = False  # whether y_pred was given
    column_names: list[Any] | None = None  # of multiclass scores, which all batches must agree on
    categories: list[Any] | None = None  # of the truth, if they are ordered
    independent_items: int | None = None  # if intervals take those of the first axis as their units

    def __init__(
        self, settings: Settings, shape: tuple[int, ...], sample_weight: ArrayLike | None
    ) -> None:
        """`shape` is the shape of the rows, as weights and keys must have it."""
        self.settings, self.shape = settings, shape
        self.weights = read_element_weights(sample_weight, shape)

    def _measure(self, rows: int, kept: Array | None) -> None:
        """`kept` marks the rows that are not ignored, and is None if all are."""
        self.rows, self.kept = rows, kept
        self.total: float = rows if kept is None else int(np.count_nonzero(kept))
        partial = self.settings.in_batches
        check_not_empty("y_true", rows if partial else int(self.total))
        if self.weights is not None:
            self.total = check_countable(self.weights, negative=False, all_zero=partial).total_size
            if kept is not None:
                self.total = float(self.weights.sum(where=kept, dtype=np.float64))
                check_total(self.total, zero=partial)

    def plan(self, metrics: Metrics | None, by_label: bool = False) -> Plan:
        inputs = self.inputs
        if by_label:
            inputs = inputs._replace(
                scores=inputs.scores and "vector", multilabel=False, by_label=True
            )
        if metrics is not None:
            return make_plan(read_metrics(metrics), inputs, self.settings.zero_division)
        defaults = default_metrics(
            inputs,
            scores_binary=by_label or self.scores_are_binary,
            probabilities=bool(inputs.scores)
            and bool(self.settings.from_logits or self.score_range.are_probabilities),
            predictions_binary=by_label or (inputs.predictions and self.predictions_are_binary),
        )
        return make_plan(defaults, inputs, self.settings.zero_division)

    def cover(self, found: LabelCounts, listed: Array | None, pos_label: Label) -> CoveredCounts:
        """The counts of a single-label task, with the classes that its averages cover."""
        settings = self.settings
        if self.has_pred and not settings.in_batches:
            check_twins(found.labels, lambda: found.counts, listed)
        table = cover(found, listed, pos_label, settings.is_binary)
        if settings.ignore_label is None:
            return table
        return table._replace(covered=table.covered & ~settings.is_ignored(table.labels))

    def rank_terms(
        self,
        formula: OfSums,
        actual: Array,
        called: Array,
        weights: Array | None,
        kept: Array | None,
    ) -> RowTerms:
        """Of rows or cells, given by their places among the labels of `counts`."""
        listed = self.categories if self.settings.labels is None else self.settings.labels
        order = None if listed is None else read_label_list(listed, None)
        ranks, size = ranks_of(self.counts.labels, order)

        def block(rows: slice) -> tuple[Sequence[Term], Array | None]:
            sides = ranks.take(np.array([actual[rows], called[rows]], np.intp), mode="clip")
            terms = formula.terms(Ranks(sides[0], sides[1], size))
            if kept is None:
                return terms, None
            return [rearrange(kept[rows].__mul__, term) for term in terms], kept[rows]

        return RowTerms(block, actual.shape, weights)

    @lazy
    def ignored_columns(self) -> Array | None:
        """Marks of the columns of multiclass scores whose class is ignored, if there are any."""
        if self.settings.ignore_label is None or self.inputs.multilabel:
            return None
        marks = self.settings.is_ignored(self.scored_labels())
        return marks if marks.any() and self.inputs.scores != "vector" else None

    def rows_of(self, scope: Scope) -> BinaryRows:
        """The rows of one sweep. For each label's, see `ranked`."""
        return self.ranked.pooled()

    @property
    def scores_are_binary(self) -> bool:
        """Whether the scores have a positive class."""
        return False

    @property
    def predictions_are_binary(self) -> bool:
        return False

    @lazy
    def score_range(self) -> ScoreRange:
        """Of the scores, which are all checked."""
        raise NotImplementedError

    @lazy
    def ranked(self) -> ScoreMatrix:
        """The matrix whose columns are ranked."""
        raise NotImplementedError

    @lazy
    def counts(self) -> CoveredCounts:
        raise NotImplementedError

    def count_groups(self, grouping: Grouping, derive: Derive) -> Array:
        """Over the labels of `counts`."""
        raise NotImplementedError

    def terms(self, formula: OfSums, by_label: bool = False) -> RowTerms:
        raise NotImplementedError

    def scored_labels(self) -> Array:
        """The label of each column of scores."""
        raise NotImplementedError

    def each_label(self, scored: bool) -> Array:
        """The labels to score one by one. `scored` says whether the scores will be read."""
        return self.scored_labels()

    def positives_of_rows(self) -> Array | None:
        """How many positives each row has, if there is such a thing as a positive."""
        raise NotImplementedError

    def describe(self) -> str:
        """How the input was read."""
        parts = [self.title(), "element by element" if self.mask else ""]
        parts.append("from logits" if self.settings.from_logits else "")
        if self.independent_items:
            parts.append(f"{counted(self.independent_items, 'item')} as the units")
        return ", ".join(filter(None, parts))

    def title(self) -> str:
        """The task."""
        raise NotImplementedError
