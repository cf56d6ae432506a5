"""Gaps between groups, and the plot of the worst groups."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

import scoresweep as ss
import scoresweep.dask
from tests.shapes import scored

Y, SCORE = scored(900)
SITE = np.random.default_rng(1).choice(3, 900, p=[0.2, 0.7, 0.1])
RATES = {"metrics": ["recall", "fpr"], "threshold": 0.5}


def of_hits(hits, sizes, **options):
    right = np.concatenate([np.arange(size) < k for k, size in zip(hits, sizes, strict=True)])
    groups = np.arange(len(sizes)).repeat(sizes)
    return ss.evaluate_groups(
        right | True, y_pred=right, groups=groups, metrics="recall", **options
    )


def wilson_limits(hits, rows):
    """With a continuity correction on a side of up to 20 hits or misses."""
    test = stats.binomtest(hits, rows)
    methods = ["wilson" if count > 20 else "wilsoncc" for count in (hits, rows - hits)]
    return test.proportion_ci(0.95, methods[0]).low, test.proportion_ci(0.95, methods[1]).high


def test_newcombes_example():
    """Method 10 in table II of Newcombe (1998), Statistics in Medicine 17, 873-890."""
    gaps = of_hits((56, 48), (70, 80), level=0.95).gaps(reference=1)
    assert gaps["low"][0] == approx(0.0524, abs=1e-4)


@pytest.mark.parametrize(
    ("hits", "sizes"),
    [((56, 48), (90, 80)), ((10, 0), (10, 20)), ((5, 0), (56, 29)), ((0, 0), (10, 20))],
)
def test_a_gap_joins_the_two_groups_limits(hits, sizes):
    (low, high), (other_low, other_high) = map(wilson_limits, hits, sizes)
    share, other = np.divide(hits, sizes)
    reach = -np.hypot(share - low, other_high - other), np.hypot(high - share, other - other_low)
    gaps = of_hits(hits, sizes, level=0.95).gaps(reference=1)
    assert (gaps["low"][0], gaps["high"][0]) == approx(share - other + np.array(reach))
    assert gaps["low"][1] == gaps["difference"][1] == gaps["high"][1] == 0


def test_the_largest_group_is_the_reference():
    by = ss.evaluate_groups(Y, SCORE, groups=SITE, **RATES)
    gaps = by.gaps()
    assert list(gaps) == ["group", "metric", "difference", "ratio"]
    for group, metric, difference, ratio in gaps.to_polars().rows():
        value, reference = by[metric][[group, 1]]
        assert (difference, ratio) == (value - reference, value / reference)
    assert len(gaps["group"]) == 6


def test_parity_and_equalized_odds_equal_fairlearns():
    theirs, pred = pytest.importorskip("fairlearn.metrics"), (SCORE > 0.5).astype(int)
    weights, names = np.arange(900) % 4 + 0.5, ["selection_rate", "tpr", "fpr"]
    by = ss.evaluate_groups(Y, y_pred=pred, groups=SITE, sample_weight=weights, metrics=names)
    # fairlearn gives the widest gap between any two groups.
    gaps = by.gaps().to_pandas().groupby("metric")
    widest = gaps["difference"].max() - gaps["difference"].min()
    least = gaps["ratio"].min() / gaps["ratio"].max()
    found = {
        theirs.demographic_parity_difference: widest["selection_rate"],
        theirs.demographic_parity_ratio: least["selection_rate"],
        theirs.equalized_odds_difference: widest[["tpr", "fpr"]].max(),
        theirs.equalized_odds_ratio: least[["tpr", "fpr"]].min(),
    }
    for function, value in found.items():
        assert value == approx(function(Y, pred, sensitive_features=SITE, sample_weight=weights))


def test_undefined_gaps():
    assert np.isnan(of_hits((1, 0), (2, 3)).gaps()["ratio"]).all()
    by = ss.evaluate_groups([0, 1, 0, 1, 1], [1, 2, 3, 4, 5], groups=[0, 0, 0, 0, 1], metrics="ks")
    assert_allclose(by.gaps()["difference"], [0, np.nan])


@pytest.mark.parametrize("reference", [7, "1", (1, 2), [1], pd.Timestamp("2026", tz="UTC")])
@pytest.mark.parametrize("keys", [SITE, SITE.astype("M8[D]"), {"a": SITE, "b": SITE}])
def test_an_unknown_reference(keys, reference):
    with pytest.raises(ValueError, match="is not among the groups"):
        ss.evaluate_groups(Y, SCORE, groups=keys, **RATES).gaps(reference)


def test_groups_that_share_clusters_or_rows_get_room_for_any_correlation():
    def margins(by):
        gaps, name = by.gaps(1), next(iter(by))
        return by[name][0] - by.low[name][0], by.high[name][1] - by[name][1], gaps

    options = {"groups": SITE, "level": 0.9, "metrics": "roc_auc"}
    for by, combine in [
        (ss.evaluate_groups(Y, SCORE, clusters=np.arange(900) % 50, **options), np.add),
        (
            ss.evaluate_groups(Y, SCORE, clusters=np.arange(900) % 50 * 3 + SITE, **options),
            np.hypot,
        ),
        (ss.evaluate_labels(Y, y_pred=SCORE > 0.5, metrics="f1", level=0.9), np.add),
    ]:
        below, above, gaps = margins(by)
        assert gaps["difference"][0] - gaps["low"][0] == approx(combine(below, above))
        assert ("any correlation" in str(gaps)) == (combine is np.add)


def test_in_batches_and_on_dask():
    want = ss.evaluate_groups(Y, SCORE, groups=SITE, level=0.9, **RATES)
    accumulator = ss.Accumulator(threshold=0.5)
    for rows in np.array_split(np.arange(900), 4):
        accumulator.update(Y[rows], SCORE[rows], groups=SITE[rows])
    y, score, site = (da.from_array(column, 250) for column in (Y, SCORE, SITE))
    for by in (
        accumulator.evaluate_groups(RATES["metrics"], level=0.9),
        scoresweep.dask.evaluate_groups(y, score, groups=site, level=0.9, **RATES),
    ):
        pd.testing.assert_frame_equal(by.gaps().to_pandas(), want.gaps().to_pandas())
        assert by.mean_interval("fpr").low == approx(want.mean_interval("fpr").low)


def drawn(by, metric):
    """The axes, and the names from the top down."""
    ax = by.plot(metric, Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.yaxis_inverted()
    return ax, [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize(("metric", "sign"), [("recall", 1), ("fpr", -1)])
def test_the_plot_has_the_worst_on_top(metric, sign):
    by = ss.evaluate_groups(Y, SCORE, groups=SITE, level=0.9, **RATES)
    (ax, names), order = drawn(by, metric), np.argsort(sign * by[metric])
    assert names == list(map(str, order))
    assert_allclose(ax.lines[0].get_xdata(), by[metric][order])
    ends = np.array(ax.collections[0].get_segments())[..., 0].T
    assert_allclose(ends, [by.low[metric][order], by.high[metric][order]])


def test_the_plot_of_many_groups_says_what_it_leaves_out():
    sizes = np.arange(1, 1001)
    ax, names = drawn(of_hits(sizes % 10 * sizes // 10, sizes), "recall")
    assert names == list(map(str, range(999, 799, -10)))
    assert ax.get_title() == "The 20 worst of 1,000 groups"


def test_the_plot_of_a_metric_with_no_better_direction():
    level = ss.Metric.from_rows(lambda y, p: p, name="level", higher_is_better=None)
    by = ss.evaluate_groups([1] * 101, np.arange(101.0), groups=np.arange(101), metrics=level)
    assert drawn(by, level)[1] == list(map(str, [*range(10), *range(91, 101)]))


def test_the_plot_keeps_keys_as_text_and_shows_infinite_values():
    keys = [r"$\x$"] * 2 + ["b"] * 2 + ["c"]
    score, name = [0, np.inf, 0, 1, 0], "threshold:best_mcc"
    ax, names = drawn(ss.evaluate_groups([0, 1, 0, 1, 0], score, groups=keys, metrics=name), name)
    assert (names, ax.get_title()) == (["b", r"\$\x\$"], "2 groups (1 more undefined)")
    assert ax.lines[1].get_marker() == ">"
