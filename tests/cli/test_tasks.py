"""Matrices of scores, in each of the ways that files hold them."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import scoresweep as ss
from tests.cli.samples import as_json, refusal

CLASSES = ["emu", "cat", "dog"]
SCORES = np.array([[4, 2, 2], [0, 8, 0], [1, 3, 4], [2, 1, 5], [0, 3, 5], [5, 0, 3]] * 400) / 8
TRUTH = ["emu", "cat", "dog", "emu", "cat", "dog"] * 400
WANT = ss.evaluate(TRUTH, SCORES, labels=CLASSES).to_dict()
FRAME = pd.DataFrame(SCORES, columns=CLASSES).assign(y=TRUTH)
LISTS = ["--truth", "y", "--proba", "p", "--json", "--labels", *CLASSES]


@pytest.fixture(params=["held", "streamed"])
def limit(request, small_blocks):
    return small_blocks if request.param == "streamed" else []


def test_a_column_per_class(run, limit):
    flags = ["--truth", "y", "--json", *limit, "--proba"]
    assert as_json(run(FRAME.to_csv(), *flags, *CLASSES)) == pytest.approx(WANT)
    assert as_json(run(None, *flags, "dog", "emu", "cat")) == pytest.approx(WANT)
    got = as_json(run(None, *flags, *CLASSES, "--per-label"))
    assert got["cat"] == pytest.approx(
        ss.evaluate_labels(TRUTH, SCORES, labels=CLASSES).to_dict()["cat"]
    )
    content, names = (
        FRAME.add_prefix("p_").rename(columns={"p_y": "y"}).to_csv(),
        ["p_emu", "p_cat", "p_dog"],
    )
    said = refusal(run(content, *flags, *names))
    assert "data row 1 has the true label 'emu'" in said
    assert "--labels" in said
    assert as_json(run(None, *flags, *names, "--labels", *CLASSES)) == pytest.approx(WANT)


def vector(row):
    if row.all():
        return {"type": 1, "size": None, "indices": None, "values": row.tolist()}
    return {
        "type": 0,
        "size": 3,
        "indices": row.nonzero()[0].tolist(),
        "values": row[row > 0].tolist(),
    }


CELLS = {
    "lists": pa.array(SCORES.tolist()),
    "fixed lists": pa.array(SCORES.tolist(), pa.list_(pa.float64(), 3)),
    "vectors": pa.array(map(vector, SCORES)),
    "lists as text": pa.array(map(str, SCORES.tolist())),
    "arrays as text": pa.array(map(str, SCORES)),
}


@pytest.mark.parametrize("form", CELLS)
def test_a_column_of_lists(run, limit, form):
    gap = pa.table({"y": ["cat"], "p": pa.nulls(1, CELLS[form].type)})
    table = pa.concat_tables([gap, pa.table({"y": TRUTH, "p": CELLS[form]})])
    with pa.ipc.new_file("a.arrow", table.schema) as writer:
        writer.write_table(table, 1000)
    pq.write_table(table[1:], "a.pq")
    text = "\n".join(map(json.dumps, table.to_pylist()))
    for name, content in ("a.arrow", None), ("a.pq", None), ("a.jsonl", text):
        got = as_json(run(content, *LISTS, *limit, "--drop-missing", name=name))
        assert got == pytest.approx(WANT)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([0.5, 0.5], "in data row 2, but the lists before it have 3 items"),
        ([0.5, np.nan, 0.5], "is empty, NA or NaN in data row 2"),
        ([0.5, "a", 0.5], "in data row 2, which is not a list of numbers"),
        (0.5, "in data row 2, which is not a list"),
        ({"type": 0, "size": 3, "indices": [3], "values": [1]}, "an index outside its size"),
        ({"type": 0, "size": 3, "indices": [0, 1], "values": [1]}, "indices miss some values"),
        ({"values": "a"}, "in data row 2, which is not a Spark vector"),
    ],
)
def test_bad_lists(run, cell, message):
    first = vector(SCORES[0]) if isinstance(cell, dict) else SCORES[0].tolist()
    content = pd.DataFrame({"y": "cat", "p": map(json.dumps, [first, cell])}).to_csv()
    assert message in refusal(run(content, *LISTS))


def test_the_classes_of_a_list_are_its_places(run):
    content = 'y,p\n0,"[0.75, 0.25]"\n1,"[0.25, 0.75]"\n'
    want = ss.evaluate([0, 1], [[0.75, 0.25], [0.25, 0.75]]).to_dict()
    assert as_json(run(content, *LISTS[:5])) == want
    assert "has 2 items, but there are 3 labels" in refusal(run(content, *LISTS))
    assert "the true label 2" in refusal(run(content.replace("\n1,", "\n2,"), *LISTS[:5]))


def test_multilabel(run, limit):
    marks = (np.random.default_rng(0).random(SCORES.shape) < SCORES).astype(int)
    marks[::7, 1] = -1
    truth = pd.DataFrame(marks, columns=CLASSES).replace(-1, "?")
    truth.to_csv("truth.csv", index_label="id")
    options = {"task": "multilabel", "labels": CLASSES, "ignore_label": -1}
    flags = ["--truth-file", "truth.csv", "--on", "id", "--truth", *CLASSES, "--json", *limit]
    content = FRAME[CLASSES].mask(marks < 0).to_csv(index_label="id")
    assert "'?' in data row 1, but with several" in refusal(
        run(content, *flags, "--score", *CLASSES)
    )
    flags += ["--ignore-label", "?"]
    want = ss.evaluate(marks, SCORES, threshold=0.5, **options)
    for flag in "--score", "--proba":  # columns of the same names pair up by name
        got = as_json(run(None, *flags, flag, *CLASSES[::-1], "--threshold", "0.5"))
        assert got == pytest.approx(want)
    content = (FRAME[CLASSES] >= 0.5).to_csv(index_label="id")
    got = as_json(run(content, *flags, "--pred", *CLASSES, "--per-label"))
    want = ss.evaluate_labels(marks, y_pred=SCORES >= 0.5, **options).to_dict()
    assert got == {label: pytest.approx(values) for label, values in want.items()}
