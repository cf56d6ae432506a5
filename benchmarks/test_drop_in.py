"""The other drop-in functions against scikit-learn, which runs first and gives the right answer."""

import numpy as np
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


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("name", MAKERS)
def test_drop_in(measure, name, contender):
    module = ss if contender == "scoresweep" else sklearn.metrics
    arrays, options = MAKERS[name](), {"average": "macro"} if name == "jaccard_score" else {}
    if name == "metric_at_thresholds":
        options["metric_func"] = module.f1_score

    def call(module=module):
        return getattr(module, name)(*arrays, **options)

    want = None
    if module is ss:
        want = answers.pop(name) if name in answers else call(sklearn.metrics)
    answers[name] = measure(name, ROWS, contender, call, want)
