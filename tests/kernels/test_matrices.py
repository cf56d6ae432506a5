"""The routes for a score matrix, against the definitions and against each other."""

import itertools
import math

import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import scoresweep as ss
from scoresweep._kernels import vector
from scoresweep._kernels.ordering import merging
from scoresweep._summaries import columnwise
from tests import oracles
from tests.kernels.test_ordering import DTYPES
from tests.shapes import MATRIX_SHAPES, SHAPES, scored, softmax, tagged, wide

pytestmark = pytest.mark.filterwarnings("ignore:The rows of", "ignore:.*ill-defined")

OF_SWEEP = ["roc_auc", "average_precision", "pr_auc", "ks", "eer", "roc_auc@fpr=0.2"]
POOLED = ["roc_auc_micro", "average_precision_micro", "eer_micro"]


@pytest.fixture(params=["ladders", "buckets"])
def matrix_route(request, monkeypatch, instruction_set):
    """Force each way of sweeping a column, in small pieces, and confirm that it was taken."""
    most = 10**9 if request.param == "ladders" else -1
    monkeypatch.setattr(columnwise, "_most_rungs", lambda entries: most)
    sizes = {"BAND_ENTRIES": 1, "BAND_POSITIVES": 700, "TILE_ROWS": 300, "TASK_ENTRIES": 5000}
    for name, size in sizes.items():
        monkeypatch.setattr(columnwise, name, size)
    taken = set()

    def watch(name, attribute):
        real = getattr(columnwise, attribute)
        monkeypatch.setattr(columnwise, attribute, lambda *args: taken.add(name) or real(*args))

    watch("ladders", "Ladders")
    watch("buckets", "sweep_statistics")
    yield request.param
    assert taken == {request.param}


def check_against_binary(y, scores, weights=None):
    """Each column, and all of them pooled, as a binary problem. Any weights are whole."""
    marks = y if y.ndim == 2 else np.eye(scores.shape[1], dtype=int)[y]
    options = {"task": "multilabel" if y.ndim == 2 else None, "sample_weight": weights}
    options |= {"labels": range(scores.shape[1]), "from_logits": False}
    rtol = 0 if weights is None else 1e-13
    by = ss.evaluate_labels(y, scores, metrics=OF_SWEEP, ignore_label=-1, **options)
    for label, (truth, column) in enumerate(zip(marks.T, scores.T, strict=True)):
        want = ss.evaluate(truth, column, metrics=OF_SWEEP, ignore_label=-1, sample_weight=weights)
        np.testing.assert_allclose([by[name][label] for name in want], list(want.values()), rtol)
    each = None if weights is None else np.repeat(weights, scores.shape[1])
    names = [name.removesuffix("_micro") for name in POOLED]
    want = ss.evaluate(
        marks.ravel(), scores.ravel(), metrics=names, ignore_label=-1, sample_weight=each
    )
    got = ss.evaluate(y, scores, metrics=POOLED, ignore_label=-1, **options)
    np.testing.assert_allclose(list(got.values()), list(want.values()), rtol)


@st.composite
def small_matrices(draw):
    shape, dtype = (
        (draw(st.integers(2, 20)), draw(st.integers(2, 5))),
        np.dtype(draw(st.sampled_from(DTYPES))),
    )
    scores = draw(hnp.arrays(dtype, shape, elements=hnp.from_dtype(dtype, allow_nan=False)))
    marks = draw(hnp.arrays("i1", shape, elements=st.integers(0, 1)))
    marks[0], marks[1] = 0, 1
    weights = draw(hnp.arrays("f8", shape[0], elements=st.sampled_from([0, 0.1, 1, 7])))
    weights[:2] = 1.5, 0.25
    return marks, scores, draw(st.sampled_from([None, weights]))


@given(problem=small_matrices())
def test_columns_match_the_definitions(matrix_route, problem):
    marks, scores, weights = problem
    options = {"sample_weight": weights, "average": None}
    columns = [(y, score, weights) for y, score in zip(marks.T, scores.T, strict=True)]
    want = [float(oracles.roc_auc(*column)) for column in columns]
    np.testing.assert_allclose(
        ss.roc_auc_score(marks, scores, **options), want, 0, 0 if weights is None else 1e-14
    )
    for method in "step", "trapezoid":
        want = [float(oracles.pr_auc(*column, method)) for column in columns]
        np.testing.assert_allclose(
            ss.pr_auc_score(marks, scores, method=method, **options), want, 1e-12
        )


