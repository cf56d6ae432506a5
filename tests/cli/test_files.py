"""Folders, streams, names, and the formats that are not delimited text."""

import bz2
import gzip
import io
import json
import os
import sys
import tarfile
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import scoresweep as ss
from scoresweep._cli import workspace
from tests.cli.samples import CLEAN, COLUMNS, LONG, as_json, refusal

AUC = [*COLUMNS, "--metrics", "roc_auc", "--json"]
RIGHT = {"roc_auc": 2 / 3}
FRAME = pd.read_csv(io.StringIO(CLEAN))
JSON_LINES = FRAME.to_json(orient="records", lines=True)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := io.BytesIO())
    return sink.getvalue()


def arrow(new_writer):
    table = pa.table(FRAME)
    with new_writer(sink := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, 3)
    return sink.getvalue()


FORMS = {
    "csv": CLEAN.encode(),
    "gzip in two members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zstd after a skippable frame": b"\x5a\x2a\x4d\x18\1\0\0\0x"
    + pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "json": JSON_LINES.encode(),
    "gzipped json": gzip.compress(JSON_LINES.encode()),
    "parquet": FRAME.to_parquet(),
    "gzipped parquet": gzip.compress(FRAME.to_parquet()),
    "arrow file": arrow(pa.ipc.new_file),
    "arrow stream": arrow(pa.ipc.new_stream),
}


