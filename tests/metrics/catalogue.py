"""Every drop-in function, with the kinds of input it takes and the options to try."""

import math

import numpy as np

import scoresweep as ss

AVERAGES = ["binary", "micro", "macro", "weighted", "samples", None]
PER_LABEL = {
    "average": AVERAGES,
    "zero_division": ["warn", 0, 1, math.nan],
    "labels": "labels",
    "pos_label": "label",
}
HARD, SINGLE = ["two labels", "labels", "indicators"], ["two labels", "labels"]
CURVE = {"pos_label": "label", "drop_intermediate": [False, True]}
AREA = {"average": AVERAGES[1:]}
AREAS = ["scores", "softmax", "label scores"]
FLAG = [False, True]
PROBABILITIES = ["probabilities", "softmax", "two columns", "one-hot"]
GAINS = {"k": [None, 1, 3]}

# name: (kinds of input, options). "label" and "labels" stand for choices drawn from the data.
CATALOGUE = {
    "accuracy_score": (HARD, {"normalize": FLAG}),
    "average_precision_score": (AREAS, {**AREA, "pos_label": "label"}),
    "balanced_accuracy_score": (SINGLE, {"adjusted": FLAG}),
    "brier_score_loss": (PROBABILITIES, {"pos_label": "label", "scale_by_half": ["auto", *FLAG]}),
    "class_likelihood_ratios": (
        ["two labels"],
        {"replace_undefined_by": [np.nan, 1.0, {"LR+": 5.0, "LR-": 0.5}]},
    ),
    "classification_report": (
        HARD,
        {"output_dict": FLAG, "digits": [2, 4], "labels": "labels", "zero_division": ["warn", 1]},
    ),
    "cohen_kappa_score": (SINGLE, {"weights": [None, "linear", "quadratic"], "labels": "labels"}),
    "confusion_matrix": (SINGLE, {"normalize": [None, "true", "pred", "all"], "labels": "labels"}),
    "confusion_matrix_at_thresholds": (["scores"], {"pos_label": "label"}),
    "coverage_error": (["label scores"], {}),
    "d2_brier_score": (PROBABILITIES, {"pos_label": "label"}),
    "d2_log_loss_score": (PROBABILITIES, {}),
    "dcg_score": (["gains"], {**GAINS, "log_base": [2, 10]}),
    "det_curve": (["scores"], CURVE),
    "f1_score": (HARD, PER_LABEL),
    "fbeta_score": (HARD, {**PER_LABEL, "beta": [0, 0.5, 2, math.inf]}),
    "hamming_loss": (HARD, {}),
    "hinge_loss": (["scores", "softmax"], {}),
    "jaccard_score": (HARD, {**PER_LABEL, "zero_division": ["warn", 0, 1]}),
    "label_ranking_average_precision_score": (["label scores"], {}),
    "label_ranking_loss": (["label scores"], {}),
    "log_loss": (PROBABILITIES, {"normalize": FLAG}),
    "matthews_corrcoef": (SINGLE, {}),
    "multilabel_confusion_matrix": (HARD, {"samplewise": FLAG, "labels": "labels"}),
    "ndcg_score": (["gains"], GAINS),
    "precision_recall_curve": (["scores"], CURVE),
    "precision_recall_fscore_support": (HARD, {**PER_LABEL, "beta": [0, 1, 2]}),
    "precision_score": (HARD, PER_LABEL),
    "recall_score": (HARD, PER_LABEL),
    "roc_auc_score": (
        AREAS,
        {**AREA, "multi_class": ["ovr", "ovr", "ovo"], "max_fpr": [None, None, 0.3, 1]},
    ),
    "roc_curve": (["scores"], CURVE),
    "top_k_accuracy_score": (["scores", "softmax"], {"k": [1, 2], "normalize": FLAG}),
    "zero_one_loss": (HARD, {"normalize": FLAG}),
}
OURS_ALONE = {"specificity_score": (HARD, PER_LABEL), "pr_auc_score": (AREAS, AREA)}
NAMINGS = [
    *(np.arange(4, dtype=dtype) for dtype in ("i8", "i8", "u1", "i4", "f8")),
    np.array([-1, 1, 2, 3]),
    np.array([1, 2, 500, 10**9]),
    np.array(["ant", "bee", "cat", "a very long name"]),
    np.array(["ant", "bee", "cat", "dog"], object),
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def make_input(rng, kind, n, names):
    """Truth, predictions or scores, and the labels that may occur."""
    two = kind in ("two labels", "scores", "probabilities", "two columns")
    names = names[: 2 if two else rng.integers(3, 5)]
    width = len(names)
    y = rng.integers(0, width, n)
    marks = rng.integers(0, 2, (2, n, width)).astype(pick(rng, ["i8", bool, "f8"]))
    values = rng.integers(1, pick(rng, [5, 1000]), (n, width))
    shares = values / values.sum(axis=1, keepdims=True)
    if kind in ("two labels", "labels"):
        return names[y], names[np.where(rng.random(n) < 0.5, y, rng.integers(0, width, n))], names
    if kind == "scores":
        return names[y], (values[:, 0] - 3).astype(pick(rng, ["f8", "f4", "i8"])), names
    if kind in ("probabilities", "softmax", "two columns"):
        return names[y], shares[:, 1] if kind == "probabilities" else shares, names
    truth = {"one-hot": np.eye(width)[y], "gains": rng.integers(0, 4, (n, width))}
    second = {"indicators": marks[1], "one-hot": shares}
    return truth.get(kind, marks[0]), second.get(kind, values / 8), np.arange(width)


def make_options(rng, options, names):
    chosen = {}
    for option, choices in options.items():
        if choices == "label":
            chosen[option] = pick(rng, names.tolist())
        elif choices == "labels":
            chosen[option] = rng.permutation(names)[: rng.integers(1, len(names) + 1)]
        else:
            chosen[option] = pick(rng, choices)
        if isinstance(choices, str) and rng.random() < 0.5:
            del chosen[option]
    return chosen


def valid_calls(name, n=60):
    """(function, truth, second argument, options) for each kind of input, on integer labels."""
    kinds, options = {**CATALOGUE, **OURS_ALONE}[name]
    for kind in kinds:
        first, second, _ = make_input(np.random.default_rng(0), kind, n, np.arange(4))
        chosen = {"average": "macro", "multi_class": "ovr", "beta": 2, "zero_division": 0, "k": 1}
        yield getattr(ss, name), first, second, {k: v for k, v in chosen.items() if k in options}


def assert_same(got, want, rtol=1e-10):
    """In value, shape and dtype."""
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = tuple(got.values()), tuple(want.values())
    if isinstance(want, tuple):
        assert type(got) is tuple
        for ours, theirs in zip(got, want, strict=True):
            assert_same(ours, theirs, rtol)
    elif want is None or isinstance(want, str):
        assert got == want
    else:
        if isinstance(want, np.ndarray):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
        else:
            assert type(got) is float
        np.testing.assert_allclose(got, want, rtol=rtol, atol=1e-13)
