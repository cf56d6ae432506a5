"""Small inputs for each task, each with one thing that entry points tend to get wrong."""

import math
from typing import Any, NamedTuple

import numpy as np

ROWS, CLASSES, LABELS, IGNORED = 42, 7, 3, 255
TASKS = ["binary", "multiclass", "multilabel"]
TWISTS = [
    "plain",
    "ties",
    "weights",
    "absent label",
    "weightless label",
    "ignored",
    "logits",
    "absent label left out",
    "absent label as 1",
]


class Case(NamedTuple):
    task: str
    y: np.ndarray
    score: np.ndarray
    probabilities: np.ndarray
    threshold: float | None
    weights: np.ndarray | None = None
    labels: list | None = None
    ignore_label: int | None = None
    from_logits: bool = False
    zero_division: Any = "warn"

    def options(self, *names):
        return {name: getattr(self, name) for name in names}

    def all_options(self):
        shared = "task threshold labels ignore_label from_logits zero_division"
        return self.options(*shared.split())

    def predictions(self):
        if self.task == "multiclass":
            return self.probabilities.argmax(axis=1)
        return (self.probabilities >= self.threshold).astype(int)

    def part(self, rows):
        weights = None if self.weights is None else self.weights[rows]
        arrays = {name: getattr(self, name)[rows] for name in ("y", "score", "probabilities")}
        return self._replace(weights=weights, **arrays)

    def without_ignored(self):
        """For entry points that have no `ignore_label`."""
        kept = (self.y != self.ignore_label).reshape(len(self.y), -1).all(axis=1)
        return self.part(kept)._replace(ignore_label=None)


def make_case(task, twist):
    rng = np.random.default_rng(TWISTS.index(twist))
    width = {"binary": 2, "multiclass": CLASSES, "multilabel": LABELS}[task]
    y = rng.permutation(np.arange(ROWS) % width)
    marks = rng.random((ROWS, width)) < 0.4 if task == "multilabel" else np.eye(width)[y]
    y = marks.astype(int) if task == "multilabel" else y
    logits = 2.0 * marks - 1 + rng.normal(size=marks.shape)
    options = {}
    if twist == "ties":
        logits = logits.round()
    if twist in ("weights", "weightless label", "ignored"):
        options["weights"] = rng.integers(0 if twist != "ignored" else 1, 5, ROWS) * 0.375
    if twist.startswith("absent"):  # the last label is never true, nor predicted
        y = np.where(np.arange(width) == width - 1, 0, y) if y.ndim == 2 else y % (width - 1)
        logits[:, -1] -= 9
        options["labels"] = list(range(width)) if task == "multiclass" else None
        options["zero_division"] = {"out": math.nan, "1": 1}.get(twist.split()[-1], "warn")
    if twist == "weightless label":  # only rows that weigh nothing have it, true or predicted
        has_it = marks[:, -1] > 0
        options["weights"][has_it], logits[~has_it, -1] = 0, logits[~has_it, -1] - 9
    probabilities = 1 / (1 + np.exp(-logits))
    if task == "binary":
        logits, probabilities = logits[:, 1], probabilities[:, 1]
    if task == "multiclass":
        odds = np.exp(logits)
        probabilities = odds / np.sort(odds).sum(axis=1, keepdims=True)
    score = (logits if twist == "logits" else probabilities).copy()
    if twist == "ignored":
        hidden = rng.random(y.shape) < 0.2
        hidden[3] = True
        y[hidden], score[hidden], options["ignore_label"] = IGNORED, np.nan, IGNORED
    threshold = None if task == "multiclass" else 0.5
    return Case(task, y, score, probabilities, threshold, from_logits=twist == "logits", **options)
