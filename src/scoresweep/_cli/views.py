"""The sweeps and the confusion tables behind the plots and the threshold table."""

import argparse
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

import scoresweep as ss
from scoresweep._cli.labels import IGNORED
from scoresweep._cli.scoring import Held
from scoresweep._results.drawing import CURVE_POINTS
from scoresweep._summaries.curve_shapes import spaced_points
from scoresweep._summaries.curves import Curves
from scoresweep._types import Array

MOST_CURVES = 10  # of the labels of a matrix, since Matplotlib then repeats its colours


class Views:
    """Of all the rows together. Each is keyed by model or, for a matrix of scores, by label."""

    def __init__(self, rows: Held, options: argparse.Namespace) -> None:
        self._rows, self._options = rows, options
        self._pos_label = rows.settings["pos_label"]
        self.is_matrix = bool(options.proba or options.multilabel)
        self.labels: list[Any] = rows.settings["labels"] or []

    @cached_property
    def sweeps(self) -> dict[str, ss.Sweep]:
        """Those with both classes. Binary logits stay logits, so that no ties arise."""
        return self._sweeps(self._options.from_logits and not self._is_binary_by_column)

    @cached_property
    def threshold_sweeps(self) -> dict[str, ss.Sweep]:
        """On the scale of --threshold."""
        differs = self._options.from_logits and self._is_binary_by_column
        return self._sweeps(True) if differs else self.sweeps

    @property
    def _is_binary_by_column(self) -> bool:
        return bool(self._options.score or self._options.multilabel)

    def _sweeps(self, as_probabilities: bool) -> dict[str, ss.Sweep]:
        batch, options = self._rows.batch, self._options
        if options.pred or options.graded:
            return {}
        sweeps = {}
        for model, scores in batch.models.items():
            scores = self._probabilities(scores) if as_probabilities else scores
            if not self.is_matrix:
                sweeps[model] = ss.Sweep(
                    batch.truth, scores, pos_label=self._pos_label, sample_weight=batch.weights
                )
            for place, label in enumerate(self.labels[:MOST_CURVES] if self.is_matrix else []):
                truth = batch.truth[:, place] if options.multilabel else batch.truth == label
                ignored = IGNORED if options.multilabel else None
                sweeps[str(label)] = ss.Sweep(
                    truth, scores[:, place], sample_weight=batch.weights, ignore_label=ignored
                )
        return {name: own for name, own in sweeps.items() if own.at(np.inf).matrix.any(1).all()}

    def _probabilities(self, logits: Array) -> Array:
        logits = logits.astype(np.float64)
        if self._is_binary_by_column:
            return np.asarray(np.exp(-np.logaddexp(0, -logits)))
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)))

    @cached_property
    def confusions(self) -> dict[str, ss.Confusion]:
        batch, options = self._rows.batch, self._options
        if options.multilabel:
            return {}
        if options.score or options.threshold is not None:
            cut = options.threshold
            sweeps = {} if cut is None else self.threshold_sweeps
            if self.is_matrix:  # of two classes, where the threshold is the positive one's
                positive = str(1 if self._pos_label is None else self._pos_label)
                sweeps = {name: own for name, own in sweeps.items() if name == positive}
            return {name: sweep.at(cut) for name, sweep in sweeps.items()}
        ((model, values),) = batch.models.items()
        predicted = np.array(self.labels)[values.argmax(axis=1)] if options.proba else values
        return {model: ss.Confusion(batch.truth, predicted, sample_weight=batch.weights)}


def outline(ranges: Iterable[Curves]) -> ss.Sweep:
    """A sweep through a few true points of a long one, from the sweeps of its ranges."""
    parts = [(np.zeros(1), np.zeros(1))]
    for curve in ranges:
        tp, fp = curve.tp + parts[-1][0][-1], curve.fp + parts[-1][1][-1]
        precision = np.r_[1, tp[1:] / (tp[1:] + fp[1:])]
        shapes = (tp, fp), (tp / (tp[-1] or 1), precision)
        kept = np.union1d(*(spaced_points(x, y, CURVE_POINTS) for x, y in shapes))
        parts.append((tp[kept], fp[kept]))
    gains = [np.diff(np.concatenate(counts)) for counts in zip(*parts, strict=True)]
    size = len(gains[0])
    scores = np.tile(-np.arange(size), 2)
    return ss.Sweep(np.repeat([1, 0], size), scores, sample_weight=np.concatenate(gains))
