"""Whatever holds the data, the answer is the same, and a missing value is named."""

import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import scipy.sparse

import scoresweep as ss
from scoresweep._data.containers import as_array
from tests.metrics.catalogue import assert_same

Y, PRED = [1, 0, 1, 0, 0, 1, 0], [1, 1, 1, 0, 0, 0, 0]
SCORE = [0.875, 0.75, 0.5, 0.5, 0.25, 0.25, 0.125]
NAMES, CALLED = ["cat", "dog", "emu", "dog", "cat"], ["cat", "emu", "emu", "dog", "dog"]


def chunked(values):
    whole = pa.array(values)
    return pa.chunked_array([whole[:2], whole[:0], whole[2:]])


ANY_VALUE = {
    "list": list,
    "tuple": tuple,
    "objects": lambda v: np.array(v, object),
    "column": lambda v: np.array(v, object)[:, None],
    "pandas": lambda v: pd.Series(v, index=range(len(v), 0, -1)),
    "pandas frame": lambda v: pd.DataFrame({"a": v}),
    "pandas nullable": pd.array,
    "pandas object": lambda v: pd.Series(v, dtype=object),
    "pandas categorical": lambda v: pd.Series(v, dtype="category"),
    "pandas arrow": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v))),
    "polars": pl.Series,
    "polars chunks": lambda v: pl.from_arrow(chunked(v), rechunk=False),
    "arrow": pa.array,
    "arrow sliced": lambda v: pa.array([v[0], *v])[1:],
    "arrow chunks": chunked,
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
    "arrow dictionary chunks": lambda v: chunked(v).dictionary_encode(),
}
TEXT_ONLY = {
    "StringDType": lambda v: np.array(v, np.dtypes.StringDType(na_object=None)),
    "polars categorical": lambda v: pl.Series(v, dtype=pl.Categorical),
    "polars enum": lambda v: pl.Series(v, dtype=pl.Enum(["emu", "unused", "dog", "cat"])),
    "unused category": lambda v: pd.Categorical(v, ["emu", "unused", "dog", "cat"]),
}


@pytest.mark.parametrize("wrap", ANY_VALUE.values(), ids=ANY_VALUE)
def test_numbers(wrap):
    for y in Y, [bool(label) for label in Y], [float(label) for label in Y]:
        assert ss.roc_auc_score(wrap(y), wrap(SCORE), sample_weight=wrap([2] * 7)) == 2 / 3
        assert ss.f1_score(wrap(y), PRED) == 2 / 3
    big = 2**53
    assert ss.roc_auc_score([0, 1], wrap([big, big + 1])) == 1
    assert ss.accuracy_score(wrap([big, big + 1]), wrap([big + 1, big])) == 0


@pytest.mark.parametrize("wrap", (ANY_VALUE | TEXT_ONLY).values(), ids=ANY_VALUE | TEXT_ONLY)
def test_strings(wrap):
    want = [[1, 1, 0], [0, 1, 1], [0, 0, 1]]
    assert ss.confusion_matrix(wrap(NAMES), wrap(CALLED)).tolist() == want
    assert ss.confusion_matrix(wrap(NAMES), np.array(CALLED)).tolist() == want
    assert ss.roc_auc_score(wrap(["dog", "cat", "dog"]), [3, 2, 1]) == 0.5
    with pytest.raises(ValueError, match=r"y_pred has a missing value .* at row 3"):
        ss.accuracy_score(NAMES, wrap([*CALLED[:3], None, "dog"]))


@pytest.mark.parametrize("wrap", ANY_VALUE.values(), ids=ANY_VALUE)
@pytest.mark.parametrize("values", [[1, 0, None], [True, False, None], [1.0, 0.0, None]])
def test_a_missing_number_is_named(wrap, values):
    with pytest.raises(ValueError, match=r"y_true has a missing value .* at row 2"):
        ss.f1_score(wrap(values), [1, 0, 1])
    with pytest.raises(ValueError, match=r"y_score has a missing value .* at row 2"):
        ss.roc_auc_score([1, 0, 1], wrap(values))


@pytest.mark.parametrize("wrap", [list, np.array, pa.array, pl.Series, pd.Series])
def test_bytes(wrap):
    y, pred = ([name.encode() for name in names] for names in (NAMES, CALLED))
    assert ss.f1_score(wrap(y), wrap(pred), average="macro") == pytest.approx(11 / 18)
    assert ss.recall_score(wrap(y[:2]), wrap(y[:2]), pos_label=b"dog") == 1


