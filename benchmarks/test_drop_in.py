"""The drop-in functions against scikit-learn, which runs first and gives the right answer."""

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics

import scoresweep as ss
from tests.shapes import labelled, scored, softmax

ROWS = 10**6


def label_scores():
    rng = np.random.default_rng(0)
    marks = rng.integers(0, 2, (ROWS, 10))
    return marks, marks + rng.normal(size=marks.shape)


def thresholds():
    y, score = scored(ROWS)
    return y, score.round(2)


INPUTS = {
    "balanced_accuracy_score jaccard_score matthews_corrcoef cohen_kappa_score hamming_loss "
    "zero_one_loss": lambda: labelled(ROWS),
    "class_likelihood_ratios": lambda: labelled(ROWS, 2),
    "det_curve log_loss brier_score_loss hinge_loss d2_log_loss_score d2_brier_score": lambda: (
        scored(ROWS)
    ),
    "top_k_accuracy_score": lambda: softmax(ROWS),
    "metric_at_thresholds": thresholds,
    "dcg_score ndcg_score coverage_error label_ranking_loss "
    "label_ranking_average_precision_score": label_scores,
}
MAKERS = {name: make for names, make in INPUTS.items() for name in names.split()}
answers = {}


def in_float32(y, score):
    return y, score.astype("f4")


def strings(rows):
    return [pd.Series(codes).map("class {}".format) for codes in labelled(rows)]


MACRO, LARGE = {"average": "macro"}, 10 * ROWS
CORE = {
    "roc_auc_score, weighted": lambda: (
        scored(LARGE),
        {"sample_weight": np.random.default_rng(1).random(LARGE)},
    ),
    "roc_auc_score, float32": lambda: (in_float32(*scored(LARGE)), {}),
    "roc_auc_score, partial": lambda: (scored(LARGE), {"max_fpr": 0.1}),
    "roc_auc_score, lists": lambda: ([array.tolist() for array in scored(ROWS)], {}),
    "f1_score, lists": lambda: ([array.tolist() for array in labelled(ROWS)], MACRO),
    "average_precision_score": lambda: (scored(LARGE), {}),
    "average_precision_score, 0.5% positive": lambda: (scored(LARGE, prevalence=0.005), {}),
    "roc_curve": lambda: (scored(LARGE), {}),
    "precision_recall_curve": lambda: (scored(LARGE), {}),
    "confusion_matrix, 10 classes": lambda: (labelled(LARGE), {}),
    "f1_score, bool": lambda: ([labels == 1 for labels in labelled(LARGE, 2)], {}),
    "f1_score, 10,000 classes": lambda: (labelled(LARGE, 10_000), MACRO),
    "f1_score, pandas strings": lambda: (strings(ROWS), MACRO),
}


def contest(measure, contender, case, arrays, options):
    """`options` is given the module, since an option may be one of its functions."""

    def call(module=ss if contender == "scoresweep" else sklearn.metrics):
        return getattr(module, case.partition(",")[0])(*arrays, **options(module))

    if contender == "scikit-learn":
        answers[case] = measure(case, len(arrays[0]), contender, call)
    else:
        want = answers.pop(case) if case in answers else call(sklearn.metrics)
        measure(case, len(arrays[0]), contender, call, want)


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("case", CORE)
def test_core(measure, case, contender):
    arrays, options = CORE[case]()
    contest(measure, contender, case, arrays, lambda _: options)


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("name", MAKERS)
def test_other(measure, name, contender):
    def options(module):
        special = {"jaccard_score": MACRO, "metric_at_thresholds": {"metric_func": module.f1_score}}
        return special.get(name, {})

    contest(measure, contender, name, MAKERS[name](), options)
