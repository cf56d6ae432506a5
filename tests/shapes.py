"""Distributions of scores that trip sorting schemes. The benchmarks time the same ones."""

import numpy as np


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _with(values, where, other):
    return np.where(where, other, values)


def _matrix_column(z, rng):
    return np.column_stack([_sigmoid(-z), _sigmoid(z)])[:, 1]


# Each turns logits that carry some signal into scores.
SHAPES = {
    "usual": lambda z, rng: _sigmoid(z),
    "logits": lambda z, rng: z,
    "saturated": lambda z, rng: _sigmoid(25 * z),
    "saturated float32": lambda z, rng: _sigmoid(12 * z).astype("f4"),
    "heavy tails": lambda z, rng: z / rng.normal(size=len(z)) ** 4,
    "huge outliers": lambda z, rng: _with(_sigmoid(z), rng.random(len(z)) < 0.002, z * 1e300),
    "infinities": lambda z, rng: _with(z, np.abs(z) > 2, np.copysign(np.inf, z)),
    "narrow band": lambda z, rng: 0.5 + z * 1e-9,
    "two narrow bands": lambda z, rng: np.sign(z) + z * 1e-9,
    "one dominant value": lambda z, rng: _with(_sigmoid(z), rng.random(len(z)) < 0.6, 0.5),
    "signed zeros": lambda z, rng: _with(z, np.abs(z) < 0.5, z * 0.0),
    "some ties": lambda z, rng: _sigmoid(z).round(6),
    "more ties": lambda z, rng: _sigmoid(z).round(5),
    "many ties": lambda z, rng: _sigmoid(z).round(3),
    "constant": lambda z, rng: np.full(len(z), 0.25),
    "float16": lambda z, rng: _sigmoid(z).astype("f2"),
    "sorted": lambda z, rng: np.sort(_sigmoid(z)),
    "sorted, falling": lambda z, rng: np.sort(_sigmoid(z))[::-1].copy(),
    "drifting": lambda z, rng: _sigmoid(z / 10 + np.linspace(-4, 4, len(z))),
    "periodic": lambda z, rng: _with(_sigmoid(z), np.arange(len(z)) % 8 == 0, z * 1e-12),
    "small integers": lambda z, rng: (z * 20).clip(-128, 127).astype("i1"),
    "int32": lambda z, rng: (z * 1e6).astype("i4"),
    "wide integers": lambda z, rng: (z.clip(-7, 7) * 2.0**60).astype("i8"),
    "matrix column": _matrix_column,
}


def scored(n, shape="usual", prevalence=0.5, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < prevalence).astype(np.int64)
    return y, SHAPES[shape](1.5 * y - 0.75 + rng.normal(size=n), rng)


def labelled(n, classes=10, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, classes, n)
    return y, np.where(rng.random(n) < 0.8, y, rng.integers(0, classes, n))


def softmax(n, classes=10, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    odds = np.exp(rng.normal(size=(n, classes)) + 2 * np.eye(classes)[y])
    return y, odds / odds.sum(axis=1, keepdims=True)


def tagged(n, labels=527, prevalence=0.02, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random((n, labels)) < prevalence).astype(np.int64)
    return y, _sigmoid(3 * y - 3 + rng.normal(size=y.shape))


def wide(rows=50_000, classes=1000, skill=3.0, seed=0, y=None):
    """Multiclass logits in float32."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes) if y is None else y
    logits = rng.standard_normal((rows, classes), "f4")
    logits[np.arange(rows), y] += skill
    return y, logits


def as_probabilities(y, logits):
    odds = np.exp(logits)
    return y, odds / odds.sum(axis=1, keepdims=True)


def _usual_matrix(rows, classes, **options):
    return as_probabilities(*wide(rows, classes, **options))


def _long_tailed(rows, classes):
    shares = 1 / np.arange(1, classes + 1)
    y = np.random.default_rng(1).choice(classes, rows, p=shares / shares.sum())
    y[:classes] = np.arange(classes)
    return _usual_matrix(rows, classes, y=y)


def _changed(change):
    def make(rows, classes):
        y, matrix = _usual_matrix(rows, classes)
        return y, change(matrix)

    return make


def _votes(matrix):
    """As a forest of 100 trees gives them, but for rounding: most are 0."""
    return (matrix * 100).round() / 100


# Each makes the truth and a score matrix of some size. The benchmarks time the same ones.
MATRIX_SHAPES = {
    "usual": _usual_matrix,
    "untrained": lambda rows, classes: _usual_matrix(rows, classes, skill=0),
    "reversed": lambda rows, classes: _usual_matrix(rows, classes, skill=-3),
    "long-tailed classes": _long_tailed,
    "sorted by class": lambda rows, classes: _usual_matrix(
        rows, classes, y=np.arange(rows) * classes // rows
    ),
    "logits": wide,
    "tied votes": _changed(_votes),
    "float16": _changed(lambda matrix: matrix.astype("f2")),
    "float64": _changed(lambda matrix: matrix.astype("f8")),
    "column-major": _changed(np.asfortranarray),
    "strided": _changed(lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2]),
}
