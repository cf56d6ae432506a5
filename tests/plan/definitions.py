"""Every named metric by brute force, from its definition. None stands for an undefined value."""

import collections
import functools
import math
import re
from fractions import Fraction
from itertools import pairwise

import numpy as np

from tests import oracles
from tests.plan import user_metrics


def divide(top, bottom):
    return top / bottom if bottom else None


def mean(values, weights):
    return divide(sum(v * w for v, w in zip(values, weights, strict=True) if w), sum(weights))


def f_score(beta):
    b2 = Fraction(beta) ** 2
    return lambda tp, fp, fn, tn: divide((1 + b2) * tp, (1 + b2) * tp + b2 * fn + fp)


OF_COUNTS = {
    "precision": lambda tp, fp, fn, tn: divide(tp, tp + fp),
    "recall": lambda tp, fp, fn, tn: divide(tp, tp + fn),
    "specificity": lambda tp, fp, fn, tn: divide(tn, tn + fp),
    "npv": lambda tp, fp, fn, tn: divide(tn, tn + fn),
    "fpr": lambda tp, fp, fn, tn: divide(fp, fp + tn),
    "fnr": lambda tp, fp, fn, tn: divide(fn, fn + tp),
    "selection_rate": lambda tp, fp, fn, tn: divide(tp + fp, tp + fp + fn + tn),
    "lr_plus": lambda tp, fp, fn, tn: divide(tp * (fp + tn), fp * (tp + fn)),
    "lr_minus": lambda tp, fp, fn, tn: divide(fn * (fp + tn), tn * (tp + fn)),
    "jaccard": lambda tp, fp, fn, tn: divide(tp, tp + fp + fn),
    "f1": f_score(1),
    "f2": f_score(2),
    "profit": user_metrics.profit,
}
ALIASES = {"sensitivity": "recall", "ppv": "precision", "iou": "jaccard", "dice": "f1"}
ALIASES |= {"tpr": "recall"}
COSTS = {"fpr", "fnr", "selection_rate", "lr_minus"}


def rates(y, score, weights):
    """The corners of the ROC curve, as (FPR, TPR)."""
    curve = oracles.points(y, score, weights)
    _, positives, negatives = curve[-1]
    return [(0, 0)] + [(Fraction(fp) / negatives, Fraction(tp) / positives) for _, tp, fp in curve]


def partial_auc(y, score, weights, limit=Fraction(0.1)):
    area = 0
    for (x0, y0), (x1, y1) in pairwise(rates(y, score, weights)):
        if x0 < min(x1, limit):
            end = min(x1, limit)
            area += (end - x0) * (2 * y0 + (y1 - y0) * (end - x0) / (x1 - x0)) / 2
    return (1 + (area - limit**2 / 2) / (limit - limit**2 / 2)) / 2


def equal_error_rate(y, score, weights):
    for (x0, y0), (x1, y1) in pairwise(rates(y, score, weights)):
        if x1 + y1 >= 1:
            return x0 + (x1 - x0) * (1 - x0 - y0) / (x1 + y1 - x0 - y0)


@functools.lru_cache(maxsize=4096)
def _points(*rows):
    return oracles.points(*rows)


def points(*rows):
    """(threshold, TP, FP), from the point that predicts no positives."""
    return [(math.inf, 0, 0), *_points(*map(tuple, rows))]


def operating_point(name, limited=None, bound=0, gives="value"):
    name, limited = (ALIASES.get(rate, rate) for rate in (name, limited))
    sign, side = (-1 if rate in COSTS else 1 for rate in (name, limited))

    def formula(*rows):
        curve, found = points(*rows), []
        for threshold, tp, fp in curve:
            counts = Fraction(tp), Fraction(fp), curve[-1][1] - tp, curve[-1][2] - fp
            value, level = (OF_COUNTS[rate](*counts) for rate in (name, limited or name))
            if None not in (value, level) and (not limited or side * (level - bound) >= 0):
                found.append((sign * value, -fp, tp, threshold))
        if not found:
            return None
        if gives == "value":
            return sign * max(found)[0]
        return max(found)[-1] if curve[-1][1] else math.inf

    return formula


def limited_rate(name):
    prefix, rate, limited, bound = re.fullmatch("(threshold:)?(.*)@(.*)=(.*)", name).groups()
    return operating_point(rate, limited, Fraction(bound), "threshold" if prefix else "value")


def top_share(share, y, score, weights):
    """The weight of the positives within the top share, of that share, and of both classes."""
    curve = points(y, score, weights)
    cut = share * sum(curve[-1][1:])
    for (_, tp0, fp0), (_, tp, fp) in pairwise(curve):
        if tp + fp >= cut:
            return tp0 + (tp - tp0) * (cut - tp0 - fp0) / (tp + fp - tp0 - fp0), cut, *curve[-1][1:]


