"""Score matrices: against other libraries, against one read, and across shapes and sizes."""

import functools
import io

import numpy as np
import pytest
import sklearn.metrics

import scoresweep as ss
from benchmarks.contenders import numpy_macro_auc, on_tensors
from tests.shapes import MATRIX_SHAPES, as_probabilities, softmax, tagged, wide

ROWS, CLASSES, TAGGED_ROWS, LABELS = 50_000, 1000, 20_000, 527
OVR, MACRO = {"multi_class": "ovr"}, {"average": "macro"}
OF_CLASSES, OF_LABELS = {"num_classes": CLASSES}, {"num_labels": LABELS}


@functools.lru_cache(maxsize=1)
def data(name):
    if name == "1,000 classes":
        return as_probabilities(*wide(ROWS, CLASSES))
    if name == "10 classes":
        return softmax(10**6)
    y, score = tagged(TAGGED_ROWS, LABELS)
    return y, (score > 0.5).astype(np.int64) if name == "527 decided labels" else score


# The data, the drop-in and its options, and the same from torchmetrics where it has it.
CASES = {
    "micro ROC AUC": ("1,000 classes", "roc_auc_score", {**OVR, "average": "micro"}, None),
    "average precision": (
        "1,000 classes",
        "average_precision_score",
        {},
        on_tensors("multiclass_average_precision", **OF_CLASSES),
    ),
    "log loss": ("1,000 classes", "log_loss", {}, None),
    "top-5 accuracy": (
        "1,000 classes",
        "top_k_accuracy_score",
        {"k": 5},
        on_tensors("multiclass_accuracy", top_k=5, average="micro", **OF_CLASSES),
    ),
    "one-vs-rest ROC AUC": (
        "10 classes",
        "roc_auc_score",
        OVR,
        on_tensors("multiclass_auroc", num_classes=10),
    ),
    "one-vs-one ROC AUC": ("10 classes", "roc_auc_score", {"multi_class": "ovo"}, None),
    "multilabel ROC AUC": (
        "527 labels",
        "roc_auc_score",
        {},
        on_tensors("multilabel_auroc", **OF_LABELS),
    ),
    "multilabel average precision": (
        "527 labels",
        "average_precision_score",
        {},
        on_tensors("multilabel_average_precision", **OF_LABELS),
    ),
    "multilabel F1": (
        "527 decided labels",
        "f1_score",
        MACRO,
        on_tensors("multilabel_f1_score", **OF_LABELS),
    ),
}
answers = {}


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep", "torchmetrics"])
@pytest.mark.parametrize("case", CASES)
def test_against_peers(measure, case, contender):
    name, function, options, torchmetrics = CASES[case]
    arrays, title = data(name), f"{case}, {name}"

    def call(module=ss if contender == "scoresweep" else sklearn.metrics):
        return getattr(module, function)(*arrays, **options)

    if contender == "scikit-learn":
        answers[case] = measure(title, len(arrays[0]), contender, call)
        return
    if contender == "torchmetrics" and torchmetrics is None:
        pytest.skip("torchmetrics lacks this metric")
    timed = torchmetrics(*arrays) if contender == "torchmetrics" else call
    in_float32 = contender == "torchmetrics" or case == "log loss"  # the peer's sums, not ours
    want = answers[case] if case in answers else call(sklearn.metrics)
    measure(title, len(arrays[0]), contender, timed, want, 1e-4 if in_float32 else 1e-9)


@pytest.mark.parametrize("contender", ["read once", "probabilities", "logits"])
def test_default_report(measure, contender):
    y, logits = wide(ROWS, CLASSES)
    _, probabilities = as_probabilities(y, logits)
    if contender == "read once":
        measure("default evaluate", ROWS, contender, logits.max)
        return
    given = logits if contender == "logits" else probabilities

    def call():
        return ss.evaluate(y, given, from_logits=contender == "logits")["roc_auc_macro"]

    # The reference rounds its softmax to float32, which ties a few scores.
    measure("default evaluate", ROWS, contender, call, numpy_macro_auc(y, probabilities), 1e-7)