@pytest.mark.parametrize("form", FORMS)
def test_standard_input(run, monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    assert as_json(run(None, *AUC, name="-")) == RIGHT


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs named descriptors")
def test_a_pipe(run):
    out, into = os.pipe()
    os.write(into, CLEAN.encode()), os.close(into)
    assert as_json(run(None, *AUC, name=f"/dev/fd/{out}")) == RIGHT
    os.close(out)


def test_a_folder_as_spark_writes_it(run):
    write(
        {
            "out/_SUCCESS": "",
            "out/_committed_12": '{"added": []}',
            "out/_temporary/0/part-0.csv": CLEAN,
            "out/land=a%2Fb/.part-0.csv.crc": b"crc\0\xff",
            "out/land=a%2Fb/part-0.csv": CLEAN,
            "out/land=a%2Fb/part-1.csv": "",
            "out/land=a%2Fb/part-2.csv.gz": gzip.compress(b""),
            "out/land=a%2Fb/part-2.csv.bz2": bz2.compress(b""),
            "out/land=a%2Fb/part-2.csv.zst": pa.compress(b"", "zstd", asbytes=True),
            "out/land=a%2Fb/part-3.csv": "truth,score\n",
            "out/land=a%2Fb/part-4.json": "\n",
            "out/land=fr/part-0.snappy.parquet": parquet(truth=[0, 1], score=[1, 2]),
            "out/land=fr/part-1.snappy.parquet": FRAME[:0].to_parquet(),
            "out/land=fr/000000_0": parquet(truth=[0, 1], score=[2, 1], land=["own"] * 2),
        }
    )
    want = {"a/b": RIGHT, "fr": {"roc_auc": 1}, "own": {"roc_auc": 0}}
    for name in "out", "out/", "out/land*", "out/land*/*":
        outcome = run(None, *AUC, "--by", "land", name=name)
        assert (as_json(outcome), outcome[2]) == (want, "")
    write({"out/notes.md": "x", "out/land=__HIVE_DEFAULT_PARTITION__/part-0.csv": CLEAN})
    assert "column 'land' is empty" in refusal(run(None, *AUC, "--by", "land", name="out"))
    write({"out/more.csv.xz": "x"})
    assert "more.csv.xz is not named like" in refusal(run(None, *AUC, name="out"))


@pytest.mark.parametrize("name", ["t", "t/day=1", "t/*/*.csv", "t/day=1/a.csv"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/0", "metadata/v1.metadata.json"])
def test_a_table_that_keeps_deleted_rows(run, name, log):
    write({"t/day=1/a.csv": CLEAN, f"t/{log}": "{}"})
    assert "also hold deleted rows" in refusal(run(None, *AUC, name=name))


@pytest.mark.parametrize("name", ["t", "t/*", "t/**", "t/**/*.csv"])
def test_a_pattern_takes_files_and_folders_but_no_unfinished_parts(run, name):
    write({"t/a.csv": CLEAN, "t/more/b.csv": CLEAN, "t/_temporary/0/c.csv": CLEAN})
    assert run(None, *COLUMNS, name=name)[1].startswith("14 rows")


def test_files_joined_end_to_end(run):
    assert run(FORMS["arrow stream"] * 3, *COLUMNS)[1].startswith("21 rows")
    for form in "arrow file", "parquet":
        assert "joins several files" in refusal(run(FORMS[form] * 2, *COLUMNS))


@pytest.mark.parametrize("flag", ["--report", "--plot"])
def test_an_input_is_not_overwritten(run, flag):
    assert "would be overwritten" in refusal(run(CLEAN, *COLUMNS, flag, "./in.md", name="in.md"))
    assert Path("in.md").read_text() == CLEAN


def test_markers_that_the_shell_has_listed(run):
    write({"out/_SUCCESS": "{}", "out/part-0.csv": CLEAN})
    assert as_json(run(None, "out/part-0.csv", *AUC, name="out/_SUCCESS")) == RIGHT
    assert "no data file" in refusal(run(None, *AUC, name="out/_SUCCESS"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs links and any bytes in a name")
@pytest.mark.parametrize(("suffix", "form"), [("csv", "csv"), ("jsonl", "json"), ("pq", "parquet")])
def test_paths_are_resolved_as_the_system_does(run, suffix, form):
    for stem in "a[1]", "b*", "c\\d", "~", "~/e", "f?", "it's", "é \n", "\udcff", "s3:/g", "real/h":
        write({f"{stem}.{suffix}": FORMS[form]})
        assert as_json(run(None, *AUC, name=f"{stem}.{suffix}")) == RIGHT
    write({f"h.{suffix}": "not this one", "real/inner/x": ""})
    os.symlink("real/inner", "link")
    assert as_json(run(None, *AUC, name=f"link/../h.{suffix}")) == RIGHT


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv.gz", LONG), ("a.jsonl.gz", JSON_LINES * 900)], ids=["csv", "json"]
)
def test_damaged_gzip(run, name, text):
    whole = gzip.compress(text.encode(), 0)
    changed = whole[:-100] + whole[-100:].replace(b"1", b"0", 1)
    for damaged in changed, whole[:-4], whole[: len(whole) // 2]:
        assert f"{name}: cannot be read" in refusal(run(damaged, *AUC, name=name))


def test_other_kinds_of_file_are_named(run):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", CLEAN)
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    for name, content, kind in [
        ("a.xlsx", zipped.getvalue(), "is a spreadsheet"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "is a spreadsheet"),
        ("a.zip", zipped.getvalue(), "is an archive"),
        ("a.tar.gz", tarred.getvalue(), "is an archive"),
        ("a.parquet", FORMS["parquet"][:-9], "cannot be read"),
        ("a.arrow", FORMS["arrow file"][:-9], "cannot be read"),
    ]:
        assert kind in refusal(run(content, *AUC, name=name))


def test_names_in_messages_are_not_rewritten(run):
    said = refusal(run("pos_label,it's y_score\n0,1\n", *AUC, name="y_true.csv"))
    assert said.startswith("scoresweep: y_true.csv: ")
    assert "'pos_label', \"it's y_score\"" in said
    said = refusal(run("truth,score\ny_true,1\nit's pos_label,2\n", *AUC))
    assert "[\"it's pos_label\", 'y_true'], so --pos-label" in said


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


JSON = {
    "keys that differ in case": lines(
        {"truth": 1, "SCORE": 1, "score": 2}, {"truth": 0, "SCORE": 2, "score": 1}
    ),
    "many keys": lines(*({"truth": y, "score": y} | dict.fromkeys(range(900), 1) for y in (0, 1))),
    "sparse keys": lines(*({"truth": i % 2, "score": i % 2, f"k{i}": 1} for i in range(900))),
    "mixed types": lines({"truth": True, "score": "0.9"}, {"truth": 0, "score": 0}),
    "a BOM": "\ufeff" + lines({"truth": 1, "score": 1}, {"truth": 0, "score": 0}),
    "close numbers": lines({"truth": 1, "score": 0.1 + 0.2}, {"truth": 0, "score": 0.3}),
}


@pytest.mark.parametrize("form", JSON)
def test_json(run, form):
    assert as_json(run(JSON[form], *AUC, name="a.jsonl")) == {"roc_auc": 1}


def test_a_json_key_that_first_appears_late(run):
    content = lines({"truth": 1}) * 3000 + JSON_LINES
    assert as_json(run(content, *AUC, "--drop-missing", name="a.jsonl")) == RIGHT


def test_bad_json(run):
    assert "malformed" in refusal(run(JSON_LINES + '{"truth": 1, "sc\n', *AUC, name="a.jsonl"))
    array = FRAME.to_json(orient="records")
    for cut in array[:-1], array[: array.index("},") + 2]:
        assert "may be cut off" in refusal(run(cut, *AUC, name="a.json"))
    assert "orient='records'" in refusal(run(FRAME.to_json(), *AUC, name="a.json"))


def test_duckdb_gets_no_more_threads_than_its_memory_serves(monkeypatch):
    monkeypatch.setattr(workspace, "thread_count", lambda: 64)
    for limit, threads in (10**9, 2), (2**32, 8), (2**40, 64):
        with workspace.Workspace(limit) as space, space.connect() as connection:
            assert connection.sql("SELECT current_setting('threads')").fetchall() == [(threads,)]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "bool"])
def test_parquet_scores_keep_their_type(run, dtype):
    y, score = np.array([0, 1, 1, 0]), np.array([1, 0.7, 0, 0.1]).astype(dtype)
    got = as_json(
        run(parquet(truth=y, score=score), *COLUMNS, "--threshold", "0.7", "--json", name="a.pq")
    )
    assert got == ss.evaluate(y, score, threshold=0.7).to_dict()


CLOSE = {
    "int64": pa.array([2**62, 2**62 + 1]),
    "uint64": pa.array([2**64 - 2, 2**64 - 1], pa.uint64()),
    "whole decimals": pa.array([Decimal(2**62), Decimal(2**62 + 1)]),
    "decimals": pa.array([Decimal("0.1"), Decimal("0.100000000000001")], pa.decimal128(38, 18)),
    "dictionary": pa.array(["0.25", "0.5"]).dictionary_encode(),
}


@pytest.mark.parametrize("kind", CLOSE)
def test_parquet_scores_are_not_rounded(run, kind):
    outcome = run(parquet(truth=[False, True], score=CLOSE[kind]), *AUC, name="a.pq")
    assert (as_json(outcome), outcome[2]) == ({"roc_auc": 1}, "")


@pytest.mark.parametrize(
    "pair",
    [
        ("0.1", "0.1000000000000000000001"),
        ("0.99999999999999998", "1"),
        ("9007199254740992", "9007199254740993"),
        ("1e-500", "1e-400"),
    ],
)
def test_scores_that_float64_would_tie_are_refused(run, small_blocks, pair):
    content = "truth,score\n0,{}\n{}1,{}\n".format(pair[0], "0,0.5\n" * 9000, pair[1])
    assert repr(pair[0]) in refusal(run(content, *AUC, *small_blocks))
    if "e" not in pair[0]:
        content = parquet(truth=[0, 1], score=[Decimal(f"{Decimal(x):.22f}") for x in pair])
        assert "float64 cannot tell apart" in refusal(run(content, *AUC, name="a.pq"))


def test_long_scores_that_stay_apart_are_read(run):
    content = f"truth,score\n0,0.1\n1,{0.1:.18e}\n0,0.{'3' * 25}\n1,0.{'6' * 25}\n1,NA\n"
    assert as_json(run(content, *AUC, "--drop-missing")) == {"roc_auc": 0.625}


KEYS = [
    (pa.array([0.1, 1.0], pa.float32()), ["0.1", "1"]),
    (pa.array([False, True]), ["false", "true"]),
    (pa.array([2**64 - 2, 2**64 - 1], pa.uint64()), [str(2**64 - 2), str(2**64 - 1)]),
    (pa.array([0, 1], pa.date32()), ["1970-01-01", "1970-01-02"]),
    (
        pa.array([0, 10], pa.timestamp("ns")),
        ["1970-01-01 00:00:00", "1970-01-01 00:00:00.00000001"],
    ),
]


@pytest.mark.parametrize(("column", "keys"), KEYS, ids=[str(column.type) for column, _ in KEYS])
def test_parquet_groups_keep_their_spelling(run, column, keys):
    content = parquet(truth=[0, 1], score=[0.5, 0.5], g=column)
    assert list(as_json(run(content, *AUC, "--by", "g", name="a.pq"))) == keys


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"truth": [0, None]}, "'truth' is empty, NA or NaN in data row 2"),
        ({"truth": [0, np.nan]}, "'truth' is empty, NA or NaN in data row 2"),
        ({"truth": [None, None]}, "'truth' is empty, NA or NaN in data row 1"),
        ({"score": [None, None]}, "'score' is empty, NA or NaN in data row 1"),
        ({"truth": [[0], [1]]}, "'truth' holds lists"),
        ({"score": [[0, 1], [1, 0]]}, "go with --proba"),
        ({"score": pa.array([0, 1], pa.date32())}, "'1970-01-01' in data row 1, which is not a"),
    ],
)
def test_parquet_refusals(run, columns, message):
    content = parquet(**{"truth": [0, 1], "score": [1, 2]} | columns)
    assert message in refusal(run(content, *AUC, name="a.pq"))
