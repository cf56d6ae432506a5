"""Each label against the rest, as a binary model of its own."""

from collections.abc import Callable, Iterator

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import BinaryRows
from scoresweep._data.indicators import MISSING
from scoresweep._data.labels import positions
from scoresweep._data.settings import Settings
from scoresweep._intervals.model import Model, sides_of
from scoresweep._intervals.predictions import Indicators, predictions_of
from scoresweep._intervals.units import Sampling, Units
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array


class OneLabel(Model):
    """Its sweep is of the scores as they were given, which as probabilities might round to ties."""

    rows: BinaryRows
    is_swapped: bool  # whether this is the negative class of binary scores

    def _sweep_anew(self, scope: Scope, statistics: Statistics) -> CurveValues:
        return sweep_statistics(self.rows, self.statistics_of(statistics))

    def columns(
        self, scope: Scope, start: int = 0, stop: int | None = None
    ) -> Iterator[BinaryRows]:
        return iter([self.rows])

    def statistics_of(self, statistics: Statistics) -> Statistics:
        return statistics.swapped() if self.is_swapped else statistics


class LabelModels:
    """`labels` are those to score."""

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        labels: Array,
        sampling: Sampling,
    ) -> None:
        self._problem, self._plan, self._sampling = problem, plan, sampling
        self._scored = bool(plan.of_curves or plan.of_sums)
        self._columns = np.arange(len(labels))
        if self._scored and not problem.inputs.multilabel:
            self._columns = positions(labels, problem.scored_labels())
        self._marks: Callable[[int], tuple[Array, Array]]
        if plan.of_counts:
            predictions = predictions_of(problem)
            if isinstance(predictions, Indicators):
                truth, called = predictions.whole()
                self._marks = lambda place: (truth[:, place], called[:, place])
            else:
                places = positions(labels, problem.counts.labels).tolist()
                self._marks = lambda place: predictions.of_label(places[place])

    def model(self, place: int) -> Model:
        problem, scores = self._problem, None
        truth, called = self._marks(place) if self._plan.of_counts else (None, None)
        if self._scored:
            rows, is_swapped, scores = self._scores(int(self._columns[place]))
            negatives, positives = sides_of(rows)
            truth = np.where(negatives | positives, positives, np.uint8(MISSING)).reshape(-1)
        logits = self._scored and problem.settings.from_logits
        settings = Settings("binary", from_logits=logits, ignore_label=MISSING)
        binary = read_problem(truth, scores, called, problem.weights, settings)
        model = OneLabel(binary, self._plan, InMemory(binary), Units(binary, self._sampling))
        if self._scored:
            model.rows, model.is_swapped = rows, is_swapped
        return model

    def _scores(self, column: int) -> tuple[BinaryRows, bool, Array]:
        """The label's sweep, whether that is swapped, and its probabilities or log odds."""
        problem = self._problem
        if problem.inputs.scores == "vector":
            rows = problem.rows_of(Scope.POSITIVE)
            numbers = rows.scores.numbers()
            if column:
                return rows, False, numbers
            numbers = numbers if numbers.dtype.kind == "f" else numbers.astype(np.float64)
            return rows.swapped(), True, -numbers if problem.settings.from_logits else 1 - numbers
        matrix = problem.ranked
        numbers = matrix.scores.with_values(matrix.scores.values[..., column]).numbers().reshape(-1)
        if matrix.softmax is not None and self._plan.of_sums:
            with np.errstate(invalid="ignore"):  # in ignored rows
                numbers = matrix.softmax.log_odds(numbers[:, None])[:, 0]
        return matrix.column(column), False, numbers
