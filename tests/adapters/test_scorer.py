"""The scorer inside the real scikit-learn, and what all the adapters share."""

import copy
import functools
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn
from pytest import approx
from sklearn import metrics as theirs
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import scoresweep as ss
from scoresweep._catalogue.names import read_metric
from scoresweep.adapters import lightgbm_metric, sklearn_scorer, xgboost_metric

ROWS = 400
WEIGHTS = np.random.default_rng(0).integers(1, 9, ROWS) / 4
NAMES = list(ss.list_metrics()["name"])


@functools.cache
def rows(task):
    if task == "multilabel":
        return make_multilabel_classification(ROWS, 8, n_classes=3, random_state=0)
    classes = {"binary": 2, "multiclass": 3}[task]
    return make_classification(
        ROWS, 8, n_informative=4, n_classes=classes, flip_y=0.2, random_state=0
    )


def forest():
    return RandomForestClassifier(3, max_depth=3, random_state=0)


RANKED = {"roc_auc": "roc_auc", "average_precision": "average_precision"}
LOSSES = {"log_loss": "neg_log_loss", "brier": "neg_brier_score"}
MACRO = {"f1_macro": "f1_macro", "accuracy": "accuracy"}
BINARY = RANKED | MACRO | {"f1": "f1", "mcc": "matthews_corrcoef"}
TOP_TWO = {"accuracy@2": "top_k_accuracy"}
MULTICLASS = (
    MACRO
    | LOSSES
    | TOP_TWO
    | {"roc_auc": "roc_auc_ovr", "roc_auc_weighted": "roc_auc_ovr_weighted"}
)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("task", "model", "names"),
    [
        ("binary", LogisticRegression(), BINARY | LOSSES),
        ("binary", make_pipeline(GaussianNB()), BINARY | LOSSES),
        ("binary", RidgeClassifier(), BINARY),
        ("multiclass", LogisticRegression(), MULTICLASS),
        (
            "multiclass",
            RidgeClassifier(),
            MACRO | TOP_TWO | {"average_precision": "average_precision"},
        ),
        ("multilabel", forest(), RANKED | MACRO),
        ("multilabel", OneVsRestClassifier(RidgeClassifier()), RANKED | MACRO),
    ],
)
def test_scorers_equal_those_of_scikit_learn(task, model, names, weights):
    arguments = model.fit(*rows(task)), *rows(task)
    want = {
        name: theirs.get_scorer(built_in)(*arguments, sample_weight=weights)
        for name, built_in in names.items()
    }
    assert {name: sklearn_scorer(name)(*arguments, weights) for name in names} == approx(want)
    assert sklearn_scorer(names)(*arguments, sample_weight=weights) == approx(want)


@pytest.mark.parametrize("name", NAMES)
def test_every_name_in_its_direction(name):
    X, y = rows("multiclass" if name == "accuracy@5" else "binary")
    model, metric = GaussianNB().fit(X, y), read_metric(name)
    scores = model.predict_proba(X)
    options = {} if name == "accuracy@5" else {"threshold": 0.5}
    scores = scores[:, 1] if options else scores
    want = ss.evaluate(y, scores, metrics=name, **options)[name]
    sign = -1 if metric.higher_is_better is False else 1
    assert sklearn_scorer([name])(model, X, y) == {name: sign * want}
    if metric.higher_is_better is None:
        for make in sklearn_scorer, lightgbm_metric, lambda name: xgboost_metric(name)(y, scores):
            with pytest.raises(ValueError, match="neither higher nor lower"):
                make(name)
    else:
        assert lightgbm_metric(name)(y, scores)[1:] == (want, sign > 0)
        assert xgboost_metric(name)(y, scores) == -sign * want
    if metric.symmetric:
        assert ss.evaluate(y, 1 - scores, metrics=name, pos_label=0)[name] == approx(want)


def test_a_list_takes_one_prediction(monkeypatch):
    X, y = rows("binary")
    model, calls = GaussianNB().fit(X, y), []
    predict = model.predict_proba
    monkeypatch.setattr(model, "predict_proba", lambda X: calls.append(X) or predict(X))
    sklearn_scorer(["roc_auc", "ks", "log_loss", "recall@fpr=0.1"])(model, X, y)
    assert len(calls) == 1


