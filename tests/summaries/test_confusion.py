import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoresweep as ss
from scoresweep.exceptions import UndefinedMetricWarning
from tests import oracles
from tests.kernels.test_counting import labellings
from tests.shapes import labelled


@given(labellings(), st.sampled_from(["micro", "macro", "weighted"]))
def test_against_the_definitions(rows, average):
    y, pred, weights = rows
    table = ss.Confusion(y, pred, sample_weight=weights)
    assert table.labels.tolist() == sorted({*y, *pred})
    want = [oracles.counts(y, pred, label, weights) for label in table.labels]
    assert list(zip(table.tp, table.fp, table.fn, table.tn, strict=True)) == want
    for name in oracles.RATIOS:
        got = getattr(table, name.replace("f1", "fscore"))(average=average, zero_division=0)
        assert got == pytest.approx(float(oracles.averaged(name, y, pred, average, weights)))


@given(labellings(), st.lists(st.integers(0, 30), max_size=4))
def test_any_split_and_merge_equals_the_whole(rows, cuts):
    y, pred, weights = rows
    edges = [0, *sorted(cuts), 30]
    parts = [
        ss.Confusion(y[a:b], pred[a:b], sample_weight=weights and weights[a:b])
        for a, b in itertools.pairwise(edges)
    ]
    whole = ss.Confusion(y, pred, sample_weight=weights)
    assert sum(parts).labels.tolist() == whole.labels.tolist()
    np.testing.assert_array_equal(sum(parts).matrix, whole.matrix)


def test_it_agrees_with_the_drop_in():
    y, pred = labelled(500, 4)
    table = ss.Confusion(y, pred, labels=[3, 9, 0])
    np.testing.assert_array_equal(table.matrix, ss.confusion_matrix(y, pred, labels=[3, 9, 0]))
    options = {"average": "macro", "zero_division": 1}
    assert table.recall(**options) == ss.recall_score(y, pred, labels=[3, 9, 0], **options)
    assert table.accuracy() == ss.accuracy_score(y, pred)
    assert table.balanced_accuracy() == ss.balanced_accuracy_score(y, pred)
    assert table.mcc() == ss.matthews_corrcoef(y, pred)
    assert table.kappa() == ss.cohen_kappa_score(y, pred)
    assert (table + table).labels.tolist() == [3, 9, 0]
    assert "Labels not shown: 2" in str(table)


def test_f_by_beta_and_by_alpha():
    table = ss.Confusion.from_counts(tp=3, fp=3, fn=2, tn=7)
    assert table.fscore() == table.fscore(alpha=0.5) == 6 / 11
    assert table.fscore(2) == pytest.approx(table.fscore(alpha=0.2))
    assert table.fscore(alpha=0.3) == pytest.approx(1 / (0.3 / 0.5 + 0.7 / 0.6))
    assert table.fscore(alpha=1) == table.fscore(beta=0) == table.precision()
    assert table.fscore(alpha=0) == table.fscore(beta=1e200) == table.recall()
    with pytest.raises(ValueError, match="only one"):
        table.fscore(1, alpha=0.5)


def test_from_matrix_keeps_its_order_and_its_own_copy():
    matrix = np.array([[5, 1], [2, 0]])
    table = ss.Confusion.from_matrix(matrix, ["z", "a"])
    matrix[0, 0] = 99
    assert (table.matrix.tolist(), table.tp.tolist()) == ([[5, 1], [2, 0]], [5, 0])
    assert (table + ss.Confusion(["a"], ["m"])).labels.tolist() == ["z", "a", "m"]


@pytest.mark.parametrize(("dtype", "ignored"), [("u1", 255), ("i8", -100)])
def test_masks_with_an_ignored_label_are_not_copied(dtype, ignored):
    y, pred = (side.astype(dtype).reshape(16, 500, 500) for side in labelled(4_000_000, 3))
    y[:, :9], pred[0, 0, 0] = ignored, 7
    tracemalloc.start()
    with ss.threads(1):
        table = ss.Confusion(y, pred, ignore_label=ignored)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    kept = y != ignored
    np.testing.assert_array_equal(table.matrix, ss.confusion_matrix(y[kept], pred[kept]))
    assert peak < y.size


def test_an_empty_table():
    table = ss.Confusion([], [])
    assert table.matrix.shape == (0, 0)
    assert "total 0" in str(table)
    with pytest.warns(UndefinedMetricWarning):
        assert math.isnan(table.accuracy())


def test_many_labels_need_no_square_table():
    y = np.arange(60_000)
    table = ss.Confusion(y, y // 2 * 2) + ss.Confusion(y, y)
    assert table.accuracy() == 0.75
    assert len(str(table).splitlines()) < 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.Confusion(["n", "y"], ["y", "y"]).recall(), r"\['n', 'y'\], so pos_label"),
        (lambda: ss.Confusion([1, 2], [1, 2]).recall(), r"\[1, 2\], so pos_label"),
        (lambda: ss.Confusion([0, 1, 2], [0, 1, 2]).recall(), "3 classes"),
        (lambda: ss.Confusion([0], [0], sample_weight=[-1]), "-1 at row 0"),
        (lambda: ss.Confusion([0], [0], ignore_label="255"), "cannot match"),
        (lambda: ss.Confusion(np.ones((2, 3)), np.ones((3, 2))), "shape"),
        (lambda: ss.Confusion([0], [0]) + ss.Confusion(["a"], ["a"]), "mixed types"),
        (lambda: sum(ss.Confusion([0], [0], pos_label=p) for p in (0, 1)), "pos_label differs"),
        (lambda: ss.Confusion.from_counts(tp=1, fp=-1, fn=0, tn=0), "fp must be"),
        (lambda: ss.Confusion.from_matrix([[1, 2]]), "square"),
        (lambda: ss.Confusion.from_matrix([[1, 2], [math.nan, 1]]), "matrix .* row 1, column 0"),
        (lambda: ss.Confusion.from_matrix([[1]], ["a", "b"]), "labels has 2"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
