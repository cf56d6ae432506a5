"""A grid search and a boosted fit, each with the library's own ROC AUC and with ours.

The models are cheap and the validation sets large, so that the metric's share of the time shows.
"""

import functools

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from scoresweep import adapters

ROWS, ROUNDS = 400_000, 50
SEVERAL = ["roc_auc", "average_precision", "log_loss", "f1"]
answers = {}


@functools.cache
def data():
    return make_classification(ROWS, 10, n_informative=5, flip_y=0.1, random_state=0)


def compare(measure, case, contender, call):
    """The library's own metric runs first, and gives the value that ours must reach."""
    found = measure(case, ROWS, contender, call, answers.get(case), rtol=1e-5)
    answers.setdefault(case, found)


@pytest.mark.parametrize("contender", ["scikit-learn", "scoresweep"])
@pytest.mark.parametrize("names", [["roc_auc"], SEVERAL], ids=["one metric", "four metrics"])
def test_grid_search(measure, names, contender):
    own = {name: name.replace("log_loss", "neg_log_loss") for name in names}
    scoring = adapters.sklearn_scorer(names) if contender == "scoresweep" else own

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
