"""kappa_quadratic takes one order of the classes at every entry point, or asks for it."""

import numpy as np
import pytest

import scoresweep as ss

pd, metrics = pytest.importorskip("pandas"), pytest.importorskip("sklearn.metrics")
NAME, STEPS = "kappa_quadratic", ["low", "mid", "unused", "high", "top"]
_rng = np.random.default_rng(0)
_truth = np.sort(_rng.integers(0, 4, 3000))  # so that no batch has every class
TRUTH, PRED = (
    np.array([0, 1, 3, 4])[steps] for steps in (_truth, (_truth + _rng.integers(-1, 2, 3000)) % 4)
)


def whole(y, pred, **options):
    return ss.evaluate(y, y_pred=pred, metrics=NAME, **options)[NAME]


def by_group(y, pred, **options):
    return ss.evaluate_groups(y, y_pred=pred, groups=0 * TRUTH, metrics=NAME, **options)[NAME][0]


def filled(acc, y, pred, groups=None):
    for rows in (slice(start, start + 500) for start in range(0, 3000, 500)):
        acc.update(y[rows], y_pred=pred[rows], groups=groups)
    return acc


def from_a_state(y, pred, **options):
    first, second = (ss.Accumulator(metrics=NAME, **options) for _ in range(2))
    second.load_state_dict(filled(first, y, pred).state_dict())
    return second.evaluate()[NAME]


def batches_by_group(limit):
    def score(y, pred, **options):
        with filled(ss.Accumulator(limit, **options), y, pred, np.zeros(500, int)) as acc:
            assert acc.evaluate(NAME)[NAME] == pytest.approx(acc.evaluate_groups(NAME)[NAME][0])
            return acc.evaluate_groups(NAME)[NAME][0]

    return score


def on_dask(y, pred, **options):
    dd, ours = pytest.importorskip("dask.dataframe"), pytest.importorskip("scoresweep.dask")
    frame = dd.from_pandas(pd.DataFrame({"y": y, "pred": pred}), npartitions=3)
    return ours.evaluate(frame.y, y_pred=frame.pred, metrics=NAME, **options)[NAME]


every_entry = pytest.mark.parametrize(
    "score", [whole, by_group, from_a_state, *map(batches_by_group, ["1MB", "1GB"]), on_dask]
)


@every_entry
def test_the_order_is_that_of_labels_or_categories_or_numbers(score):
    y, pred = (np.array(STEPS)[steps] for steps in (TRUTH, PRED))
    want = metrics.cohen_kappa_score(y, pred, labels=STEPS, weights="quadratic")
    assert score(y, pred, labels=STEPS) == pytest.approx(want)
    ordered = pd.Series(y, dtype=pd.CategoricalDtype(STEPS, ordered=True))
    assert score(ordered, pred) == pytest.approx(want)
    want = metrics.cohen_kappa_score(TRUTH, PRED, weights="quadratic")
    assert score(TRUTH, PRED) == pytest.approx(want)


@every_entry
def test_no_order_is_guessed(score):
    y, pred = (np.array(STEPS)[steps] for steps in (TRUTH, PRED))
    with pytest.raises(ValueError, match=r"needs the order of the classes.*labels"):
        score(y, pred)
    with pytest.raises(ValueError, match=r"'top'.* has no place"):
        score(y, pred, labels=STEPS[:-1])


def test_a_threshold_that_comes_late_and_a_matrix_that_was_kept():
    acc, y = ss.Accumulator(), TRUTH > 2
    acc.update(y, PRED / 4)
    assert acc.evaluate(NAME, threshold=0.5)[NAME] == pytest.approx(
        ss.cohen_kappa_score(y, PRED > 1)
    )
    acc = ss.Accumulator(metrics=["roc_auc", NAME])
    acc.update(TRUTH, np.eye(5)[PRED])
    assert acc.evaluate(NAME)[NAME] == pytest.approx(whole(TRUTH, PRED, labels=range(5)))