def test_no_copy_where_the_layout_allows(tmp_path):
    values = np.memmap(tmp_path / "scores", "f8", "w+", shape=7)
    values[:] = SCORE
    for held in values, pd.Series(values, copy=False), pa.array(values), pl.Series(values):
        assert np.shares_memory(as_array("y_score", held), values)
        assert ss.roc_auc_score(Y, held) == 2 / 3


def test_torch():
    torch = pytest.importorskip("torch")
    y = torch.tensor(Y)
    for dtype in torch.float64, torch.float16, torch.bfloat16:
        score = torch.tensor(SCORE, dtype=dtype, requires_grad=True)
        assert ss.roc_auc_score(y, score) == ss.roc_auc_score(list(y), list(score)) == 2 / 3
        logits = torch.randn(90, 30, generator=torch.Generator().manual_seed(0))
        rows, classes = logits.to(dtype).softmax(1), torch.arange(90) % 30
        assert 0.3 < ss.roc_auc_score(classes, rows, multi_class="ovr") < 0.7
        assert ss.log_loss(classes, rows) == pytest.approx(
            ss.log_loss(classes, logits.softmax(1)), rel=0.01
        )
    assert np.shares_memory(as_array("y_true", y), y.numpy())


@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array", "lil_matrix"])
def test_sparse_indicators(form):
    rng = np.random.default_rng(0)
    y, pred = rng.integers(0, 2, (2, 30, 5))
    sparse, score = getattr(scipy.sparse, form), rng.random(y.shape)
    for weights in None, rng.random(30), rng.integers(1, 5, 30):
        for options in {}, {"samplewise": True}, {"labels": [3, 0]}:
            want = ss.multilabel_confusion_matrix(y, pred, sample_weight=weights, **options)
            for pair in (sparse(y), sparse(pred)), (y, sparse(pred)):
                got = ss.multilabel_confusion_matrix(*pair, sample_weight=weights, **options)
                assert_same(got, want)
    for metric in ss.label_ranking_loss, ss.label_ranking_average_precision_score:
        assert metric(sparse(y), score) == metric(y, score)


def test_a_sparse_matrix_too_large_to_be_dense():
    y = scipy.sparse.eye_array(10**6, format="csr")
    pred = y.copy()
    pred.data[::4] = 0
    assert ss.recall_score(y, pred, average="micro") == ss.accuracy_score(y, pred) == 0.75
    assert pred.nnz == 10**6


@pytest.mark.parametrize(
    "score",
    [
        np.array([1, 1], np.longdouble) + np.array([0, np.finfo(np.longdouble).eps]),
        [2**70, 2**70 + 1],
        [float(2**53), 2**53 + 1],
        np.array([2**64 - 2, 2**64 - 1], "u8"),
        [decimal.Decimal("0.1"), decimal.Decimal("0.1000000000000000000001")],
        [1.0, 1 + 2**-52],
        [1e-320, 2e-320],
        [1e308, np.inf],
    ],
)
def test_scores_that_barely_differ(score):
    assert ss.roc_auc_score([0, 1], score) == 1
    assert list(ss.precision_recall_curve([0, 1], score)[2]) == list(score)


def test_long_arrow_strings_whose_parts_meet_different_labels():
    codes = np.r_[np.arange(200_000) % 3 + 2, np.arange(100_000) % 4]
    words = np.array(list("abcde"))[codes]
    want = ss.confusion_matrix(codes, codes[::-1])
    for truth in (
        pd.Series(words, dtype="string[pyarrow]"),
        pa.chunked_array([words[:7], words[7:]]),
    ):
        np.testing.assert_array_equal(ss.confusion_matrix(truth, words[::-1]), want)


def dictionary(values, kind=None):
    return pa.array(values, kind).dictionary_encode()


ARROW_ENCODINGS = {
    "plain": pa.array,
    "dictionary": dictionary,
    "null in the dictionary": lambda v: pa.array(v).dictionary_encode("encode"),
    "run ends": lambda v: pc.run_end_encode(pa.array(v)),
    "from polars": lambda v: pa.chunked_array(pl.Series(v)),
}
ARROW_CONTAINERS = {
    "column": lambda column: column,
    "table": lambda column: pa.table({"a": column}),
    "batch": lambda column: pa.table({"a": column}).to_batches()[0],
    "pandas": lambda column: pd.Series(pd.arrays.ArrowExtensionArray(column)),
    "pandas frame": lambda column: pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(column)}),
}