def of_share(percent, formula):
    return lambda *rows: formula(*top_share(Fraction(percent, 100), *rows))


def recalibrated(y, score, weights):
    """Each row's isotonic fit, by pooling adjacent blocks that are out of order."""
    blocks = []
    for (_, tp0, fp0), (threshold, tp, fp) in pairwise(points(y, score, weights)):
        blocks.append([threshold, tp - tp0, tp + fp - tp0 - fp0])
        while len(blocks) > 1 and blocks[-1][1] * blocks[-2][2] > blocks[-2][1] * blocks[-1][2]:
            lowest, hits, size = blocks.pop()
            blocks[-1] = [lowest, blocks[-1][1] + hits, blocks[-1][2] + size]
    return [next((Fraction(h) / n for low, h, n in blocks if s >= low), 0) for s in score]


def _squared_error(y, forecasts, weights):
    return mean([(a - Fraction(p)) ** 2 for a, p in zip(y, forecasts, strict=True)], weights)


def miscalibration(y, score, w):
    return _squared_error(y, score, w) - _squared_error(y, recalibrated(y, score, w), w)


def discrimination(y, score, w):
    base = [mean(y, w)] * len(y)
    return _squared_error(y, base, w) - _squared_error(y, recalibrated(y, score, w), w)


@functools.lru_cache(maxsize=4096)
def _draws(*rows):
    """Draw the rows of each tie one by one: (chance, rank, hits so far) of each relevant draw."""
    found = []
    for (_, tp0, fp0), (_, tp, fp) in pairwise(points(*rows)):
        chances, end = {int(tp0): 1.0}, int(tp + fp)
        for rank in range(int(tp0 + fp0) + 1, end + 1):
            after = collections.Counter()
            for hits, chance in chances.items():
                share = (int(tp) - hits) / (end - rank + 1)
                found += [(chance * share, rank, hits + 1)] * (share > 0)
                after.update({hits + 1: chance * share, hits: chance * (1 - share)})
            chances = +after
    return found


def of_top(k, term):
    """The mean sum of `term(rank, hits, relevant rows)` over the relevant rows of the top k."""

    def formula(y, score, weights):
        draws = _draws(y, score, weights)
        return sum(chance * term(rank, hits, sum(y)) for chance, rank, hits in draws if rank <= k)

    return formula


def ndcg(k):
    def term(rank, hits, relevant):
        ideal = sum(1 / math.log2(i + 2) for i in range(min(k, relevant)))
        return 1 / math.log2(rank + 1) / ideal

    return of_top(k, term)


OF_TOP_ROWS = {
    "precision@10": of_top(10, lambda rank, hits, relevant: 1 / 10),
    "recall@10": of_top(10, lambda rank, hits, relevant: 1 / relevant),
    "hit_rate@10": of_top(10, lambda rank, hits, relevant: hits == 1),
    "average_precision@10": of_top(10, lambda rank, hits, relevant: hits / rank / relevant),
    "ndcg": ndcg(math.inf),
    "ndcg@10": ndcg(10),
    "mrr": of_top(math.inf, lambda rank, hits, relevant: (hits == 1) / rank),
    "mrr@10": of_top(10, lambda rank, hits, relevant: (hits == 1) / rank),
}
OF_POINTS = {
    **{
        name: limited_rate(name)
        for name in (
            "recall@fpr=0.01",
            "recall@precision=0.9",
            "precision@recall=0.8",
            "fpr@recall=0.95",
            "sensitivity@specificity=0.9",
        )
    },
    "best_f1": operating_point("f1"),
    "threshold:best_f1": operating_point("f1", gives="threshold"),
    "best_profit": operating_point("profit"),
    "threshold:best_profit": operating_point("profit", gives="threshold"),
}
# Each with the classes that it needs.
OF_SWEEP = {
    "roc_auc": (oracles.roc_auc, {0, 1}),
    "roc_auc@fpr=0.1": (partial_auc, {0, 1}),
    "gini": (lambda *rows: 2 * oracles.roc_auc(*rows) - 1, {0, 1}),
    "eer": (equal_error_rate, {0, 1}),
    "ks": (oracles.ks, {0, 1}),
    "average_precision": (oracles.pr_auc, {1}),
    "pr_auc": (lambda *rows: oracles.pr_auc(*rows, "trapezoid"), {1}),
    "precision@1%": (of_share(1, lambda hits, cut, p, n: hits / cut), set()),
    "recall@1%": (of_share(1, lambda hits, cut, p, n: hits / p), {1}),
    "lift@10%": (of_share(10, lambda hits, cut, p, n: hits / cut * (p + n) / p), {1}),
    "miscalibration": (miscalibration, set()),
    "discrimination": (discrimination, set()),
    **{name: (formula, set()) for name, formula in OF_POINTS.items()},
    **{name: (formula, {1}) for name, formula in OF_TOP_ROWS.items()},
}