@pytest.mark.parametrize("shape", MATRIX_SHAPES)
def test_every_shape_of_matrix_gives_the_bits_of_its_columns(matrix_route, many_cores, shape):
    y, scores = MATRIX_SHAPES[shape](1203, 13)
    check_against_binary(y, scores)
    check_against_binary(y, scores, np.arange(len(y)) % 4)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_scores(matrix_route, shape):
    y, scores = (side.reshape(-1, 2) for side in scored(8000, shape, prevalence=0.6))
    check_against_binary(y, scores)


@pytest.mark.parametrize("weighted", [False, True])
def test_missing_entries_may_hold_anything(matrix_route, weighted):
    y, scores = tagged(900, 5, 0.2)
    hidden = np.random.default_rng(0).random(y.shape) < 0.3
    y[hidden], scores[hidden], y[:, 4] = -1, np.nan, np.where(hidden[:, 4], -1, 0)
    check_against_binary(y, scores, np.arange(900) % 3 if weighted else None)


def test_every_width_and_height_around_those_of_a_tile(matrix_route):
    for rows, width in [
        *zip(range(3, 20), range(3, 20), strict=True),
        (257, 63),
        (299, 65),
        (301, 130),
    ]:
        y, scores = tagged(rows, width, 0.3, seed=rows)
        got = ss.evaluate_labels(y, scores.astype("f4"), task="multilabel", metrics="pr_auc")
        want = [
            ss.evaluate(*column, metrics="pr_auc")["pr_auc"]
            for column in zip(y.T, scores.astype("f4").T, strict=True)
        ]
        np.testing.assert_array_equal(got["pr_auc"], want)


def test_each_column_takes_its_own_route(monkeypatch):
    y, scores = tagged(20_000, 9, 0.01)
    y[:, [2, 3, 7]] = y[:, [2, 3, 7]] == 0
    ordered, real = [], columnwise.sweep_statistics
    monkeypatch.setattr(
        columnwise,
        "sweep_statistics",
        lambda rows, statistics: ordered.append(rows.scores.name) or real(rows, statistics),
    )
    got = ss.average_precision_score(y, scores, average=None)
    assert sorted(ordered) == [f"column {number} of y_score" for number in (2, 3, 7)]
    assert got.tolist() == list(map(ss.average_precision_score, y.T, scores.T))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("place", [(700, 0), (700, 1), (899, 4)])
def test_a_nan_is_named(matrix_route, dtype, place):
    y, scores = tagged(900, 5, 0.1)
    y[700], y[:, 4], scores = [1, 0, 0, 0, 0], 0, scores.astype(dtype)
    for nan, weights, average in itertools.product(
        [np.nan, -np.nan], [None, np.ones(900)], ["macro", "micro"]
    ):
        scores[place] = nan
        with pytest.raises(ValueError, match=f"missing value .*row {place[0]}"):
            ss.average_precision_score(y, scores, sample_weight=weights, average=average)


@pytest.mark.parametrize("way", ["_wrong_by_ladders", "_wrong_by_sorting"])
@pytest.mark.parametrize("tied", [False, True])
def test_one_against_one(monkeypatch, instruction_set, way, tied):
    monkeypatch.setattr(columnwise, "CACHED_RUNGS", 10**9 if way == "_wrong_by_ladders" else 0)
    calls, real = [], getattr(columnwise, way)
    monkeypatch.setattr(columnwise, way, lambda *args: calls.append(1) or real(*args))
    y, scores = softmax(700, 5)
    y[y == 3] = 0
    if tied:
        votes = (scores * 8).round() + 1
        scores = votes / votes.sum(axis=1, keepdims=True)
    want = [
        ss.roc_auc_score(y[pair := np.isin(y, [a, b])] == a, scores[pair, a])
        for a, b in itertools.permutations([0, 1, 2, 4], 2)
    ]
    got = ss.roc_auc_score(y, scores, multi_class="ovo", labels=range(5))
    assert (got, calls) == (pytest.approx(np.mean(want), rel=1e-15), [1])


@pytest.mark.parametrize("sizes", [(1, 1), (3, 900), (900, 3), (700, 1100)])
@pytest.mark.parametrize(("spread", "shift"), [(1, 0), (9, 0), (10**6, 0), (50, 40), (50, -60)])
def test_merged_pairs_are_those_of_the_definition(sizes, spread, shift):
    rng = np.random.default_rng(0)
    positives, others = (np.sort(rng.integers(spread, size=size)) for size in sizes)
    gaps = (positives + shift)[:, None] - others
    assert merging.twice_wrong_pairs(positives + shift, others) == (np.sign(gaps) + 1).sum()


