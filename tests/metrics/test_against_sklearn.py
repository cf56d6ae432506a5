"""The same values, shapes, dtypes, exception types and warning classes as scikit-learn."""

import inspect
import pickle
import warnings
import zlib

import numpy as np
import pytest
import sklearn.exceptions
import sklearn.metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

import scoresweep as ss
from scoresweep.exceptions import UndefinedMetricWarning
from tests.metrics.catalogue import (
    CATALOGUE,
    NAMINGS,
    assert_same,
    make_input,
    make_options,
    pick,
)
from tests.shapes import scored

SHARED = [*CATALOGUE, "auc", "metric_at_thresholds"]


def outcome(function, *args, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **options)
        except Exception as error:
            return error, set()
    return result, {warning.category.__name__ for warning in caught}


def test_all_35_have_the_same_signature():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, repr(p.default)) for p in listed]

    assert len(SHARED) == 35
    for name in SHARED:
        assert parameters(getattr(ss, name)) == parameters(getattr(sklearn.metrics, name)), name


@pytest.mark.parametrize("name", CATALOGUE)
def test_random_calls(name):
    kinds, options = CATALOGUE[name]
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    compared = 0
    for _ in range(120):
        n = pick(rng, [1, 2, 5, 12, 40, 40])
        first, second, names = make_input(rng, pick(rng, kinds), n, pick(rng, NAMINGS))
        chosen = make_options(rng, options, names)
        # Eighths add up exactly, so rounding cannot decide which points of a curve are collinear.
        whole = rng.integers(0, 4, n)
        chosen["sample_weight"] = pick(rng, [None, None, whole + 1, whole / 8 + (whole[0] == 0)])
        want, their_warnings = outcome(getattr(sklearn.metrics, name), first, second, **chosen)
        got, our_warnings = outcome(getattr(ss, name), first, second, **chosen)
        print(repr(first), repr(second), chosen, sep="\n", end="\n\n")
        if "RuntimeWarning" in their_warnings:
            continue  # NumPy's, when it divides by zero: we give a warning or error of our own
        if isinstance(want, Exception):
            assert isinstance(got, type(want)), (got, want)
            continue
        assert not isinstance(got, Exception), got
        assert_same(got, want, rtol=1e-6 if second.dtype == "f4" else 1e-10)
        assert our_warnings == their_warnings
        compared += 1
    assert compared >= 25


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve"])
@pytest.mark.parametrize("drop", [False, True])
def test_curves_of_many_chunks(name, drop):
    rows = scored(200_000, "some ties")
    want = getattr(sklearn.metrics, name)(*rows, drop_intermediate=drop)
    assert_same(getattr(ss, name)(*rows, drop_intermediate=drop), want)


@pytest.mark.parametrize("name", ["dcg_score", "ndcg_score"])
def test_ignore_ties_without_ties(name):
    gains, score = np.random.default_rng(0).random((2, 30, 40))
    want = getattr(sklearn.metrics, name)(gains, score - 0.5, ignore_ties=True)
    assert_same(getattr(ss, name)(gains, score - 0.5, ignore_ties=True), want)


def test_a_filter_on_their_warning_silences_ours():
    warnings.filterwarnings("ignore", category=sklearn.exceptions.UndefinedMetricWarning)
    assert ss.precision_score([1], [0]) == 0


def test_our_warning_points_at_the_caller_and_pickles():
    with pytest.warns(UndefinedMetricWarning, match="Only one class") as caught:
        ss.roc_auc_score([1, 1], [0.2, 0.3])
    assert caught[0].filename == __file__
    assert type(pickle.loads(pickle.dumps(caught[0].message))) is caught[0].category
    assert pickle.loads(pickle.dumps(caught[0].category)) is caught[0].category


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("f1_score", {}),
        ("roc_auc_score", {"response_method": "predict_proba"}),
        ("average_precision_score", {"response_method": "decision_function"}),
        ("log_loss", {"response_method": "predict_proba", "greater_is_better": False}),
    ],
)
def test_as_a_scorer(name, options):
    x, y = load_iris(return_X_y=True)
    x, y, model = x[:, :2], y == 1, LogisticRegression()
    ours, theirs = (
        sklearn.metrics.make_scorer(getattr(module, name), **options)
        for module in (ss, sklearn.metrics)
    )
    want = cross_val_score(model, x, y, scoring=theirs)
    np.testing.assert_allclose(cross_val_score(model, x, y, scoring=ours), want)
    search = GridSearchCV(model, {"C": [1.0]}, scoring=ours, n_jobs=2).fit(x, y)
    assert search.best_score_ == pytest.approx(want.mean())


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve"])
@pytest.mark.parametrize("stretch", [2, 7, 256, 600])
def test_points_that_are_dropped_a_stretch_at_a_time(name, stretch, monkeypatch):
    monkeypatch.setattr("scoresweep._summaries.curve_shapes.CACHED_ITEMS", stretch)
    rng = np.random.default_rng(0)
    y, score = rng.random(2000) < 0.3, rng.random(2000).round(3).astype("f4")
    found, want = (
        getattr(library, name)(y, score, drop_intermediate=True)
        for library in (ss, sklearn.metrics)
    )
    for ours, theirs in zip(found, want, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