def test_saturated_probabilities_do_not_tie_a_ranking():
    X, y = rows("binary")
    model = LogisticRegression().fit(X, y)
    want = sklearn_scorer("roc_auc")(model, X, y)
    model.coef_ *= 1e6
    assert sklearn_scorer("roc_auc")(model, X, y) == want


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()], ids=["proba", "decision"])
def test_the_positive_class_is_never_guessed_where_it_matters(model):
    X, y = rows("binary")
    names = ["roc_auc", "average_precision", "f1", "roc_auc_macro", "average_precision_macro"]
    want = sklearn_scorer(names)(model.fit(X, y), X, y)
    assert want["roc_auc_macro"] == approx(want["roc_auc"])
    y = np.where(y, "fraud", "ok")
    model.fit(X, y)
    assert sklearn_scorer(names, pos_label="fraud")(model, X, y) == approx(want)
    assert sklearn_scorer("roc_auc")(model, X, y) == approx(want["roc_auc"])
    for name in "average_precision", "f1":
        with pytest.raises(ValueError, match="pos_label must say"):
            sklearn_scorer(name)(model, X, y)
    with pytest.raises(ValueError, match="pos_label='spam' is not among"):
        sklearn_scorer("roc_auc", pos_label="spam")(model, X, y)


def test_a_threshold_of_ones_own():
    X, y = rows("binary")
    model = LogisticRegression().fit(X, y)
    want = theirs.f1_score(y, model.predict_proba(X)[:, 1] >= 0.3)
    assert sklearn_scorer("f1", threshold=0.3)(model, X, y) == approx(want)
    with pytest.raises(ValueError, match="threshold needs a binary or a multilabel"):
        sklearn_scorer("f1_macro", threshold=0.3)(
            model.fit(*rows("multiclass")), *rows("multiclass")
        )


def test_a_fold_that_lacks_a_class_and_a_label_never_seen():
    X, y = rows("multiclass")
    model, kept = GaussianNB().fit(X, y), y != 1
    want = theirs.log_loss(y[kept], model.predict_proba(X[kept]), labels=[0, 1, 2])
    assert sklearn_scorer("log_loss")(model, X[kept], y[kept]) == approx(-want)
    X, y = rows("multilabel")
    model = forest().fit(X, y * [1, 1, 0])
    aucs = [theirs.roc_auc_score(y[:, i], model.predict_proba(X)[i][:, 1]) for i in (0, 1)]
    assert sklearn_scorer("roc_auc")(model, X, y) == approx(np.mean([*aucs, 0.5]))


@pytest.mark.parametrize("routing", [False, True], ids=["passed", "routed"])
@pytest.mark.parametrize("form", ["name", "list", "dict"])
def test_a_weighted_grid_search(form, routing):
    def search(scoring):
        model = LogisticRegression()
        model = model.set_fit_request(sample_weight=True) if routing else model
        refit = form == "name" or "log_loss"
        grid = GridSearchCV(
            model, {"C": [1e-3, 1]}, scoring=scoring, refit=refit, cv=2, error_score="raise"
        )
        results = grid.fit(*rows("binary"), sample_weight=WEIGHTS).cv_results_
        return [
            grid.best_index_,
            *results.get("mean_test_score", results.get("mean_test_log_loss")),
        ]

    with sklearn.config_context(enable_metadata_routing=routing):
        built_in = theirs.get_scorer("neg_log_loss")
        built_in = built_in.set_score_request(sample_weight=True) if routing else built_in
        ours = sklearn_scorer(["ks", "log_loss"] if form == "list" else "log_loss")
        got = search({"log_loss": ours} if form == "dict" else ours)
        assert got == approx(search(built_in if form == "name" else {"log_loss": built_in}))


