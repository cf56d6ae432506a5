"""Sums of many sweeps and tables, which are merged only when they are read."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._summaries.counts import Cells
from scoresweep._summaries.curves import Curves


def sweep_rows(rows):
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, rows), rng.random(rows).round(5)


def table_rows(rows):
    return np.random.default_rng(0).integers(0, 300, (2, rows))


KINDS = [
    pytest.param(ss.Sweep, sweep_rows, Curves, lambda sweep: sweep.roc_curve(), id="sweep"),
    pytest.param(ss.Confusion, table_rows, Cells, lambda t: (t.labels, t.matrix), id="table"),
]
every_kind = pytest.mark.parametrize(("kind", "make_rows", "summary", "facts"), KINDS)


def batches(kind, columns, cuts):
    return [kind(*part) for part in zip(*(np.split(c, cuts) for c in columns), strict=True)]


@every_kind
def test_every_running_total_keeps_its_own_rows(kind, make_rows, summary, facts):
    columns, stops = make_rows(3000), [1000, 1000, 1300, 1310, 1311, 1400, 2900, 2990, 3000]
    totals = list(accumulate(batches(kind, columns, stops[:-1])))
    for total, stop in reversed(list(zip(totals, stops, strict=True))):
        want = facts(kind(*(column[:stop] for column in columns)))
        np.testing.assert_equal(facts(pickle.loads(pickle.dumps(total))), want)
        np.testing.assert_equal(facts(total), want)


@every_kind
@pytest.mark.parametrize("add", [lambda a, b: a + b, lambda a, b: b + a], ids=["right", "left"])
def test_each_entry_is_merged_only_a_few_times(kind, make_rows, summary, facts, add, monkeypatch):
    merge, merged = summary.merge, []
    monkeypatch.setattr(
        summary, "merge", lambda a, b: merged.append(a.size + b.size) or merge(a, b)
    )
    parts = batches(kind, make_rows(256 * 20), 256)
    *_, total = accumulate(parts, add)
    facts(total)
    assert 0 < sum(merged) < 16 * sum(part._addends.parts[0].size for part in parts)


def test_reading_a_weighted_sum_does_not_change_later_sums():
    y, score = sweep_rows(2000)
    weights = np.random.default_rng(1).random(2000)
    cuts = [slice(0, 1500), *(slice(start, start + 50) for start in range(1500, 2000, 50))]
    parts = [ss.Sweep(y[rows], score[rows], sample_weight=weights[rows]) for rows in cuts]
    total = parts[0]
    for part in parts[1:]:
        total += part
        total.roc_auc()
    np.testing.assert_equal(total.roc_curve(), sum(parts).roc_curve())


def test_threads_that_read_a_sum_share_one_frozen_answer():
    total = sum(batches(ss.Confusion, table_rows(3000), [2900, 2990]))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: total.labels, range(8)))
    assert all(labels is found[0] for labels in found)
    assert not found[0].flags.writeable


def test_errors_come_at_the_plus_even_if_nothing_is_merged():
    many = np.arange(100)
    with pytest.raises(ValueError, match="mixed types"):
        ss.Confusion(many, many) + ss.Confusion([], []) + ss.Confusion(["a"], ["a"])
    heavy = ss.Confusion([0], [0], sample_weight=[2**61])
    with pytest.raises(ValueError, match="more than int64"):
        ss.Confusion(many, many, sample_weight=[2**55] * 100) + heavy
    with pytest.raises(ValueError, match="more than a float64"):
        ss.Sweep(many % 2, many, sample_weight=[8e305] * 100) + ss.Sweep(
            [0], [0], sample_weight=[8e307]
        )
    total = sum([heavy] * 8, ss.Confusion(many, many, sample_weight=[0.5] * 100))
    assert total.tp[0] == 2.0**64
