"""Ways to get ROC AUC and macro F1. Each turns the arrays into a call, converting them untimed."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import sklearn.metrics
from pytest import importorskip

import scoresweep as ss


def one_thread(call):
    def limited():
        with ss.threads(1):
            return call()

    return limited


def numpy_auc(y, score):
    positives, negatives = np.sort(score[y == 1]), np.sort(score[y == 0])
    pairs = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right"))
    return pairs / (2 * len(positives) * len(negatives))


def numpy_macro_auc(y, matrix):
    columns = np.ascontiguousarray(matrix.T)
    return np.mean([numpy_auc(y == number, column) for number, column in enumerate(columns)])


def loop_auc(y, score):
    area = tp = fp = last_tp = last_fp = 0
    previous = None
    for value, label in sorted(zip(score, y, strict=True), reverse=True):
        if value != previous:
            area += (fp - last_fp) * (tp + last_tp)
            previous, last_tp, last_fp = value, tp, fp
        tp, fp = tp + label, fp + 1 - label
    return (area + (fp - last_fp) * (tp + last_tp)) / (2 * tp * fp)


def numpy_f1(y, pred, classes=10):
    table = np.bincount(y * classes + pred, minlength=classes**2).reshape(classes, classes)
    return np.mean(2 * table.diagonal() / (table.sum(axis=0) + table.sum(axis=1)))


def loop_f1(y, pred):
    hits, sizes = Counter(), Counter()
    for actual, called in zip(y, pred, strict=True):
        hits[actual] += actual == called
        sizes[actual] += 1
        sizes[called] += 1
    return sum(2 * hits[label] / size for label, size in sizes.items()) / len(sizes)


def read_once(*arrays):
    def call():
        with ThreadPoolExecutor(len(arrays)) as pool:
            list(pool.map(np.max, arrays))

    return call if len(arrays[0]) >= 10**6 else lambda: [array.max() for array in arrays]


def _on_lists(function):
    def prepare(*arrays):
        lists = [array.tolist() for array in arrays]
        return lambda: function(*lists)

    return prepare


def _on_arrays(function, **options):
    return lambda *arrays: lambda: function(*arrays, **options)


def _scors(y, score):
    scors, labels = importorskip("scors"), y.astype(np.uint8)
    return lambda: scors.roc_auc(labels, score)


def _rapidstats(y, score):
    metrics, labels = importorskip("rapidstats.metrics"), y.astype(bool)
    return lambda: metrics.roc_auc(labels, score)


def _polars_ds(y, score):
    pds = importorskip("polars_ds")
    frame = importorskip("polars").DataFrame({"y": y.astype(np.uint32), "score": score})
    return lambda: frame.select(pds.query_roc_auc("y", "score")).item()


def _intelex(y, score):
    metrics = importorskip("sklearnex.metrics")
    return lambda: metrics.roc_auc_score(y, score)


def on_tensors(name, **options):
    def prepare(y, second):
        metric = getattr(importorskip("torchmetrics.functional.classification"), name)
        truth, given = map(importorskip("torch").from_numpy, (y, second))
        return lambda: metric(given, truth, **options).item()

    return prepare


def _ours(function, **options):
    return {
        "scoresweep": _on_arrays(function, **options),
        "scoresweep, 1 thread": lambda *arrays: one_thread(lambda: function(*arrays, **options)),
    }


ROC_AUC = {
    "scikit-learn": _on_arrays(sklearn.metrics.roc_auc_score),
    **_ours(ss.roc_auc_score),
    "NumPy by hand": _on_arrays(numpy_auc),
    "Python loop": _on_lists(loop_auc),
    "scors": _scors,
    "rapidstats": _rapidstats,
    "polars-ds": _polars_ds,
    "scikit-learn-intelex": _intelex,
    "torchmetrics": on_tensors("binary_auroc"),
    "read once": read_once,
}
MACRO_ROC_AUC = {
    "scikit-learn": _on_arrays(sklearn.metrics.roc_auc_score, multi_class="ovr"),
    **_ours(ss.roc_auc_score, multi_class="ovr"),
    "NumPy by hand": _on_arrays(numpy_macro_auc),
    "torchmetrics": on_tensors("multiclass_auroc", num_classes=1000),
    "read once": read_once,
}
MACRO_F1 = {
    "scikit-learn": _on_arrays(sklearn.metrics.f1_score, average="macro"),
    **_ours(ss.f1_score, average="macro"),
    "NumPy by hand": _on_arrays(numpy_f1),
    "Python loop": _on_lists(loop_f1),
    "torchmetrics": on_tensors("multiclass_f1_score", num_classes=10),
    "read once": read_once,
}
