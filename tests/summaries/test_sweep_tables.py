import math

import numpy as np
import pytest

import scoresweep as ss
from tests import oracles
from tests.shapes import scored


@pytest.mark.parametrize("weighted", [False, True])
def test_each_row_of_a_table_is_what_its_threshold_gives(weighted):
    y, score = scored(300)
    score, weights = score.round(2), np.arange(300) % 4 * 0.25 if weighted else np.ones(300)
    sweep = ss.Sweep(y, score, sample_weight=weights if weighted else None)
    deciles = sweep.table()
    for table in deciles, sweep.table(thresholds=[0.5, 0.125]):
        assert " ".join(table) == "threshold tp fp fn tn precision recall fpr f1 lift"
        for threshold, *found in zip(*table.values(), strict=True):
            tp, fp, fn, tn = map(float, oracles.counts(y, score >= threshold, 1, weights))
            precision, base = tp / (tp + fp), np.average(y, weights=weights)
            ratios = precision, tp / (tp + fn), fp / (fp + tn), 2 * tp / (2 * tp + fp + fn)
            assert found == pytest.approx([tp, fp, fn, tn, *ratios, precision / base])
    for decile, threshold in enumerate(deciles["threshold"], 1):
        above, reached = (weights[marks].sum() for marks in (score > threshold, score >= threshold))
        assert 10 * above < decile * weights.sum() <= 10 * reached


def test_equal_weights_move_no_quantile():
    y, score = scored(1000)
    plain, weighted = (ss.Sweep(y, score, sample_weight=w) for w in (None, np.full(1000, 0.3)))
    assert plain.table(50)["tp"] + plain.table(50)["fp"] == pytest.approx(np.arange(20, 1001, 20))
    assert weighted.table(50)["threshold"].tolist() == plain.table(50)["threshold"].tolist()


def test_a_table_shows_what_is_undefined_and_is_cut_only_when_printed():
    sweep = ss.Sweep(*scored(100))
    assert math.isnan(sweep.table(thresholds=2)["precision"][0])
    assert "and 10 more rows" in repr(sweep.table(30))
    assert len(sweep.table(30).to_markdown().splitlines()) == 32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sweep: sweep.table(0), "quantiles must be an integer of at least 1"),
        (lambda sweep: sweep.table(10**9), "and at most 1,000,000"),
        (lambda sweep: sweep.table(4, thresholds=[1]), "not both"),
        (lambda sweep: sweep.table(thresholds=[1, math.nan]), "each of thresholds"),
        (lambda sweep: sweep.calibration(2.5), "bins must be an integer"),
        (lambda sweep: sweep.calibration(10), "y_score has the value 3"),
        (lambda _: ss.Sweep([], []).table(), "empty"),
        (lambda _: ss.Sweep([0, 1], [0, math.inf]).calibration(), "infinite"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ValueError, match=message):
        call(ss.Sweep([0, 1], [1, 3]))


def test_npv():
    table = ss.Confusion.from_counts(tp=5, fp=2, fn=1, tn=3)
    assert (table.npv(), table.npv(None).tolist()) == (3 / 4, [5 / 7, 3 / 4])
