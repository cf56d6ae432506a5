"""Slow, plain versions of the metrics, written from the definitions in exact fractions."""

import math
from fractions import Fraction

import numpy as np


def _rows(y, score, weights):
    weights = [1] * len(y) if weights is None else np.asarray(weights).tolist()
    rows = zip(np.asarray(y).tolist(), np.asarray(score).tolist(), weights, strict=True)
    return [(bool(label), value, Fraction(weight)) for label, value, weight in rows if weight]


def wins(a, b):
    return Fraction(1) if a > b else Fraction(1, 2) if a == b else Fraction(0)


def roc_auc(y, score, weights=None):
    rows = _rows(y, score, weights)
    pairs = [(u * v, wins(a, b)) for p, a, u in rows if p for q, b, v in rows if not q]
    return sum(weight * win for weight, win in pairs) / sum(weight for weight, _ in pairs)


def points(y, score, weights=None):
    """(threshold, TP, FP) at each distinct score, falling."""
    rows = _rows(y, score, weights)
    return [
        (
            threshold,
            sum(w for p, s, w in rows if p and s >= threshold),
            sum(w for p, s, w in rows if not p and s >= threshold),
        )
        for threshold in sorted({s for _, s, _ in rows}, reverse=True)
    ]


def pr_auc(y, score, weights=None, method="step"):
    area, tp0, fp0 = 0, 0, 0
    for _, tp, fp in points(y, score, weights):
        before = Fraction(tp0) / (tp0 + fp0) if tp0 + fp0 else 1
        after = Fraction(tp) / (tp + fp)
        if method == "step":
            height = after
        elif method == "trapezoid":
            height = (before + after) / 2
        else:
            height = _integrated_precision(*map(float, (tp0, fp0, tp, fp)))
        area += (tp - tp0) * height
        tp0, fp0 = tp, fp
    return area / tp0


def _integrated_precision(tp0, fp0, tp1, fp1):
    from scipy.integrate import quad

    def precision(u):
        tp, fp = tp0 + u * (tp1 - tp0), fp0 + u * (fp1 - fp0)
        return tp / (tp + fp)

    return quad(precision, 0, 1, epsabs=1e-13, epsrel=1e-13, limit=200)[0]


def ks(y, score, weights=None):
    curve = points(y, score, weights)
    _, positives, negatives = curve[-1]
    return max(abs(Fraction(tp) / positives - Fraction(fp) / negatives) for _, tp, fp in curve)


def counts(y, pred, label, weights=None):
    """TP, FP, FN and TN."""
    weights = [1] * len(y) if weights is None else np.asarray(weights).tolist()
    rows = list(zip(y, pred, map(Fraction, weights), strict=True))
    return tuple(
        sum((w for a, b, w in rows if (a == label, b == label) == cell), Fraction(0))
        for cell in [(True, True), (False, True), (True, False), (False, False)]
    )


RATIOS = {
    "precision": lambda tp, fp, fn, tn: (tp, tp + fp),
    "recall": lambda tp, fp, fn, tn: (tp, tp + fn),
    "specificity": lambda tp, fp, fn, tn: (tn, tn + fp),
    "f1": lambda tp, fp, fn, tn: (2 * tp, 2 * tp + fp + fn),
    "jaccard": lambda tp, fp, fn, tn: (tp, tp + fp + fn),
}


def averaged(name, y, pred, average, weights=None):
    """With 0 for 0 / 0."""
    tables = [counts(y, pred, label, weights) for label in sorted({*y, *pred})]
    if average == "micro":
        tables = [tuple(map(sum, zip(*tables, strict=True)))]
    values = [top / bottom if bottom else 0 for top, bottom in (RATIOS[name](*t) for t in tables)]
    shares = [tp + fn if average == "weighted" else 1 for tp, _, fn, _ in tables]
    return sum(v * s for v, s in zip(values, shares, strict=True)) / Fraction(sum(shares))


def mcc(y, pred):
    """The correlation of the one-hot matrices."""
    labels = sorted({*y, *pred})

    def covariance(a, b):
        same = sum(u == v for u, v in zip(a, b, strict=True))
        return len(a) * same - sum(list(a).count(k) * list(b).count(k) for k in labels)

    spread = covariance(y, y) * covariance(pred, pred)
    return covariance(y, pred) / math.sqrt(spread) if spread else 0.0


def sorted_tally(y, score, weights=None):
    """Thresholds, TP and FP by a plain NumPy sort, for inputs too large for `points`."""
    weights = np.ones(len(y)) if weights is None else weights
    kept = weights > 0
    thresholds, places = np.unique(score[kept], return_inverse=True)
    tp, fp = (
        np.bincount(places, (weights * (y == label))[kept], len(thresholds))[::-1].cumsum()
        for label in (1, 0)
    )
    return thresholds[::-1], tp, fp


def roc_auc_of_tally(tp, fp):
    """Exact, for whole counts."""
    tp, fp = (np.r_[0, side].astype(np.int64) for side in (tp, fp))
    return int((np.diff(fp) * (tp[1:] + tp[:-1])).sum()) / (2 * int(tp[-1]) * int(fp[-1]))
