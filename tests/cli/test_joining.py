"""--truth-file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scoresweep as ss
from tests.cli.samples import as_json, refusal

JOIN = ["--truth-file", "truth.csv", "--on", "id", "--truth", "y", "--score", "y", "--json"]


def test_equals_the_rows_side_by_side(run, frame, small_blocks):
    frame = frame.assign(day=frame.index // 70, id=frame.index % 70, score=frame.score.astype("f4"))
    frame[["id", "day", "truth", "w"]].sample(frac=1, random_state=0).to_csv("truth.csv")
    Path("parts").mkdir()
    for start in 0, 2500:  # the truth file's weights are the ones that count
        frame[start : start + 2500].drop(columns="truth").assign(w=9).to_parquet(
            f"parts/{start}.pq"
        )
    flags = [
        "--truth-file",
        "truth.csv",
        "--on",
        "day",
        "id",
        "--truth",
        "truth",
        "--score",
        "score",
    ]
    flags += ["--weight", "w", "--pos-label", "spam", "--json", *small_blocks]
    rows, options = (frame.truth, frame.score), {"pos_label": "spam", "sample_weight": frame.w}
    got = as_json(run(None, *flags, name="parts"))
    assert got == pytest.approx(ss.evaluate(*rows, **options), rel=1e-12)
    for by in "g", "day":
        want = ss.evaluate_groups(*rows, groups=frame[by], metrics="ks", **options)
        got = as_json(run(None, *flags, "--by", by, "--metrics", "ks", name="parts"))
        np.testing.assert_allclose([own["ks"] for own in got.values()], want["ks"], rtol=1e-12)


def test_as_kaggle_lays_it_out(run):
    Path("truth.csv").write_text("id,y,Usage\n1,0,Public\n2,1,Public\n3,0,Private\n4,1,Private\n")
    flags = [*JOIN, "--by", "usage", "--metrics", "roc_auc"]
    want = {"Private": {"roc_auc": 0}, "Public": {"roc_auc": 1}}
    assert as_json(run("id,y\n4.0,0.1\n3.0,0.2\n2.0,0.9\n1.0,0.3\n", *flags)) == want
    assert as_json(run(None, *flags, name=".")) == want


FAULTS = {
    "1,0\n2,1\n2,1\n2,0\n1,1\n3,1": "2 keys of the predictions repeated, such as '1'",
    "1,0\n2,1": "1 key of the truth file not found in the predictions, such as '3'",
    "1,0\n2,1\n3,1\n9,1\n8,1": "2 keys of the predictions not found in the truth file, such as '9'",
    "1,0\n2,1\n03,1": "such as '03'; 1 key of the truth file not found",
    "1,0\n,1": "in.csv: column 'id' is empty, NA or NaN in data row 2",
    "3,0\n2,\n1,1": "in.csv: column 'y' is empty, NA or NaN in data row 2",
}


@pytest.mark.parametrize("rows", FAULTS)
def test_faults_are_counted_and_shown(run, rows):
    Path("truth.csv").write_text("id,y\n1,0\n2,1\n3,1\n")
    assert FAULTS[rows] in refusal(run(f"id,y\n{rows}\n", *JOIN))


def test_faults_of_the_truth_file(run):
    Path("truth.csv").write_text("id,y\n1,0\n2,1\n2,1\n")
    assert "1 key of the truth file repeated, such as '2'" in refusal(
        run("id,y\n1,0\n2,1\n", *JOIN)
    )
    Path("truth.csv").write_text("id,y\n1,0\n3,\n2,1\n4,?\n")
    content, flags = "id,y\n1,0\n2,1\n3,1\n4,\n", [*JOIN, "--ignore-label", "?"]
    assert "truth.csv: column 'y' is empty, NA or NaN in data row 2" in refusal(
        run(content, *flags)
    )
    outcome = run(content, *flags, "--drop-missing")
    assert as_json(outcome)["roc_auc"] == 1
    assert "left out 1 incomplete row, and scored 2" in outcome[2]


def test_names_and_keys_never_become_sql(run):
    name = """x"); DROP TABLE truth; --'"""
    frame = pd.DataFrame({name: [name, "b"], "y": [0, 1]})
    frame.to_csv("truth.csv")
    flags = [name if word == "id" else word for word in JOIN]
    assert as_json(run(frame.to_csv(), *flags))["roc_auc"] == 1


def test_round_keys_as_r_writes_them(run):
    Path("truth.csv").write_text("id,y\n100000,0\n1200000,1\n1e5,0\na+b,1\n")
    assert as_json(run('"id","y"\n1.2e+06,4\n1e+05,1\n1e5,2\na+b,3\n', *JOIN))["roc_auc"] == 1