def test_weights_routed_under_another_name_or_not_at_all():
    def scores(scorer, **params):
        model = GaussianNB().set_fit_request(sample_weight=False)
        return cross_validate(model, *rows("binary"), scoring=scorer, cv=2, params=params)[
            "test_score"
        ]

    with sklearn.config_context(enable_metadata_routing=True):
        renamed = sklearn_scorer("roc_auc").set_score_request(sample_weight="cost")
        weighted = scores(sklearn_scorer("roc_auc"), sample_weight=WEIGHTS)
        assert scores(pickle.loads(pickle.dumps(renamed)), cost=WEIGHTS) == approx(weighted)
        assert scores(sklearn_scorer("roc_auc")) != approx(weighted)


def samples():
    """tests/stored/format-2-adapters.pickle holds these."""
    return [
        sklearn_scorer("roc_auc"),
        sklearn_scorer(["f1", "brier"], threshold=0.3, pos_label=0).set_score_request(
            sample_weight="cost"
        ),
        lightgbm_metric(["ks", "log_loss"], from_logits=True),
        xgboost_metric("f1", threshold=0.25),
    ]


def test_copies_and_pickles_name_nothing_private():
    assert b"scoresweep._" not in pickle.dumps(samples())
    for clones in copy.deepcopy(samples()), pickle.loads(pickle.dumps(samples())):
        assert list(map(repr, clones)) == [
            "sklearn_scorer('roc_auc')",
            "sklearn_scorer(['f1', 'brier'], threshold=0.3, pos_label=0)",
            "lightgbm_metric(['ks', 'log_loss'], from_logits=True)",
            "xgboost_metric('f1', threshold=0.25)",
        ]