def test_logits_rank_as_their_softmax(monkeypatch, instruction_set):
    y, logits = wide(2000, 7)
    want = ss.evaluate_labels(
        y, scipy.special.softmax(logits.astype("f8"), axis=1), metrics=OF_SWEEP
    )
    for most in 10**9, -1:
        monkeypatch.setattr(columnwise, "_most_rungs", lambda entries, most=most: most)
        assert (
            ss.evaluate_labels(y, logits, from_logits=True, metrics=OF_SWEEP).to_dict()
            == want.to_dict()
        )


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = [
    np.asfortranarray,
    lambda array: unaligned(array.T).T,
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: np.repeat(array[::-1, ::-1], 2, axis=1)[::-1, ::-2],
    lambda array: np.asfortranarray(array[::-1, ::-1])[::-1, ::-1],
]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2"])
@pytest.mark.parametrize("width", [3, 16, 37, 300])
def test_passes_along_the_rows(instruction_set, dtype, width):
    y, logits = wide(901, width)
    logits = (logits * 8).round().astype(dtype) if dtype == "i2" else logits.astype(dtype)
    exact = scipy.special.log_softmax(logits.astype("f8"), axis=1)
    order = np.argsort(-logits, axis=1, kind="stable")
    want = {
        "log_loss": -exact[np.arange(901), y].mean(),
        "brier": np.square(np.exp(exact) - np.eye(width)[y]).sum(axis=1).mean(),
        "accuracy": np.mean(logits.argmax(axis=1) == y),
        "accuracy@2": (order[:, :2] == y[:, None]).any(axis=1).mean(),
    }
    report = ss.evaluate(y, logits, from_logits=True, metrics=list(want))
    assert report.to_dict() == pytest.approx(want, rel=1e-13)
    shares = np.exp(exact).astype("f8" if dtype == "i2" else dtype)
    brier = ss.brier_score_loss(y, shares)
    assert brier == pytest.approx(
        np.square(shares - np.eye(width)[y]).sum(axis=1).mean(), rel=1e-14
    )
    for layout in LAYOUTS:
        assert ss.evaluate(y, layout(logits), from_logits=True, metrics=list(want)) == report
        assert ss.evaluate(y, layout(logits), metrics="accuracy")["accuracy"] == want["accuracy"]
        assert ss.evaluate(y, layout(shares)) == ss.evaluate(y, shares)


@pytest.mark.parametrize("layout", [np.array, *LAYOUTS])
@pytest.mark.parametrize("value", [np.nan, -np.nan, 1.5, -0.5])
def test_a_bad_entry_is_found_in_any_layout(instruction_set, layout, value):
    y, scores = softmax(900, 20)
    scores[877, 18] = value
    calls = [ss.log_loss, lambda *rows: ss.evaluate(*rows, metrics="brier")]
    if math.isnan(value):
        calls += [ss.top_k_accuracy_score, lambda *rows: ss.evaluate(*rows, from_logits=True)]
        calls += [lambda *rows: ss.evaluate(*rows, metrics="accuracy")]
    for call, dtype in itertools.product(calls, ["f4", "f8"]):
        with pytest.raises(ValueError, match="row 877, column 18"):
            call(y, layout(scores.astype(dtype)))


def test_integers_that_float64_would_tie():
    scores = 2**62 + np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    assert ss.evaluate([1, 0, 2], scores, metrics=["accuracy", "accuracy@1"]) == {
        "accuracy": 1,
        "accuracy@1": 1,
    }


def test_every_float16_is_widened_exactly(instruction_set):
    halves = np.arange(2**16, dtype="u2").view("f2")
    halves = halves[np.isfinite(halves)]
    counted = ss.Confusion(
        np.arange(len(halves)), np.arange(len(halves)), sample_weight=np.abs(halves)
    )
    assert counted.tp.tolist() == np.abs(halves).astype("f8").tolist()
    assert ss.auc([0, 1], halves[[-1, -1]]) == -65504


def test_the_same_bits_at_any_thread_count_and_instruction_set(many_cores):
    (y, logits), weights, before = (
        wide(9000, 90),
        np.random.default_rng(0).random(9000),
        vector.in_use(),
    )
    names = ["roc_auc_macro", "average_precision_macro", "pr_auc_micro", "log_loss", "brier"]
    found = []
    try:
        for count, name in zip([1, 2, 3, 7], itertools.cycle(vector.available())):
            vector.use(name)
            with ss.threads(count):
                found.append(
                    [
                        ss.evaluate(y, logits, from_logits=True, metrics=names, sample_weight=w)
                        for w in (None, weights)
                    ]
                )
    finally:
        vector.use(before)
    assert found == found[:1] * 4
