"""The adapters inside the real LightGBM and XGBoost, beside those libraries' own metrics."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax
from sklearn import metrics as theirs

import scoresweep as ss
from scoresweep.adapters import lightgbm_metric, sklearn_scorer, xgboost_metric
from tests.adapters.test_scorer import GAP, PROFIT, ROWS, WEIGHTS, distance, rows

lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
QUIET = {"verbose": -1, "num_threads": 1}
SIZES = np.full(ROWS // 20, 20)
weighted_or_not = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])


def lightgbm_history(params, data, metric, rounds=4):
    history = {}
    record = lightgbm.record_evaluation(history)
    lightgbm.train(QUIET | params, data, rounds, [data], ["seen"], metric, callbacks=[record])
    return history["seen"]


def xgboost_history(params, data, metric, **options):
    history = {}
    options |= {"evals": [(data, "seen")], "evals_result": history, "verbose_eval": False}
    xgboost.train({"nthread": 1} | params, data, 4, custom_metric=metric, **options)
    return history["seen"]


def gradients(margins, y):
    """Of the log loss, as a custom objective gives them."""
    if margins.ndim == 1:
        return expit(margins) - y, expit(margins) * expit(-margins)
    p = softmax(margins, axis=1)
    return p - np.eye(3)[y.astype(int)], p * (1 - p)


@weighted_or_not
@pytest.mark.parametrize(
    ("task", "params", "names"),
    [
        (
            "binary",
            {},
            {"roc_auc": "auc", "log_loss": "binary_logloss", "hamming_loss": "binary_error"},
        ),
        (
            "multiclass",
            {"num_class": 3},
            {"log_loss": "multi_logloss", "hamming_loss": "multi_error"},
        ),
    ],
)
def test_lightgbm_train(task, params, names, weights):
    data = lightgbm.Dataset(*rows(task), weight=weights)
    params = params | {"objective": task, "metric": list(names.values())}
    history = lightgbm_history(params, data, lightgbm_metric(names))
    for name, built_in in names.items():
        assert history[name] == approx(history[built_in], rel=1e-6)


@weighted_or_not
@pytest.mark.parametrize(
    ("task", "objective", "name", "built_in"),
    [
        ("binary", "binary:logistic", "roc_auc", "auc"),
        ("binary", "binary:logistic", "log_loss", "logloss"),
        ("binary", "binary:logistic", "hamming_loss", "error"),
        ("multiclass", "multi:softprob", "log_loss", "mlogloss"),
        ("multiclass", "multi:softprob", "roc_auc_weighted", "auc"),
        ("multiclass", "multi:softmax", "hamming_loss", "merror"),
        ("multilabel", "binary:logistic", "log_loss", "logloss"),
        ("multilabel", "binary:logistic", "hamming_loss", "error"),
    ],
)
def test_xgboost_train(task, objective, name, built_in, weights):
    X, y = rows(task)
    params = {"objective": objective, "eval_metric": built_in, "max_depth": 2}
    params |= {"num_class": 3} if task == "multiclass" else {}
    history = xgboost_history(params, xgboost.DMatrix(X, y, weight=weights), xgboost_metric(name))
    tolerance = 5e-3 if name == "roc_auc_weighted" else 2e-6  # XGBoost weighs classes otherwise
    found = history.get(name) or np.negative(history[f"neg_{name}"])
    assert found == approx(history[built_in], abs=tolerance)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("raw", [False, True], ids=["probabilities", "margins"])
@pytest.mark.parametrize("name", ["log_loss", "f1_macro"])
def test_scikit_learn_classes_with_weights_and_margins(task, library, raw, name, tmp_path):
    X, y = rows(task)
    options = {"n_estimators": 3, "n_jobs": 1}
    options |= {"objective": lambda y, margins: gradients(margins, y)} if raw else {}
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(verbose=-1, **options)
        metric = lightgbm_metric(name, from_logits=raw)
        model.fit(X, y, eval_X=X, eval_y=y, eval_sample_weight=[WEIGHTS], eval_metric=metric)
        history, margins = model.evals_result_, model.booster_.predict(X, raw_score=True)
    else:
        model = xgboost.XGBClassifier(eval_metric=xgboost_metric(name, from_logits=raw), **options)
        model.fit(X, y, eval_set=[(X, y)], sample_weight_eval_set=[WEIGHTS], verbose=False)
        history, margins = model.evals_result(), model.predict(X, output_margin=True)
        model.save_model(tmp_path / "model.json")
    margins = np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins
    want = {
        "log_loss": theirs.log_loss(
            y, softmax(margins.astype(float), axis=1), sample_weight=WEIGHTS
        ),
        "f1_macro": theirs.f1_score(y, margins.argmax(1), average="macro", sample_weight=WEIGHTS),
    }
    (found,) = history.values()
    value = found[name][-1] if name in found else -found[f"neg_{name}"][-1]
    assert value == approx(want[name], abs=2e-6)


@pytest.mark.parametrize(("name", "best"), [("ks", np.argmax), ("brier", np.argmin)])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_early_stopping_keeps_the_best_round(library, name, best):
    X, y = rows("binary")
    options = {"n_estimators": 300, "n_jobs": 1, "max_depth": 2, "learning_rate": 0.3}
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(verbose=-1, metric="None", **options)
        stop, metric = lightgbm.early_stopping(8, verbose=False), lightgbm_metric(name)
        model.fit(
            X[::2], y[::2], eval_X=X[1::2], eval_y=y[1::2], eval_metric=metric, callbacks=[stop]
        )
        values, kept = model.evals_result_["valid_0"][name], model.best_iteration_ - 1
    else:
        options["early_stopping_rounds"] = 8
        model = xgboost.XGBClassifier(eval_metric=xgboost_metric(name), **options)
        model.fit(X[::2], y[::2], eval_set=[(X[1::2], y[1::2])], verbose=False)
        model = pickle.loads(pickle.dumps(model))
        rounds = range(1, model.get_booster().num_boosted_rounds() + 1)
        each = (model.predict_proba(X[1::2], iteration_range=(0, n))[:, 1] for n in rounds)
        values = [ss.evaluate(y[1::2], scores, metrics=name)[name] for scores in each]
        kept = model.best_iteration
    assert 0 < kept == best(values) == len(values) - 9


@weighted_or_not
def test_query_groups(weights):
    X, grades = rows("multiclass")
    each = [slice(start, start + 20) for start in range(0, ROWS, 20)]
    weights = None if weights is None else weights[: len(SIZES)]
    scores = X[:, 0].round(1)
    want = np.average(
        [theirs.ndcg_score([grades[q]], [scores[q]], k=5) for q in each], weights=weights
    )
    by_row = None if weights is None else np.repeat(weights, SIZES)
    data = lightgbm.Dataset(X, grades, group=SIZES, weight=by_row, params=QUIET).construct()
    assert lightgbm_metric("ndcg@5")(scores, data) == ("scoresweep_ndcg@5", approx(want), True)
    matrix = xgboost.DMatrix(X, grades, group=SIZES, weight=weights)
    assert xgboost_metric("ndcg@5")(scores, matrix) == ("neg_ndcg@5", approx(-want))
    history = lightgbm_history({"objective": "lambdarank"}, data, lightgbm_metric("ndcg@5"))
    assert len(history["ndcg@5"]) == len(history["scoresweep_ndcg@5"]) == 4
    assert history["scoresweep_ndcg@5"][0] < history["scoresweep_ndcg@5"][-1]


def test_a_probability_of_a_half_is_negative_as_in_predict():
    y, halves = np.array([0, 0, 1]), np.full(3, 0.5, np.float32)
    assert xgboost_metric("accuracy")(y, halves) == -2 / 3
    assert xgboost_metric("accuracy", from_logits=True)(y, 0 * halves) == -2 / 3
    assert xgboost_metric("accuracy", threshold=0.5)(y, halves) == -1 / 3


def test_two_classes_under_a_softmax():
    (X, y), names = rows("binary"), ["log_loss", "roc_auc", "f1", "roc_auc_macro"]
    want = lightgbm_metric(names)(y, expit(X[:, 1] - X[:, 0]))
    for scores, raw in (X[:, :2], True), (softmax(X[:, :2], 1), False), (X[:, 1] - X[:, 0], True):
        got = lightgbm_metric(names, from_logits=raw)(y, scores)
        assert got == [(name, approx(value), higher) for name, value, higher in want]


@pytest.mark.parametrize(
    ("name", "logged"), [("a: b", "a__b"), ("prediction_gap", "scoresweep_prediction_gap")]
)
def test_any_name_of_a_loss_is_a_loss_to_xgboost(name, logged):
    metric = xgboost_metric(ss.Metric.from_rows(distance, name=name, higher_is_better=False))
    data, params = xgboost.DMatrix(*rows("binary")), {"objective": "binary:logistic"}
    history = xgboost_history(params, data, metric, early_stopping_rounds=1)
    assert len(history[logged]) == 4


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_users_metrics(library, task):
    (X, y), profit = rows(task), PROFIT.average("micro")
    if library == "lightgbm":
        params = {"objective": task, "num_class": 1 if task == "binary" else 3}
        metric = pickle.loads(pickle.dumps(lightgbm_metric([profit, GAP])))
        history = lightgbm_history(params, lightgbm.Dataset(X, y), metric)
        scores = lightgbm.train(QUIET | params, lightgbm.Dataset(X, y), 4).predict(X)
        found = history["net profit_micro"][-1], history["gap"][-1]
    else:
        found = []
        for metric, key, sign in (profit, "neg_net_profit_micro", -1), (GAP, "gap", 1):
            adapter = pickle.loads(pickle.dumps(xgboost_metric(metric)))
            options = {"eval_metric": adapter, "early_stopping_rounds": 1}
            model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1, **options)
            model.fit(X, y, eval_set=[(X, y)], verbose=False)
            assert model.best_iteration == 2
            found.append(sign * model.evals_result()["validation_0"][key][-1])
        scores = model.predict_proba(X)
    right = np.sum((scores > 0.5 if scores.ndim == 1 else scores.argmax(axis=1)) == y)
    want = 9 * right - 4 * (ROWS - right), distance(y, scores).mean()
    assert found == approx(want, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*ill-defined")
def test_first_rounds_that_predict_nothing_are_not_kept():
    X = rows("binary")[0]
    data, mcc = lightgbm.Dataset(X, X[:, 0] > np.quantile(X[:, 0], 0.9)), lightgbm_metric("mcc")
    history = lightgbm_history({"objective": "binary", "learning_rate": 0.03}, data, mcc, 30)
    assert history["mcc"][0] == 0 and history["mcc"][-1] > 0.9


def test_the_ranker_of_xgboost():
    grades = np.array([[1, 2, 1, 2], [0, 3, 1, 0], [0, 0, 0, 0], [2, 2, 2, 2]] * 5)
    X, y, qid = grades.reshape(-1, 1), grades.ravel(), np.arange(grades.size) // 4

    def fit(name):
        model = xgboost.XGBRanker(n_estimators=3, n_jobs=1, min_child_weight=0)
        model.set_params(eval_metric=xgboost_metric(name))
        return model.fit(X, y, qid=qid, eval_set=[(X, y)], eval_qid=[qid], verbose=False)

    model = fit("ndcg@3")
    assert model.evals_result()["validation_0"]["neg_ndcg@3"][-1] == -0.75
    with pytest.raises(ValueError, match="a search would keep the worst"):
        model.score(pd.DataFrame({"x": y, "qid": qid}), y)
    with pytest.raises(ValueError, match="truth holds 2"):
        fit("roc_auc")


@pytest.mark.parametrize(
    "params", [{"objective": "multi:softmax", "num_class": 2}, {"objective": "binary:hinge"}]
)
def test_classes_are_not_taken_for_scores(params):
    data, params = xgboost.DMatrix(*rows("binary")), params | {"base_score": 0.5}
    for metric in xgboost_metric("roc_auc"), xgboost_metric("f1", threshold=0.3):
        with pytest.raises(ValueError, match="puts out classes"):
            xgboost_history(params, data, metric)
    assert xgboost_history(params, data, xgboost_metric("f1"))["neg_f1"][-1] < -0.6


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize(
    ("task", "served", "refused"),
    [("binary", "roc_auc", ["f1", "log_loss", GAP]), ("multiclass", "accuracy", ["roc_auc_macro"])],
)
def test_margins_between_0_and_1_are_not_taken_for_probabilities(library, task, served, refused):
    (X, y), columns = rows(task), 1 if task == "binary" else 3
    params = {"learning_rate": 0.01, "num_class": columns}

    def history(metric, **options):
        if library == "lightgbm":
            data = lightgbm.Dataset(X, y, init_score=np.full(ROWS * columns, 0.5))
            objective = {"objective": lambda margins, _: gradients(margins, y)}
            return lightgbm_history(params | objective, data, lightgbm_metric(metric, **options))
        data, metric = xgboost.DMatrix(X, y), xgboost_metric(metric, **options)
        built_in = {"disable_default_eval_metric": True, "base_score": 0.5}
        built_in |= {"objective": "multi:softprob"} if columns > 1 else {}
        return xgboost_history(params | built_in, data, metric, obj=lambda m, _: gradients(m, y))

    assert history(served) == history(served, from_logits=True)
    for metric in refused:
        with pytest.raises(ValueError, match=r"raw margins.*from_logits=True"):
            history(metric)


@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
def test_a_scorer_refuses_margins_from_predict_proba():
    X, y = rows("multiclass")
    model = lightgbm.LGBMClassifier(objective=lambda y, m: gradients(m, y), n_estimators=2, **QUIET)
    with pytest.raises(ValueError, match="the output of predict_proba"):
        sklearn_scorer("roc_auc_macro")(model.fit(X, y), X, y)


def test_xgboost_may_not_maximize_the_loss():
    data, metric = xgboost.DMatrix(*rows("binary")), xgboost_metric("ks")
    params = {"objective": "binary:logistic", "eval_metric": "auc"}
    with pytest.raises(ValueError, match="leave out maximize=True"):
        xgboost_history(params, data, metric, early_stopping_rounds=1, maximize=True)
    another = xgboost.callback.EarlyStopping(rounds=1, metric_name="auc", maximize=True)
    assert len(xgboost_history(params, data, metric, callbacks=[another])["neg_ks"]) == 4
