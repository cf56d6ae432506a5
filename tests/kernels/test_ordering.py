"""Every route and instruction set against the oracles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import scoresweep as ss
from tests import oracles
from tests.shapes import SHAPES, scored

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f8", ">u2"]


@st.composite
def small_problems(draw):
    n = draw(st.integers(2, 40))
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    score = draw(hnp.arrays(dtype, n, elements=hnp.from_dtype(dtype, allow_nan=False)))
    y = np.array([0, 1, *draw(st.lists(st.integers(0, 1), min_size=n - 2, max_size=n - 2))])
    weights = [1.5, 0.25, *draw(st.lists(st.sampled_from([0, 0.1, 1, 7]), min_size=n, max_size=n))]
    return y, score, draw(st.sampled_from([None, np.array(weights[:n])]))


@given(problem=small_problems())
def test_areas_match_the_definitions(route, problem):
    y, score, weights = problem
    auc, exact = ss.roc_auc_score(y, score, sample_weight=weights), oracles.roc_auc(*problem)
    assert auc == (float(exact) if weights is None else pytest.approx(float(exact), abs=1e-14))
    for method in "step", "trapezoid", "interpolated":
        area = ss.pr_auc_score(y, score, method=method, sample_weight=weights)
        assert area == pytest.approx(float(oracles.pr_auc(*problem, method)), abs=1e-12)


@given(problem=small_problems())
def test_counts_at_thresholds_match_the_definition(route, problem):
    y, score, weights = problem
    _, fp, _, tp, thresholds = ss.confusion_matrix_at_thresholds(y, score, sample_weight=weights)
    want_thresholds, want_tp, want_fp = zip(*oracles.points(*problem), strict=True)
    assert thresholds.tolist() == list(want_thresholds)
    assert thresholds.dtype == score.dtype.newbyteorder("=")
    np.testing.assert_allclose([tp, fp], np.array([want_tp, want_fp], float), rtol=1e-14)


def check_against_sort(y, score, weights):
    """Weights are whole, so every sum is exact."""
    thresholds, tp, fp = oracles.sorted_tally(y, score, weights)
    _, got_fp, _, got_tp, got = ss.confusion_matrix_at_thresholds(y, score, sample_weight=weights)
    np.testing.assert_array_equal(got, thresholds)
    np.testing.assert_array_equal([got_tp, got_fp], [tp, fp])
    assert ss.roc_auc_score(y, score, sample_weight=weights) == oracles.roc_auc_of_tally(tp, fp)
    precision = (np.diff(tp, prepend=0) * tp / (tp + fp)).sum() / tp[-1]
    found = ss.average_precision_score(y, score, sample_weight=weights)
    assert found == pytest.approx(precision, rel=1e-14)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_on_every_route(route, many_cores, shape):
    y, score = scored(20_011, shape, prevalence=0.3)
    check_against_sort(y, score, None)
    check_against_sort(y, score, np.random.default_rng(1).integers(0, 4, len(y)))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_at_a_size_that_picks_its_own_route(shape):
    check_against_sort(*scored(600_000, shape, prevalence=0.9), None)


def test_every_size_around_the_vector_and_block_widths(route):
    for n in [*range(2, 40), *range(250, 262), *range(509, 516)]:
        y, score = scored(n, "logits", seed=n)
        y[:2] = 0, 1
        check_against_sort(y, score, None)
        check_against_sort(y, score, np.arange(n) % 3 + 1)


@pytest.mark.parametrize("dtype", ["i8", "u8", "i4", "u4"])
def test_the_extreme_integers(route, dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    edges = np.array([limits.min, limits.min + 1, 0, 1, limits.max - 1, limits.max], dtype)
    score = np.r_[rng.choice(edges, 3000), rng.integers(limits.min, limits.max, 3000, dtype)]
    check_against_sort(rng.integers(0, 2, 6000), score, None)


@pytest.mark.parametrize("seed", range(12))
def test_bands_of_any_width_far_apart(route, seed):
    """The bucket map skips the widest gap, where stray scores may still lie."""
    rng, limits = np.random.default_rng(seed), np.iinfo("i8")
    widths = 2 ** rng.choice([0, 3, 20, 59], 3)
    starts = np.array([limits.min, rng.integers(-(2**62), 2**62), limits.max - widths[2] + 1])
    band = rng.choice(3, 12_000, p=rng.dirichlet([0.5] * 3))
    score = starts[band] + rng.integers(0, widths[band])
    score[:5] = rng.integers(limits.min, limits.max, 5)
    check_against_sort(rng.integers(0, 2, len(score)), score, None)


def test_keys_that_crowd_one_cell_at_every_depth(route):
    rng = np.random.default_rng(0)
    score = rng.permutation(np.repeat(2 ** np.arange(62), 20) + np.tile(np.arange(20), 62))
    check_against_sort(rng.integers(0, 2, len(score)), score, None)


def test_scores_that_the_sample_never_sees():
    y, score = scored(400_000)
    hidden = np.arange(len(y)) % 50 == 7
    check_against_sort(y, np.where(hidden, score, 0.5), None)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_perfect_ranking_is_exactly_one(route, weighted):
    rng = np.random.default_rng(0)
    for n in 7, 1000, 30_000:
        score = rng.permutation(n) / n
        y, weights = score > 0.37, rng.random(n) if weighted else None
        assert ss.roc_auc_score(y, score, sample_weight=weights) == 1
        assert ss.roc_auc_score(y, -score, sample_weight=weights) == 0
        assert ss.roc_auc_score(y, score, sample_weight=weights, max_fpr=0.3) == 1
        for method in "step", "trapezoid", "interpolated":
            assert ss.pr_auc_score(y, score, method=method, sample_weight=weights) == 1


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**900])
def test_the_scale_of_the_weights_does_not_matter(route, scale):
    y, score = scored(5000)
    weights = np.random.default_rng(1).random(len(y)) + 0.5
    for metric in ss.roc_auc_score, ss.average_precision_score:
        assert metric(y, score, sample_weight=weights * scale) == metric(
            y, score, sample_weight=weights
        )


@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        (0, 2, "y_true has 2 at row 4321: that is a third class"),
        (0, 0.5, "y_true has 0.5 at row 4321"),
        (1, np.nan, r"y_score has a missing value \(NaN\) at row 4321"),
        (2, -1, "sample_weight has -1.0 at row 4321"),
        (2, np.inf, "sample_weight has inf at row 4321"),
    ],
)
def test_a_bad_row_is_named(route, many_cores, argument, value, message):
    y, score = scored(5000, "many ties")
    arrays = [y.astype(type(value)), score, np.ones(len(y)) if argument == 2 else None]
    arrays[argument][4321] = value
    with pytest.raises(ValueError, match=message):
        ss.roc_auc_score(*arrays[:2], sample_weight=arrays[2])


@pytest.mark.parametrize("rows", [150_000, 150_001])
def test_a_long_pr_curve_is_turned_around_whole(rows):
    y, score = scored(rows)
    thresholds, tp, fp = (side[::-1] for side in oracles.sorted_tally(y, score, None))
    want = np.r_[tp / (tp + fp), 1], np.r_[tp / tp[0], 0], thresholds
    np.testing.assert_equal(ss.precision_recall_curve(y, score), want)
    np.testing.assert_equal(tuple(ss.Sweep(y, score).pr_curve()), want)


@pytest.mark.parametrize("shape", ["usual", "many ties", "one dominant value", "sorted"])
@pytest.mark.parametrize("scale", [None, 1, 2.0**-900])
def test_folds_equal_those_of_the_whole_curve(route, many_cores, shape, scale):
    y, score = scored(20_011, shape, prevalence=0.3)
    weights = scale and np.random.default_rng(1).integers(0, 4, len(y)) * scale
    sweep, options = ss.Sweep(y, score, sample_weight=weights), {"sample_weight": weights}
    fpr, tpr, _ = sweep.roc_curve()
    limits = [1e-9, 0.1, 0.5, 1 - 1e-12]
    for limit in limits:
        x = np.r_[fpr[fpr <= limit], limit]
        area = np.trapezoid(np.r_[tpr[fpr <= limit], np.interp(limit, fpr, tpr)], x)
        got = ss.roc_auc_score(y, score, max_fpr=limit, **options)
        assert (
            got == sweep.roc_auc(limit) == pytest.approx(1 - (limit - area) / limit / (2 - limit))
        )
    names = [f"roc_auc@fpr={limit}" for limit in limits[1:3]]
    for more in [], ["eer"]:
        report = ss.evaluate(y, score, metrics=names + more, **options)
        assert [report[name] for name in names] == list(map(sweep.roc_auc, limits[1:3]))
    assert report["eer"] == pytest.approx(np.interp(1, fpr + tpr, fpr))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
@pytest.mark.parametrize("prevalence", [0.002, 0.05])
def test_rare_positives_give_the_areas_of_the_sorted_curve(dtype, prevalence, instruction_set):
    """KS makes every bucket be sorted. The rounding ties some negatives with positives."""
    rng = np.random.default_rng(0)
    y = rng.random(60_000) < prevalence
    score = ((rng.normal(size=len(y)) + y) * 3000).round().astype(dtype)
    names = ["average_precision", "roc_auc"]
    want = ss.evaluate(y, score, metrics=[*names, "ks"])
    assert ss.average_precision_score(y, score) == want["average_precision"]
    assert dict(ss.evaluate(y, score, metrics=names)) == {name: want[name] for name in names}