@pytest.mark.parametrize("contender", ["read once", "scoresweep"])
def test_mean_iou(measure, contender):
    rng = np.random.default_rng(0)
    logits = rng.standard_normal((8, 19, 512, 1024), "f4")
    y = np.where(rng.random((8, 512, 1024)) < 0.1, 255, rng.integers(0, 19, (8, 512, 1024)))
    if contender == "read once":
        measure("mean IoU of 19 classes", y.size, contender, logits.max)
        return

    def call():
        options = {"class_axis": 1, "ignore_label": 255, "from_logits": True}
        return ss.evaluate(y, logits, metrics="iou_macro", **options)["iou_macro"]

    kept = y != 255
    want = sklearn.metrics.jaccard_score(y[kept], logits.argmax(axis=1)[kept], **MACRO)
    measure("mean IoU of 19 classes", y.size, contender, call, want)


def time_macro_precision(measure, case, name, y, matrix, **options):
    """The first columns are checked against scikit-learn: all of them would take minutes."""
    marks = y[:, :10] if y.ndim == 2 else y[:, None] == np.arange(10)
    want = sklearn.metrics.average_precision_score(marks, matrix[:, :10], average=None, **options)

    def call():
        return ss.average_precision_score(y, matrix, average=None, **options)[:10]

    measure(case, len(y), name, call, want)


@pytest.mark.parametrize("shape", [*MATRIX_SHAPES, "weights"])
def test_matrix_shape(measure, shape):
    y, matrix = MATRIX_SHAPES.get(shape, MATRIX_SHAPES["usual"])(ROWS, CLASSES)
    weights = np.random.default_rng(0).random(ROWS) if shape == "weights" else None
    case = "average precision of 1,000 classes by shape"
    time_macro_precision(measure, case, shape, y, matrix, sample_weight=weights)


@pytest.mark.parametrize("prevalence", [0.02, 0.1, 0.5, 0.98])
def test_label_density(measure, prevalence):
    case = "average precision of 527 labels by density"
    time_macro_precision(
        measure, case, f"{prevalence:.0%}", *tagged(TAGGED_ROWS, LABELS, prevalence)
    )


@pytest.mark.parametrize(
    ("rows", "labels"), [(5000, 500), (50_000, 500), (5000, 5000), (5000, 50_000)]
)
def test_matrix_size(measure, rows, labels):
    rng = np.random.default_rng(0)
    y = rng.random((rows, labels), "f4") < 0.02
    matrix = rng.standard_normal((rows, labels), "f4")
    matrix[y] += 3
    time_macro_precision(measure, "average precision by size", f"{labels:,} labels", y, matrix)


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
def test_macro_roc_curve(measure, contender):
    """Ours also makes the micro curve, and the mean that the loop leaves to its caller."""
    y, score = softmax(ROWS, 100)

    def each_class():
        curves = [sklearn.metrics.roc_curve(y == k, score[:, k])[:2] for k in range(100)]
        return np.mean([sklearn.metrics.auc(*curve) for curve in curves])

    def ours():
        return ss.auc(*ss.LabelCurves(y, score).roc_curve(average="macro")[:2])

    call = ours if contender == "scoresweep" else each_class
    want = ss.roc_auc_score(y, score, multi_class="ovr")
    measure("macro ROC curve, 100 classes", ROWS, contender, call, want)


def test_plot_of_many_classes(measure):
    figure = pytest.importorskip("matplotlib.figure")
    y, score = data("1,000 classes")

    def draw():
        curves, (roc, pr) = ss.LabelCurves(y, score), figure.Figure().subplots(1, 2)
        curves.plot_roc(roc)
        curves.plot_pr(pr).figure.savefig(io.BytesIO())

    measure("ROC and PR plots, 1,000 classes", ROWS, "scoresweep", draw)
