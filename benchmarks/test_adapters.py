"""Work inside other libraries, each time with that library's metric and with ours.

The models are cheap and the validation sets large, so that the metric's share of the time shows.
"""

import contextlib
import functools

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV

from benchmarks import test_batches as epochs
from scoresweep import adapters
from tests.shapes import as_probabilities, wide

ROWS, ROUNDS = 400_000, 50
SEVERAL = ["roc_auc", "average_precision", "log_loss", "f1"]
answers = {}


@functools.cache
def data():
    return make_classification(ROWS, 10, n_informative=5, flip_y=0.1, random_state=0)


def compare(measure, case, contender, call, rows=ROWS):
    """The library's own metric runs first, and gives the value that ours must reach."""
    found = measure(case, rows, contender, call, answers.get(case), rtol=1e-5)
    answers.setdefault(case, found)


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("names", [["roc_auc"], SEVERAL], ids=["one metric", "four metrics"])
def test_grid_search(measure, names, contender):
    theirs = {name: name.replace("log_loss", "neg_log_loss") for name in names}
    scoring = adapters.sklearn_scorer(names) if contender == "scoresweep" else theirs

    def search():
        grid = {"C": [1e-5, 1e-3, 0.1]}
        found = GridSearchCV(LogisticRegression(), grid, scoring=scoring, refit=False, cv=2)
        results = found.fit(*data()).cv_results_
        return [results[f"mean_test_{name}"] for name in names]

    compare(measure, f"grid search by {', '.join(names)}", contender, search)


@pytest.mark.parametrize("contender", ["LightGBM", "scoresweep"])
def test_lightgbm(measure, contender):
    (X, y), ours = data(), contender == "scoresweep"
    params = {"objective": "binary", "metric": "None" if ours else "auc", "verbose": -1}
    train = lightgbm.Dataset(X[::2], y[::2], params=params).construct()
    valid = train.create_valid(X[1::2], y[1::2], params=params).construct()

    def fit():
        feval = adapters.lightgbm_metric("roc_auc") if ours else None
        model = lightgbm.train(params, train, ROUNDS, [valid], feval=feval)
        return model.best_score["valid_0"]["roc_auc" if ours else "auc"]

    compare(measure, f"{ROUNDS} rounds of LightGBM", contender, fit)


@pytest.mark.parametrize("contender", ["XGBoost", "scoresweep"])
def test_xgboost(measure, contender):
    (X, y), ours = data(), contender == "scoresweep"
    params = {"disable_default_eval_metric": True} if ours else {"eval_metric": "auc"}
    train, valid = xgboost.DMatrix(X[::2], y[::2]), xgboost.DMatrix(X[1::2], y[1::2])

    def fit():
        history = {}
        xgboost.train(
            params | {"objective": "binary:logistic"},
            train,
            ROUNDS,
            evals=[(valid, "valid")],
            custom_metric=adapters.xgboost_metric("roc_auc") if ours else None,
            evals_result=history,
            verbose_eval=False,
        )
        return np.abs(history["valid"]["neg_roc_auc" if ours else "auc"])

    compare(measure, f"{ROUNDS} rounds of XGBoost", contender, fit)


def importances(X, y, model, scoring):
    found = permutation_importance(model, X, y, scoring=scoring, n_repeats=2, random_state=0)
    return 1 + found.importances_mean  # some are 0, where a relative tolerance means nothing


def tuned_threshold(X, y, model):
    tuner = TunedThresholdClassifierCV(model, scoring="f1", cv="prefit", refit=False)
    return tuner.fit(X, y).best_score_


def searched(X, y, model, grid):
    search = GridSearchCV(model, grid, scoring="roc_auc", refit=False, cv=2)
    return search.fit(X, y).cv_results_["mean_test_score"]


UNEDITED = {
    "permutation importance by roc_auc": functools.partial(importances, scoring="roc_auc"),
    "permutation importance by accuracy": functools.partial(importances, scoring=None),
    "threshold tuning": tuned_threshold,
    "grid search of a linear model": functools.partial(searched, grid={"C": [1e-5, 1e-3, 0.1]}),
    "grid search of boosted trees": lambda X, y, _: searched(
        X, y, HistGradientBoostingClassifier(max_iter=50, random_state=0), {"max_depth": [3, 6]}
    ),
}


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("case", UNEDITED)
def test_patch_sklearn(measure, case, contender):
    X, y = (values[:300_000] for values in data())
    job = functools.partial(UNEDITED[case], X, y, LogisticRegression().fit(X, y))
    with adapters.patch_sklearn() if contender == "scoresweep" else contextlib.nullcontext():
        compare(measure, f"unedited {case}", contender, job, len(y))


@pytest.mark.parametrize("contender", ["torchmetrics", "scoresweep"])
def test_torch_metric(measure, pytestconfig, contender):
    torch = pytest.importorskip("torch")
    pytest.importorskip("torchmetrics")
    rows = int(min(epochs.ROWS, pytestconfig.getoption("most_rows")))
    arrays = as_probabilities(*wide(rows, epochs.CLASSES))
    batches = list(zip(*(torch.from_numpy(a).split(epochs.BATCH) for a in arrays), strict=True))

    def with_torch_metric(batches):
        metric = adapters.torch_metric(epochs.NAMES)
        for y, score in batches:
            metric.update(score, y)
        return metric.compute()

    def epoch():
        run = with_torch_metric if contender == "scoresweep" else epochs.with_torchmetrics
        found = run(batches)
        return np.array([float(found[name]) for name in epochs.NAMES])

    compare(measure, "an epoch of 1,000 classes in a torchmetrics.Metric", contender, epoch, rows)