def test_stored_adapters():
    stored = (Path(__file__).parents[1] / "stored/format-2-adapters.pickle").read_bytes()
    single, several, lightgbm, xgboost = pickle.loads(stored)

    class Model:
        classes_ = np.arange(2)

        def predict_proba(self, X):
            return np.column_stack([1 - X, X])

    y, scores = np.array([0, 1, 0, 1]), np.array([0.2, 0.3, 0.6, 0.9])
    assert single(Model(), scores, y) == 0.75
    assert several(Model(), scores, y) == approx({"f1": 0.8, "brier": -0.225})
    assert several.get_metadata_routing().score.requests == {"sample_weight": "cost"}
    assert lightgbm(y, 0 * scores) == [("ks", 0, True), ("log_loss", approx(np.log(2)), False)]
    assert xgboost(y, scores) == -0.8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sklearn_scorer("roc_auk"), "Did you mean 'roc_auc'"),
        (lambda: sklearn_scorer([]), "metrics is empty"),
        (lambda: sklearn_scorer("f1", threshold="0.5"), "threshold must be"),
        (lambda: sklearn_scorer("f1_macro", zero_division=2), "zero_division"),
        (lambda: lightgbm_metric("f1", from_logits="yes"), "from_logits"),
        (lambda: xgboost_metric(["ks", "f1"]), "named by a string"),
        (lambda: lightgbm_metric("roc_auc")([1, 2], [0.2, 0.3]), "truth holds 2"),
        (lambda: lightgbm_metric("f1")([0, 1], [-0.2, 0.3]), "logits, pass from_logits=True"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_an_estimator_that_lacks_the_method():
    X, y = rows("binary")
    with pytest.raises(AttributeError, match="log_loss needs predict_proba, which RidgeClassifier"):
        sklearn_scorer(["roc_auc", "log_loss"])(RidgeClassifier().fit(X, y), X, y)
    with pytest.raises(AttributeError, match="decision_function or predict_proba"):
        sklearn_scorer("roc_auc")(LinearRegression().fit(X, y), X, y)


def test_none_of_the_libraries_is_imported():
    script = (
        "import sys; from scoresweep import adapters as a;"
        "a.sklearn_scorer('ks'), a.lightgbm_metric('ks'), a.xgboost_metric('ks');"
        "assert not {'sklearn', 'lightgbm', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def earnings(tp, fp, fn, tn):
    return 9 * tp - 4 * fp


def distance(y_true, y_score):
    """From 1, of the true class's probability."""
    if y_score.ndim == 1:
        return abs(y_true - y_score)
    return 1 - y_score[np.arange(len(y_true)), y_true]


PROFIT = ss.Metric.from_counts(earnings, name="net profit")
GAP = ss.Metric.from_rows(distance, name="gap", higher_is_better=False)


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_a_scorer_of_users_metrics(task):
    (X, y), metrics = rows(task), [PROFIT.average("macro"), PROFIT.best(), GAP]
    model = OneVsRestClassifier(LogisticRegression()) if task == "multilabel" else GaussianNB()
    scores = model.fit(X, y).predict_proba(X)
    outputs = {"y_score": scores[:, 1] if task == "binary" else scores, "y_pred": model.predict(X)}
    want = ss.evaluate(y, **outputs, task=task, metrics=metrics, sample_weight=WEIGHTS).to_dict()
    scorer = pickle.loads(pickle.dumps(sklearn_scorer(metrics)))
    assert scorer(model, X, y, WEIGHTS) == approx(want | {"gap": -want["gap"]})


def test_a_lambda_scores_on_other_processes():
    hits = ss.Metric.from_counts(lambda tp, fp, fn, tn: tp / (tp + fn), name="hits")
    scoring = {"ours": sklearn_scorer(hits), "theirs": "recall"}
    found = cross_validate(GaussianNB(), *rows("binary"), scoring=scoring, cv=2, n_jobs=2)
    assert found["test_ours"] == approx(found["test_theirs"])


@pytest.mark.filterwarnings("ignore:.*ill-defined")
@pytest.mark.parametrize("name", [name for name in NAMES if read_metric(name).higher_is_better])
def test_a_model_that_predicts_nothing_gets_a_number(name):
    X, y = rows("multiclass" if name == "accuracy@5" else "binary")
    nothing = DummyClassifier(strategy="constant", constant=0).fit(X, y)
    assert np.isfinite(sklearn_scorer(name)(nothing, X, y))


def false_discoveries(tp, fp, fn, tn):
    return fp / (tp + fp)


FDR = ss.Metric.from_counts(false_discoveries, higher_is_better=False)


@pytest.mark.parametrize(
    ("metric", "want"),
    [
        ("precision", 0),
        ("mcc", 0),
        ("best_mcc", 0),
        ("recall@precision=0.9", 0),
        ("precision_macro", 0.25),
        (FDR, -np.inf),
        (FDR.average("macro"), -np.inf),
    ],
    ids=str,
)
def test_what_the_model_leaves_undefined_is_no_better_than_guessing(metric, want):
    X, y = np.zeros((4, 1)), [0, 0, 1, 1]
    with pytest.warns(ss.exceptions.UndefinedMetricWarning):
        assert sklearn_scorer(metric)(DummyClassifier().fit(X, y), X, y) == want


def test_a_label_that_misses_a_limit_does_not_hide_the_others():
    y, scores = np.array([[0, 1], [1, 0]]), np.array([[0.1, 0.1], [0.9, 0.9]])
    with pytest.warns(ss.exceptions.UndefinedMetricWarning):
        assert lightgbm_metric("recall_macro@precision=0.9")(y, scores)[1] == 0.5


@pytest.mark.filterwarnings("ignore:.*ill-defined")
@pytest.mark.parametrize("name", ["roc_auc", "recall@fpr=0.1"])
def test_what_the_truth_leaves_undefined_gets_no_number(name):
    X, y = rows("binary")
    assert np.isnan(sklearn_scorer(name)(GaussianNB().fit(X, y), X, 0 * y))
    with pytest.raises(ValueError, match="lack a class"):
        lightgbm_metric(name)([0, 0], [0.2, 0.3])
    assert lightgbm_metric(name, zero_division=0)([0, 0], [0.2, 0.3])[1] == 0


def test_decision_values_of_pairs_are_not_those_of_classes():
    (X, y), pairs = rows("multiclass"), SVC(decision_function_shape="ovo")
    search = GridSearchCV(make_pipeline(SVC()), {"svc__decision_function_shape": ["ovo"]}, cv=2)
    for model in pairs, search:
        with pytest.raises(ValueError, match="each pair of classes"):
            sklearn_scorer("roc_auc_macro")(model.fit(X, y), X, y)
    assert sklearn_scorer("roc_auc_macro")(OneVsRestClassifier(pairs).fit(X, y), X, y) > 0.9