@pytest.mark.parametrize("encode", ARROW_ENCODINGS.values(), ids=ARROW_ENCODINGS)
@pytest.mark.parametrize("hold", ARROW_CONTAINERS.values(), ids=ARROW_CONTAINERS)
@pytest.mark.parametrize("values", [[1, 0, 1], [1.0, 0.0, 1.0], [True, False, True], list("bab")])
def test_a_null_is_an_error_in_every_arrow_container(encode, hold, values):
    assert ss.accuracy_score(hold(encode(values)), values) == 1
    holed = hold(encode([values[0], None, values[2]]))
    with pytest.raises(ValueError, match=r"y_true has a missing value .*row 1"):
        ss.accuracy_score(holed, values)
    with pytest.raises(ValueError, match=r"groups has a missing value .*row 1"):
        ss.evaluate_groups([0, 1, 1], [1, 2, 3], groups=holed)


@pytest.mark.parametrize(
    "dtype",
    [pl.Int8, pl.UInt64, pl.Int128, pl.Float16, pl.Float32, pl.Decimal(9, 2), pl.Boolean],
    ids=str,
)
def test_every_numeric_polars_type(dtype):
    column = pl.Series(Y).cast(dtype)
    in_arrow = [] if dtype == pl.Int128 else [pa.chunked_array(column)]
    for held in column, column.to_frame(), *in_arrow:
        assert ss.f1_score(held, PRED) == 2 / 3
        assert ss.roc_auc_score(Y, held) == 1


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(sorted(set(NAMES)))], ids=str)
def test_every_polars_text_type_through_arrow(dtype):
    frame = pl.DataFrame({"a": pl.Series(NAMES, dtype=dtype)})
    for held in frame, pa.chunked_array(frame["a"]), pa.table(frame):
        assert ss.accuracy_score(held, CALLED) == 3 / 5


MATRICES = {
    "polars lists": pl.Series,
    "polars arrays": lambda rows: pl.Series(rows, dtype=pl.Array(pl.Float64, 3)),
    "polars struct": lambda rows: pl.DataFrame(rows, orient="row").to_struct(),
    "polars frame": lambda rows: pl.DataFrame(rows, orient="row"),
    "arrow lists": lambda rows: pa.array([rows[0], *rows])[1:],
    "arrow fixed lists": lambda rows: pa.array(rows, pa.list_(pa.float64(), 3)),
    "arrow table": lambda rows: pa.table(
        [dictionary(c) for c in zip(*rows, strict=True)], list("abc")
    ),
}


@pytest.mark.parametrize("wrap", MATRICES.values(), ids=MATRICES)
def test_a_matrix_in_columns_or_in_lists(wrap):
    rows = [[0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.0, 0.0, 1.0]]
    assert ss.brier_score_loss([0, 1, 2], wrap(rows)) == (0.375 + 0.875) / 3
    rows[1][2] = None
    with pytest.raises(ValueError, match=r"y_proba has a missing value .*row 1, column 2"):
        ss.brier_score_loss([0, 1, 2], wrap(rows))


@pytest.mark.parametrize("wrap", [pl.Series, pa.array])
def test_a_column_of_lists_that_is_no_matrix(wrap):
    for rows, message in ([[1.0], None], "missing value .*row 1"), ([[1.0], []], "unequal lengths"):
        with pytest.raises(ValueError, match=message):
            ss.log_loss([0, 1], wrap(rows))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_of_unlike_types_round_nothing(frame):
    scores = frame({"a": [2**53, 2**53 + 1], "b": [0.5, 0.25]})
    assert ss.roc_auc_score([[0, 1], [1, 0]], scores) == 1


@pytest.mark.parametrize(
    "values",
    [
        [0.5, -1.0, np.inf],
        (3, -(2**63), 3, 2**63 - 1, 300),
        [True, False],
        [[1, 2], (3, 4)],
        [[0.5], [1.5]],
        [[], []],
        [1, 2.5],
        [2.5, 1],
        [1, True],
        [True, 2],
        [1, 2**63],
        [[1, 2], [0.5, 1]],
        [[[1]], [[2]]],
        [1.5, np.float32(2)],
        list(range(1000, 1300)),
    ],
)
def test_a_list_reads_as_numpy_would(values):
    got, want = as_array("y_score", values), np.asarray(values)
    assert got.tolist() == list(values) if got.dtype == object else got.dtype == want.dtype
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("values", [[[1, 2], [3]], [[1, 2], 3], [1, [2]]])
def test_a_ragged_list_is_refused(values):
    with pytest.raises(ValueError, match="unequal lengths"):
        as_array("y_score", values)
