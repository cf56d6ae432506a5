"""Unedited scikit-learn code under the patch."""

import functools
import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from pytest import approx
from sklearn import metrics
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score
from sklearn.utils import parallel

import scoresweep as ss
from scoresweep._adapters import patch
from scoresweep.adapters import patch_sklearn
from tests.adapters.test_scorer import WEIGHTS, rows

SHARED = sorted(set(ss.__all__) & set(metrics.__all__))


def is_patched(*_):
    """Only our function ranks an infinite score."""
    try:
        return roc_auc_score([0, 1], [-np.inf, 0]) == 1
    except ValueError:
        return False


def ours_entered(call):
    """The result of a call, and the names of the drop-in's functions that ran in it."""
    names, entered = {getattr(ss, name).__code__: name for name in SHARED}, set()
    sys.setprofile(lambda frame, *_: entered.add(names.get(frame.f_code)))
    try:
        return call(), entered - {None}
    finally:
        sys.setprofile(None)


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    assert not is_patched()
    yield
    assert not is_patched()


def test_undo_and_with_blocks():
    first, second = patch_sklearn(), patch_sklearn()
    with pytest.raises(KeyError), patch_sklearn():
        raise KeyError
    assert is_patched()
    assert len(SHARED) == 35 and str(first).endswith(", ".join(SHARED))
    second.undo()
    assert not is_patched() and str(first) == "scikit-learn is not patched"
    first.undo()
    with patch_sklearn():
        imported_meanwhile = metrics.f1_score
    assert not ours_entered(lambda: imported_meanwhile([0, 1], [0, 1]))[1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_every_scorer_by_name():
    served = 0
    for task in "binary", "multiclass":
        (X, y), model = rows(task), LogisticRegression().fit(*rows(task))
        for name in metrics.get_scorer_names():
            scorer = metrics.get_scorer(name)
            if not scorer._score_func.__module__.endswith(("classification", "ranking", "scorer")):
                continue
            score = functools.partial(scorer, model, X, y)
            try:
                want = score()
            except ValueError as error:
                with patch_sklearn(), pytest.raises(ValueError) as caught:
                    score()
                assert str(caught.value) == str(error)
                continue
            with patch_sklearn():
                found, entered = ours_entered(score)
            assert entered and found == approx(want), name
            served += 1
    assert served > 50


def importances(X, y):
    model = LogisticRegression().fit(X, y)
    return permutation_importance(model, X, y, n_repeats=1, random_state=0).importances


def tuned(X, y):
    model = TunedThresholdClassifierCV(LogisticRegression(), thresholds=10, cv=2).fit(X, y)
    return model.best_threshold_, model.best_score_


def displayed(X, y):
    plt.switch_backend("agg")
    display = metrics.RocCurveDisplay.from_predictions(y, X[:, 0], sample_weight=WEIGHTS)
    plt.close("all")
    return display.roc_auc, *display.tpr


@pytest.mark.parametrize(
    ("job", "names"),
    [
        (importances, {"accuracy_score"}),
        (tuned, {"balanced_accuracy_score"}),
        (displayed, {"roc_curve", "auc"}),
    ],
)
def test_tools_that_call_the_metrics(job, names):
    want = job(*rows("binary"))
    with patch_sklearn():
        found, entered = ours_entered(lambda: job(*rows("binary")))
    assert found == approx(want) and entered == names


def test_workers_follow_the_patch_and_its_undo():
    def workers():
        scores = cross_val_score(
            LogisticRegression(), *rows("binary"), scoring=is_patched, n_jobs=2
        )
        return set(scores)

    with patch_sklearn():
        assert workers() == {True}
    assert workers() == {False}


def test_a_saved_search_needs_only_scikit_learn():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="roc_auc", cv=2)
    with patch_sklearn():
        during = pickle.dumps(search.fit(*rows("binary")))
    assert b"scoresweep" not in during + pickle.dumps(search)
    assert pickle.loads(during).score(*rows("binary")) == search.score(*rows("binary"))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: roc_auc_score([0, 1, 1], [1, 2, 3], sample_weight=[1, 2, -1]), "has -1 at"),
        (lambda: metrics.f1_score(pd.Series([0, 1], [5, 6]), pd.Series([0, 1], [6, 5])), "index"),
        (lambda: metrics.log_loss(["a", "b"], pd.DataFrame(np.eye(2), None, ["b", "a"])), "column"),
        (lambda: metrics.hinge_loss([0, 1, 2], np.eye(3), labels=[2, 1, 0]), "must be sorted"),
    ],
)
def test_input_that_scikit_learn_would_misread_stays_an_error(call, reason):
    assert np.isfinite(call())
    with patch_sklearn(), pytest.raises(ValueError, match=f"(?s){reason}.*patch_sklearn"):
        call()


def test_a_display_of_one_class_keeps_its_undefined_area():
    plt.switch_backend("agg")
    with patch_sklearn(), pytest.warns(UserWarning, match="No negative"):
        display = metrics.RocCurveDisplay.from_predictions([1, 1], [0.2, 0.7])
    plt.close("all")
    assert np.isnan(display.roc_auc)


def test_array_api_dispatch_stays_with_scikit_learn(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    with patch_sklearn(), sklearn.config_context(array_api_dispatch=True):
        assert ours_entered(lambda: metrics.f1_score(np.arange(2), np.arange(2))) == (1, set())


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        (metrics, "zero_one_loss", lambda y_true, y_pred: 0, "zero_one_loss is not wrapped"),
        (metrics, "zero_one_loss", metrics.hamming_loss, "parameters of zero_one_loss"),
        (parallel.Parallel, "__call__", lambda self, tasks: [], "tasks of n_jobs"),
    ],
)
def test_another_version_is_not_patched_by_half(monkeypatch, module, name, value, cause):
    patch._find_swaps.cache_clear()
    monkeypatch.setattr(module, name, value)
    with pytest.raises(RuntimeError, match=f"cannot be patched.*{cause}"):
        patch_sklearn()


def test_an_import_patches_nothing():
    script = "import sys, scoresweep.adapters; assert not {'sklearn', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
