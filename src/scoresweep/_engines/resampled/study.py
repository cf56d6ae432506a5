"""One or two models' predictions for the same rows, and how those rows were sampled."""

import math

import numpy as np

from scoresweep._catalogue.names import read_name
from scoresweep._catalogue.plan import Scope
from scoresweep._engines.reports import solve
from scoresweep._engines.whole import Whole
from scoresweep._inputs.alignment import warn_if_misaligned
from scoresweep._inputs.arrays import reject
from scoresweep._inputs.binary import BINARY_ONLY
from scoresweep._inputs.keys import read_keys
from scoresweep._inputs.options import check_choice
from scoresweep._inputs.settings import Settings
from scoresweep._lazy import lazy
from scoresweep._problems.reading import read_single_label
from scoresweep._problems.single_label import SingleLabel
from scoresweep._reduce.grouping import Grouping
from scoresweep._reduce.ordering import row_order
from scoresweep._types import Array, ArrayLike


class Study:
    """`models` maps each argument's name to its scores or, for a metric of counts, its labels."""

    def __init__(
        self,
        y_true: ArrayLike,
        models: dict[str, ArrayLike],
        metric: str,
        settings: Settings,
        sample_weight: ArrayLike | None,
        weights_are: str,
        clusters: ArrayLike | None,
    ) -> None:
        check_choice("weights_are", weights_are, ("sampling", "frequency"))
        settings.check()
        if settings.task == "multilabel":
            raise ValueError(
                "intervals and tests take one class in each row, so not task='multilabel'"
            )
        of_predictions = read_name(metric).of_predictions
        if settings.from_logits and of_predictions:
            raise ValueError(f"from_logits describes scores, but {metric} takes predicted labels")
        warn_if_misaligned(y_true=y_true, **models, sample_weight=sample_weight, clusters=clusters)
        self.problems: list[SingleLabel] = []
        for name, model in models.items():
            if model is None:
                raise TypeError(f"{name} must be an array with one entry a row, not None")
            score, pred = (None, model) if of_predictions else (model, None)
            role = name if pred is None else f"{name} (the predicted labels, for {metric})"
            problem = read_single_label(y_true, score, pred, sample_weight, settings, role)
            if problem.inputs.scores in ("pair", "matrix"):
                raise ValueError(f"{name} is a matrix, but {BINARY_ONLY}")
            self.problems.append(problem)
        self.first = first = self.problems[0]
        self.plan = first.plan(metric)
        (self.choice,) = self.plan.choices
        self.rows = len(first.truth.values)
        self.weights = None if first.weights is None else first.weights.astype(np.float64)
        self.sampled = self.weights is not None and weights_are == "sampling"
        if self.weights is not None and self.sampled:
            self.weights /= self.weights.max()  # keeps their squares in range
        elif self.weights is not None:
            fractions = self.weights != np.floor(self.weights)
            reject("sample_weight", self.weights, fractions, "a frequency is a whole number")
        self.clusters = None
        if clusters is not None:
            keys = read_keys("clusters", clusters, first.shape, None)
            self.clusters = Grouping(keys.size, keys.numbers)
            _check_enough("clusters", self.count_clusters(self.weights))

    @lazy
    def value(self) -> float:
        """The first model's metric, less the second's if there is one."""
        name = self.choice.name
        values = [float(solve(own, self.plan, Whole(own))[name]) for own in self.problems]
        if any(map(math.isnan, values)):
            raise ValueError(f"{name} is undefined: the truth or the predictions lack a class")
        return values[0] - sum(values[1:])

    @property
    def positives(self) -> Array:
        """Marks of the positive rows."""
        return self.first.scores.positives

    def orders(self) -> list[Array]:
        """Each model's rows by falling score: see `row_order`."""
        numbers = np.arange(1.0, self.rows + 1)
        return [row_order(problem.rows_of(Scope.POSITIVE), numbers) for problem in self.problems]

    def weigh(self, marks: Array) -> Array:
        return marks if self.weights is None else marks * self.weights

    def count_clusters(self, amounts: Array | None) -> int:
        assert self.clusters is not None
        return int(np.count_nonzero(self.clusters.total(amounts)))

    def independent_units(self) -> tuple[float, float]:
        """How many clusters or rows stand behind the positives and the negatives."""

        def count(marks: Array) -> float:
            amounts = self.weigh(marks)
            if self.clusters is not None:
                return self.count_clusters(amounts)
            if self.weights is None or self.sampled:
                return int(np.count_nonzero(amounts))
            return float(amounts.sum())

        counts = count(self.positives), count(~self.positives)
        self.check_enough(*counts)
        return counts

    def check_enough(self, positives: float, negatives: float) -> None:
        prefix = "" if self.clusters is None else "clusters with "
        _check_enough(f"{prefix}positives", positives)
        _check_enough(f"{prefix}negatives", negatives)


def _check_enough(what: str, count: float) -> None:
    if count < 2:
        raise ValueError(f"a variance needs at least 2 {what}, but the data has {count:g}")
