"""Rows of every kind, and ways to feed them to accumulators."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import scored, softmax, tagged, wide


class Rows(NamedTuple):
    y_true: Any
    y_score: Any = None
    sample_weight: Any = None
    y_pred: Any = None

    def part(self, rows):
        return Rows(*(None if own is None else own[rows] for own in self))

    def weighed(self):
        shape = self.y_true.shape[:1] if self.y_true.ndim == 2 else self.y_true.shape
        return self._replace(sample_weight=np.random.default_rng(5).random(shape).round(1))

    def split(self, batches, seed=0):
        """In a random order, with some batches empty."""
        rng = np.random.default_rng(seed)
        cuts = np.sort(rng.integers(0, len(self.y_true), batches - 2))
        return map(self.part, np.split(rng.permutation(len(self.y_true)), [cuts[0], *cuts]))


def fed(rows, limit="1GB", folder=None, batches=7, **options):
    acc = ss.Accumulator(limit, folder, **options)
    for batch in rows.split(batches):
        acc.update(**batch._asdict())
    return acc


def open_files(folder, process="self"):
    """Paths that lead to the nameless files which a process has open in a folder."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("only Linux shows nameless files")
    found = []
    for path in Path(f"/proc/{process}/fd").iterdir():
        with suppress(FileNotFoundError):
            found += [path] if os.readlink(path).startswith(f"{folder}/") else []
    return found


def heard(call, *args, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call(*args, **options)
    return result, [str(warning.message) for warning in caught]


def assert_same(got, want, exact=True):
    """Two reports, or two reports by label."""
    assert list(got) == list(want)
    for name, value in want.items():
        np.testing.assert_allclose(got[name], value, rtol=0 if exact else 1e-11, err_msg=name)
    for name, interval in getattr(want, "intervals", {}).items():
        found = got.intervals[name]
        assert found.method == interval.method
        ends = [found.low, found.high], [interval.low, interval.high]
        np.testing.assert_allclose(*ends, rtol=1e-7, err_msg=name)
    for name, low in getattr(want, "low", {}).items():
        ends = [got.low[name], got.high[name]], [low, want.high[name]]
        np.testing.assert_allclose(*ends, rtol=1e-7, atol=1e-12, err_msg=name)
    assert str(got) == str(want)


def _hidden(rows, share=0.2, label=255):
    y, score = rows.y_true.copy(), rows.y_score.copy()
    hidden = np.random.default_rng(2).random(y.shape) < share
    hidden[:3] = True
    y[hidden], score[hidden] = label, np.nan
    return rows._replace(y_true=y, y_score=score)


def _named(y):
    return np.array(["pig", "ant", "owl", "cat", "emu"])[y]


def _kinds(n):
    binary, classes, pair = Rows(*scored(n)), Rows(*softmax(n, 5)), Rows(*softmax(n, 2))
    logits, labels = Rows(*wide(n, 14)), Rows(*tagged(n, 6, 0.3))
    guess, called = classes.y_score.argmax(axis=1), (labels.y_score > 0.3).astype(int)
    pixels = logits.y_true.reshape(-1, 2, 2), logits.y_score.reshape(-1, 2, 2, 14)
    multilabel = {"task": "multilabel"}
    return {
        "binary": (binary, {"threshold": 0.4}),
        "tied binary": (binary._replace(y_score=binary.y_score.round(2).astype("f4")), {}),
        "binary logits": (
            _hidden(Rows(*scored(n, "logits"))),
            {"from_logits": True, "threshold": 0.3, "ignore_label": 255},
        ),
        "binary and predictions": (
            Rows(_named(binary.y_true.astype(int)), binary.y_score, None, _named(guess % 2)),
            {"pos_label": "ant"},
        ),
        "pair": (
            pair._replace(y_true=_named(pair.y_true)),
            {"labels": ["pig", "ant"], "pos_label": "pig"},
        ),
        "classes": (classes, {}),
        "named classes": (
            classes._replace(y_true=_named(classes.y_true)),
            {"labels": _named(np.arange(5))},
        ),
        "classes and predictions": (classes._replace(y_pred=guess[::-1]), {}),
        "logits": (_hidden(logits, label=-100), {"from_logits": True, "ignore_label": -100}),
        "pixels": (
            Rows(pixels[0], np.moveaxis(pixels[1], -1, 1).copy()),
            {"from_logits": True, "class_axis": 1},
        ),
        "hard labels": (Rows(_named(classes.y_true), y_pred=_named(guess)), {}),
        "multilabel": (labels, multilabel | {"threshold": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]}),
        "multilabel with gaps": (
            _hidden(labels),
            multilabel | {"threshold": 0.3, "ignore_label": 255, "labels": list("uvwxyz")},
        ),
        "hard multilabel": (Rows(labels.y_true, y_pred=called), multilabel),
    }


KINDS = _kinds(400)
