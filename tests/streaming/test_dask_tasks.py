"""Score matrices, multilabel input and `evaluate_labels` on Dask, against the same in memory."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import scoresweep as ss
import scoresweep.dask
from scoresweep._kernels.arrays.entries import Entries
from scoresweep._kernels.ordering.ladders import Ladders
from scoresweep._sources.dask import first_pass as surveys
from scoresweep._sources.dask import passes
from tests.plan.cases import TASKS, TWISTS, make_case
from tests.streaming.batches import heard

pytestmark = pytest.mark.usefixtures("small_targets")
ROWS, WIDTH = 1200, 5
UNEVEN = (300, 0, 1, 499, 400)
AREAS = ["roc_auc_macro", "average_precision_weighted", "roc_auc_micro", "best_f1_macro"]


def logits_of(task):
    """The later columns have fewer positives."""
    rng = np.random.default_rng(0)
    shares = np.array([0.5, 0.25, 0.15, 0.07, 0.03])
    y = rng.choice(WIDTH, ROWS, p=shares)
    marks = rng.random((ROWS, WIDTH)) < shares if task == "multilabel" else np.eye(WIDTH)[y]
    logits = (marks + rng.normal(size=marks.shape)).round(2)
    return marks.astype(int) if task == "multilabel" else y, logits


def lazy(value, rows=UNEVEN):
    return (
        da.from_array(value, (rows, *value.shape[1:])) if isinstance(value, np.ndarray) else value
    )


def assert_same(name, y, score=None, *, cut=lazy, **options):
    """Values, text and warnings. Without weights, an area or a count must be equal to the bit."""
    rows = {own: cut(options[own]) for own in ("y_pred", "sample_weight") if own in options}
    got, said = heard(getattr(ss.dask, name), cut(y), cut(score), **options | rows)
    want, expected = heard(getattr(ss, name), y, score, **options)
    assert (list(got), said, str(got)) == (list(want), expected, str(want))
    for metric in want:
        rounds = options.get("sample_weight") is not None or "calibration" in metric
        np.testing.assert_allclose(
            got[metric], want[metric], rtol=1e-11 * rounds, atol=1e-15 * rounds
        )


@pytest.fixture
def routes(monkeypatch):
    """Those of each second pass."""
    found, run = [], passes._second_pass
    monkeypatch.setattr(passes, "_second_pass", lambda *args: found.extend(args[-1]) or run(*args))
    return found


@pytest.fixture(params=[(10_000, 0), (350, 2), (0, WIDTH)], ids=["ladders", "both", "ranges"])
def route(request, monkeypatch, routes):
    most, ranged = request.param
    monkeypatch.setattr(surveys, "MOST_POSITIVES", most)
    yield
    assert {sum(own.column is not None for own in each.ranged) for each in routes} == {ranged}


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_each_route(route, task, weighted):
    (y, logits), options = logits_of(task), {"task": task}
    if weighted:
        options |= {"sample_weight": np.arange(ROWS) % 7 / 3, "ignore_label": 9}
    if weighted or task == "multilabel":
        hidden, options["ignore_label"] = np.random.default_rng(1).random(y.shape) < 0.05, 9
        # One partition lacks the mark, and one is all of it.
        hidden[:300], hidden[300] = False, True
        y[hidden], logits[hidden] = 9, np.nan
    assert_same("evaluate", y, logits, metrics=AREAS, from_logits=True, **options)
    scores = expit(logits) if task == "multilabel" else softmax(logits, 1)
    assert_same("evaluate_labels", y, scores.astype("f4"), **options)


@pytest.mark.parametrize("twist", TWISTS)
@pytest.mark.parametrize("task", TASKS)
def test_default_reports_and_each_label(task, twist):
    case = make_case(task, twist)
    options = case.all_options() | {"sample_weight": case.weights, "cut": lambda own: lazy(own, 15)}
    assert_same("evaluate", case.y, case.score, **options)
    assert_same("evaluate_labels", case.y, case.score, **options)
    names = ["threshold:best_f1", "recall@fpr=0.2", "ece", "npv"]
    assert_same("evaluate_labels", case.y, case.score, metrics=names, **options)


@pytest.mark.parametrize("name", ["evaluate", "evaluate_labels"])
def test_hard_labels_take_one_pass(name, routes):
    y, logits = logits_of("multiclass")
    words = np.array(list("abcde"))
    assert_same(name, words[np.sort(y)], y_pred=words[logits.argmax(1)])
    marks, logits = logits_of("multilabel")
    assert_same(name, marks, y_pred=logits > 1, task="multilabel")
    assert_same(name, marks, logits, metrics="log_loss", from_logits=True, task="multilabel")
    assert routes == []


@pytest.mark.parametrize("name", ["evaluate", "evaluate_labels"])
def test_two_columns_and_named_classes(name):
    y, logits = logits_of("multiclass")
    words, scores = np.where(y, "ham", "spam"), softmax(logits[:, :2], 1)
    assert_same(name, words, scores, labels=["spam", "ham"], pos_label="spam")
    assert_same(name, words, (100 * scores[:, 0]).astype("u1"), pos_label="spam", threshold=50)
    assert_same(
        name, y, logits[:, ::-1], labels=[4, 3, 2, 1, 0], metrics="roc_auc", from_logits=False
    )


@pytest.mark.parametrize("truth_shape", [(12, 10, 10), (12, 1, 10, 10)])
def test_images_cut_along_every_axis(truth_shape):
    y, logits = logits_of("multiclass")
    logits = np.ascontiguousarray(np.moveaxis(logits.reshape(12, 10, 10, WIDTH), -1, 1))

    def cut(value):
        return da.from_array(value, (8, 3, 6, 10) if value is logits else 7)

    assert_same("evaluate", y.reshape(truth_shape), logits, cut=cut, class_axis=1, from_logits=True)
    with pytest.raises(ValueError, match="class_axis"):
        ss.dask.evaluate(cut(y.reshape(12, 10, 10)), cut(logits))


def test_classes_along_the_first_axis():
    marks, logits = logits_of("multilabel")
    options = {"task": "multilabel", "class_axis": 0, "threshold": [0, 0.5, 1, 1.5, 2]}
    assert_same(
        "evaluate", marks.T, logits.T, cut=lambda own: da.from_array(own, (2, 900)), **options
    )


def test_data_frames_name_their_columns():
    marks, logits = logits_of("multilabel")
    frames = [pd.DataFrame(values, columns=list("abcde")) for values in (marks, logits)]

    def cut(frame):
        return dd.from_pandas(frame, 2 if frame is frames[0] else 3)

    assert_same("evaluate_labels", *frames, cut=cut, task="multilabel")
    y, logits = logits_of("multiclass")
    rows = pd.DataFrame(softmax(logits, 1), columns=list("abcde")).assign(y=y, key=np.arange(ROWS))
    shuffled = dd.from_pandas(rows, 3).shuffle("key")
    got = ss.dask.evaluate(shuffled.y, shuffled[list("abcde")])
    assert got.to_dict() == ss.evaluate(y, rows[list("abcde")]).to_dict()


def test_partitions_of_different_dtypes():
    marks, logits = logits_of("multilabel")
    parts = [logits[:400].astype("f4"), logits[400:800].round().astype("i8"), logits[800:]]
    scores = da.concatenate([da.from_delayed(dask.delayed(own), own.shape, "f8") for own in parts])
    got = ss.dask.evaluate(lazy(marks, 400), scores, task="multilabel")
    assert got.to_dict() == ss.evaluate(marks, np.concatenate(parts), task="multilabel").to_dict()
    parts[1][0, 0] = 2**53 + 1
    with pytest.raises(TypeError, match="one dtype of at most 64 bits"):
        ss.dask.evaluate(lazy(marks, 400), scores, task="multilabel")


def test_an_infinite_score_and_a_label_without_positives():
    marks, logits = logits_of("multilabel")
    marks[:, 2], logits[marks[:, 0].argmin(), 0] = 0, np.inf
    assert_same("evaluate_labels", marks, logits, task="multilabel", metrics="recall@fpr=0")
    assert_same("evaluate", 0 * marks, logits, task="multilabel", metrics=AREAS[:3])


def test_the_shared_positives_stay_a_share_of_one_partition(monkeypatch, routes):
    monkeypatch.setattr(surveys, "FEW_POSITIVES", 0)
    y, logits = logits_of("multiclass")
    assert_same("evaluate", y, logits, cut=lambda own: lazy(own, 200), from_logits=True)
    assert 0 < len(routes[0].positives.values) <= 200 * WIDTH / 4


def test_scores_that_change_between_the_passes():
    y, logits = logits_of("multiclass")
    draws = iter([logits, logits[::-1]])
    scores = da.from_delayed(dask.delayed(lambda: next(draws))(), logits.shape, float)
    with pytest.raises(RuntimeError, match="different rows"):
        ss.dask.evaluate(lazy(y, ROWS), scores, from_logits=True)


def test_errors():
    y, logits = logits_of("multiclass")
    bad = logits.copy()
    bad[700, 3] = np.nan
    for arguments, options, message in [
        ((lazy(y, 500), lazy(bad, 500)), {}, "in partition 1: y_score .* row 200, column 3"),
        (
            (lazy(y, 500), lazy(bad, 600)),
            {},
            "partition 1 of y_true, counting from its row 100: .* row 100,",
        ),
        ((lazy(y + 1), lazy(logits)), {}, "the classes 0 to 4"),
        ((lazy(y), lazy(logits)), {"class_axis": 2}, "class_axis=2 is not an axis"),
        ((lazy(y), lazy(logits)), {"threshold": 0.5}, "threshold needs one score"),
        ((lazy(y), lazy(logits)), {"task": "multilabel"}, "to be a matrix"),
        ((lazy(y), lazy(logits)), {"sample_weight": lazy(0 * y)}, "adds up to zero"),
        ((lazy(0 * y), lazy(logits)), {"ignore_label": 0}, "y_true is empty"),
        ((lazy(y)[:0], lazy(logits)[:0]), {}, "y_true is empty"),
        ((lazy(y),), {}, "nothing to score"),
    ]:
        with pytest.raises(ValueError, match=message):
            ss.dask.evaluate(*arguments, **options)


def test_ladders_refuse_rungs_with_other_keys():
    grid, classes, table = np.zeros((4, 3)), np.zeros(4, np.int64), np.zeros((4, 4))
    plain, logits = (Entries(grid, classes, None, own, False) for own in (None, table))
    narrow = Entries(grid.astype("f4"), classes, None, None, False)
    for entries, rungs in [
        (plain, narrow),
        (logits, narrow),
        (plain, logits),
        (plain, Entries(grid.astype("i8"), classes, None, None, False)),
        (plain, Entries(grid[:, :2], classes, None, None, False)),
        (plain, Entries(grid, classes, np.ones(4), None, False)),
    ]:
        with pytest.raises(ValueError, match="rungs do not fit"):
            Ladders(entries, 0, 3, [4, 0, 0], rungs)
