"""Describe each recurring parameter once.

In a docstring's Parameters section, a line of bare names stands for their entries here. A name
such as `y_true/binary` picks one of several meanings.
"""

import re
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object] | type)

_ENTRIES = {
    "y_true/evaluate": """array-like
        The true class of each row, in an array of any shape. For a multilabel task, a dense or
        sparse matrix of 0 and 1, with a column for each label.""",
    "y_pred/evaluate": """array-like shaped like `y_true`, optional
        The predicted classes, or the predicted multilabel matrix.""",
    "threshold/evaluate": """float or list of float, optional
        Predict a positive where ``y_score >= threshold``. A multilabel task may have one threshold
        for each label.""",
    "sample_weight/evaluate": """array-like with one entry for each row, optional
        How much each row counts; 0 or more.""",
    "ignore_label/evaluate": """label, optional
        Rows with this truth, such as 255 or -100, are left out. In a multilabel task it marks
        single entries as missing, and may be NaN.""",
    "task": """{"binary", "multiclass", "multilabel"}, optional
        By default the shapes decide: scores with one more axis than `y_true` are multiclass, and
        scores of its own shape are binary, element by element. Only sparse truth is taken as
        multilabel without this.""",
    "task/binary": """{"binary"}, optional
        Says that truth of several columns is a mask, to be scored element by element.""",
    "task/single": """{"binary", "multiclass"}, optional
        By default the labels decide. Either value says that truth of several columns is a mask.""",
    "class_axis": """int, optional
        The axis of the classes or labels, which is the last by default. Pass 1 for scores of shape
        (N, C, H, W).""",
    "from_logits": """bool, default False
        Whether the scores are logits. They then go through a softmax if they are multiclass, and
        otherwise through a sigmoid, and `threshold` is a probability.""",
    "from_logits/binary": """bool, default False
        Whether the scores are logits. The losses then take their sigmoid, and a threshold is a
        probability.""",
    "zero_division/evaluate": """"warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.""",
    "y_true": """array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.""",
    "y_true/single": """array-like of shape (n,)
        The true labels: bools, integers, whole floats, strings or bytes.""",
    "y_true/binary": """array-like of shape (n,)
        The true labels, of two classes.""",
    "y_true/multilabel": """indicator matrix of shape (n, labels), dense or sparse
        1 where a label applies to a row.""",
    "y_true/gains": """array-like of shape (n, items)
        The relevance of each item to each query.""",
    "y_true/elements": """array-like of any shape
        The true labels. Each element counts as a row.""",
    "sample_weight/elements": """array-like shaped like `y_true`, optional
        How much each row counts; 0 or more.""",
    "ax": """matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.""",
    "label": """str, optional
        The model's name in the legend.""",
    "max_points": """int, optional
        Thin the curve to at most this many of its own points, keeping its ends and its shape.""",
    "metrics": """str or list of str, optional
        Names such as "roc_auc" or "f1_macro". By default, every headline metric that the inputs
        define.""",
    "threshold": """float, optional
        Predict the positive class where ``y_score >= threshold``.""",
    "y_score/evaluate": """array-like, optional
        Higher means more likely. Binary and multilabel scores have the shape of `y_true`.
        Multiclass scores have one more axis, with a score for each class.""",
    "labels/evaluate": """array-like, optional
        The class of each column of `y_score`, and the classes that averages cover; by default those
        that occur, sorted. In a multilabel task, a name for each column.""",
    "metric": """str, default "roc_auc"
        Any binary metric that `evaluate` knows, or an averaged count-based one.""",
    "level": """float in (0, 1), default 0.95
        The confidence level.""",
    "weights_are": """{"sampling", "frequency"}
        "sampling" weights undo unequal sampling, and their scale does not matter. A "frequency"
        weight is a whole number of identical rows.""",
    "clusters": """array-like shaped like `y_true`, optional
        A key that rows share if they are not independent, such as a patient or a user.""",
    "n_resamples": """int, default 2000
        How many resamples the bootstrap draws.""",
    "rng": """int or numpy.random.Generator, optional
        The bootstrap's seed. The result does not depend on the number of threads.""",
    "y_pred": """array-like, shaped like `y_true`
        The predicted labels.""",
    "y_pred/renamed": """array-like
        The deprecated name of `y_proba`.""",
    "y_score": """array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.""",
    "y_score/columns": """array-like of shape (n,) or (n, labels)
        Real numbers, higher meaning more likely. For two classes, the score of the positive one;
        otherwise a column a label, in sorted order.""",
    "y_proba": """array-like of shape (n,) or (n, classes)
        The probability of the positive class, or of each class in sorted order.""",
    "sample_weight": """array-like of shape (n,), optional
        How much each row counts.""",
    "labels": """array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.""",
    "labels/columns": """array-like, optional
        The class of each column, sorted. Needed when `y_true` lacks a class.""",
    "pos_label": """label, default 1
        The positive class for ``average="binary"``.""",
    "pos_label/optional": """label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.""",
    "ignore_label": """label, optional
        Rows with this truth, such as 255 or -100, are left out.""",
    "average": """{"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.""",
    "average/table": """{"binary", "micro", "macro", "weighted"} or None
        "binary" scores the positive class alone. "micro" pools the counts of all labels. "macro" is
        the mean over labels, and "weighted" weighs each by its true rows. None gives a value for
        each label.""",
    "average/areas": """{"macro", "weighted", "micro", "samples"} or None
        For a matrix of scores: the mean over labels, that mean weighted by true rows, the area of
        all entries pooled, the mean over rows, or a value for each label.""",
    "zero_division": """"warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.""",
    "normalize": """bool, default True
        If false, return the weighted sum instead of the mean.""",
    "k": """int, optional
        Count only the k highest-ranked items.""",
    "ignore_ties": """bool, default False
        If true, tied items do not share their gains: the later column ranks first.""",
    "max_fpr": """float in (0, 1], optional
        Take the area only up to this false positive rate, rescaled so that chance is 0.5.""",
    "method/pr": """{"trapezoid", "step", "interpolated"}
        How precision runs between two thresholds: see `pr_auc_score`.""",
}
_NAMES = re.compile(r"^( *)([a-z_/]+(?:, [a-z_/]+)*)$", re.MULTILINE)


def documented(function: F) -> F:
    if function.__doc__:
        head, rule, rest = function.__doc__.partition("----------\n")
        section, gap, tail = rest.partition("\n\n")
        function.__doc__ = head + rule + _NAMES.sub(_expand, section) + gap + tail
    return function


def _expand(line: re.Match[str]) -> str:
    indent = line[1]
    entries = (f"{key.partition('/')[0]} : {_ENTRIES[key]}" for key in line[2].split(", "))
    return "\n".join(indent + entry.replace("\n    ", "\n" + indent) for entry in entries)