def _right(y, pred, weights):
    return mean([a == b for a, b in zip(y, pred, strict=True)], weights)


def _share(labels, label, weights):
    return mean([other == label for other in labels], weights)


def _recalls(y, pred, weights):
    found = [OF_COUNTS["recall"](*oracles.counts(y, pred, label, weights)) for label in set(y)]
    return [value for value in found if value is not None]


def _by_chance(a, b, weights):
    return sum(_share(a, label, weights) * _share(b, label, weights) for label in {*a, *b})


def _mcc(y, pred, w):
    spread = (1 - _by_chance(y, y, w)) * (1 - _by_chance(pred, pred, w))
    return divide(_right(y, pred, w) - _by_chance(y, pred, w), math.sqrt(spread))


def _kappa(y, pred, w):
    return divide(_right(y, pred, w) - _by_chance(y, pred, w), 1 - _by_chance(y, pred, w))


def _quadratic_kappa(y, pred, w):
    """Every class of a case is a column of its scores, and so has a place in the order."""
    shares = [(a, b, _share(y, a, w) * _share(pred, b, w)) for a in set(y) for b in set(pred)]
    by_chance = sum((a - b) ** 2 * share for a, b, share in shares)
    return divide(
        by_chance - mean([(a - b) ** 2 for a, b in zip(y, pred, strict=True)], w), by_chance
    )


OF_TABLE = {
    "kappa_quadratic": _quadratic_kappa,
    "accuracy": _right,
    "hamming_loss": lambda *rows: 1 - _right(*rows),
    "balanced_accuracy": lambda *rows: sum(_recalls(*rows)) / len(_recalls(*rows)),
    "mcc": _mcc,
    "kappa": _kappa,
    "youden": lambda *rows: sum(_recalls(*rows)) - 1 if len(_recalls(*rows)) == 2 else None,
}


def _top_five(label, row):
    return label in sorted(range(len(row)), key=lambda c: (row[c], -c))[-5:]


def _brier(label, row):
    return sum((p - (c == label)) ** 2 for c, p in enumerate(row)) / (2 if len(row) == 2 else 1)


# Of a row's class number and its probability for each class.
OF_ROWS = {
    "log_loss": lambda label, row: -math.log(row[label]),
    "brier": _brier,
    "gap": lambda label, row: 1 - row[label],
    "accuracy@5": _top_five,
    "net_benefit@0.2": lambda label, row: (row[1] >= 0.2) * (1 if label else -0.2 / 0.8),
}


def ece(bins):
    def formula(y, rows, weights):
        gaps = collections.Counter()
        for label, row, weight in zip(y, rows, weights, strict=True):
            column = 1 if len(row) == 2 else row.index(max(row))
            place = sum(row[column] >= edge / bins for edge in range(1, bins))
            gaps[place] += weight * ((label == column) - row[column])
        return sum(map(abs, gaps.values())) / sum(weights)

    return formula


def _normalized_entropy(y, rows, weights):
    shares = [_share(y, label, weights) for label in range(len(rows[0]))]
    loss = mean([OF_ROWS["log_loss"](*row) for row in zip(y, rows, strict=True)], weights)
    return divide(loss, -sum(share * math.log(share) for share in shares if share))


# Of all the rows' class numbers, probabilities and weights.
OF_FORECASTS = {
    "ece": ece(15),
    "ece@20": ece(20),
    "calibration_ratio": lambda y, rows, w: divide(mean([row[1] for row in rows], w), mean(y, w)),
    "normalized_entropy": _normalized_entropy,
}

SUMS_WITH_AVERAGES = ["ece", "ece@20"]


def split(name):
    found = re.fullmatch(r"(.*?)(?:_(micro|macro|weighted|samples))?(@.*)?", name)
    stem = found[1] + (found[3] or "")
    return ALIASES.get(stem, stem), found[2]


def of_entries(stem, entries):
    """One binary problem, from entries of (truth, probability, prediction, weight)."""
    if not any(entry[3] for entry in entries):
        return None
    y, score, pred, weights = zip(*entries, strict=True)
    if stem in OF_COUNTS:
        return OF_COUNTS[stem](*oracles.counts(y, pred, 1, weights))
    if stem in OF_TABLE:
        return OF_TABLE[stem](y, pred, weights)
    if stem in OF_ROWS:
        return mean([OF_ROWS[stem](a, [1 - p, p]) for a, p in zip(y, score, strict=True)], weights)
    if stem in OF_FORECASTS:
        return OF_FORECASTS[stem](y, [[1 - p, p] for p in score], weights)
    formula, needed = OF_SWEEP[stem]
    present = {label for label, weight in zip(y, weights, strict=True) if weight}
    return formula(y, score, weights) if needed <= present else None


class Definition:
    """The metrics of a case, which is first written out as a grid of rows by labels."""

    def __init__(self, case):
        self.case, self.task = case, case.task
        self.width = 2 if self.task == "binary" else case.probabilities.shape[1]
        weights = [1] * len(case.y) if case.weights is None else case.weights.tolist()
        self.rows, self.grid = [], []
        for y, p, weight in zip(case.y.tolist(), case.probabilities.tolist(), weights, strict=True):
            if self.task == "multilabel":
                entries = [(a, b, int(b >= case.threshold)) for a, b in zip(y, p, strict=True)]
            elif y == case.ignore_label:
                continue
            else:
                called = int(p >= case.threshold) if self.task == "binary" else p.index(max(p))
                p = [1 - p, p] if self.task == "binary" else p
                self.rows.append((y, p, called, Fraction(weight)))
                entries = [(int(y == c), p[c], int(called == c)) for c in range(self.width)]
            kept = [(*e, Fraction(weight)) if e[0] != case.ignore_label else None for e in entries]
            self.grid += [kept] if any(kept) else []

    def column(self, label):
        return [row[label] for row in self.grid if row[label]]

    def value(self, name):
        found = self._value(*split(name))
        return self._stand_in(name) if found is None else float(found)

    def _stand_in(self, name):
        fill = self.case.zero_division
        return math.nan if fill == "warn" or name.startswith("threshold:") else fill

    def each_label(self, name):
        stem, _ = split(name)
        found = [of_entries(stem, self.column(label)) for label in range(self.width)]
        fill = self._stand_in(name)
        return np.array([fill if value is None else value for value in found], float)

    def _value(self, stem, average):
        everything = [entry for row in self.grid for entry in row if entry]
        if average or (stem in OF_SWEEP and self.task != "binary"):
            return self._average(stem, average or "macro")
        if self.task == "binary":
            return of_entries(stem, self.column(1))
        if self.task == "multilabel" and stem != "accuracy":
            return of_entries(stem, everything)
        if self.task == "multilabel":
            rows = [list(filter(None, row)) for row in self.grid]
            return mean([all(e[0] == e[2] for e in row) for row in rows], [r[0][3] for r in rows])
        y, probabilities, pred, weights = zip(*self.rows, strict=True)
        if stem in OF_TABLE:
            return OF_TABLE[stem](y, pred, weights)
        if stem in OF_FORECASTS:
            return OF_FORECASTS[stem](y, probabilities, weights)
        return mean([OF_ROWS[stem](*row) for row in zip(y, probabilities, strict=True)], weights)

    def _average(self, stem, average):
        fill = self.case.zero_division
        parts = [self.column(label) for label in range(self.width)]
        if stem in OF_COUNTS and self.task != "multilabel" and self.case.labels is None:
            parts = [part for part in parts if any(entry[0] or entry[2] for entry in part)]
        if stem in OF_COUNTS and average in ("macro", "weighted") and fill not in (0, 1):
            parts = [part for part in parts if any((e[0] or e[2]) and e[3] for e in part)]
        weights = [sum(e[0] * e[3] for e in part) if average == "weighted" else 1 for part in parts]
        if average == "micro":
            parts, weights = [[entry for part in parts for entry in part]], [1]
        if average == "samples":
            rows = [list(filter(None, row)) for row in self.grid]
            parts, weights = [[(*e[:3], 1) for e in row] for row in rows], [r[0][3] for r in rows]
        if fill == "warn":
            fill = 0 if stem in OF_COUNTS and average != "micro" else None
        found = [of_entries(stem, part) for part in parts]
        pairs = [(fill if v is None else v, w) for v, w in zip(found, weights, strict=True)]
        pairs = [(value, weight) for value, weight in pairs if value == value]
        if not any(weight for _, weight in pairs):
            pairs = [(value, 1) for value, _ in pairs]
        if not pairs or any(value is None and weight for value, weight in pairs):
            return None
        return mean(*zip(*pairs, strict=True))
