"""--truth-file."""

import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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
        np.testing.assert_allclose([each["ks"] for each in got.values()], want["ks"], rtol=1e-12)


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
    Path("truth.csv").write_text("id,y\n100000,0\n1200000,1\n")
    assert as_json(run('"id","y"\n1.2e+06,4\n1e+05,1\n', *JOIN))["roc_auc"] == 1


def test_a_late_word_makes_all_the_keys_text(run, small_blocks):
    rows = [f"{key},{key % 2}" for key in range(9000)] + ["007,0"]
    Path("truth.csv").write_text("\n".join(["id,y", *rows]))
    assert as_json(run("\n".join(["id,y", *rows[::-1]]), *JOIN, *small_blocks))["roc_auc"] == 1


def test_uuid_keys_match_their_text(run):
    keys = [uuid.UUID(int=2**127 + number) for number in range(2)]
    Path("truth.csv").write_text(f"id,y\n{keys[1]},1\n{keys[0]},0\n")
    table = pa.table({"id": pa.array([key.bytes for key in keys], pa.uuid()), "y": [0.1, 0.9]})
    pq.write_table(table, "in.pq")
    assert as_json(run(None, *JOIN, name="in.pq"))["roc_auc"] == 1


RANKING = "--truth-file truth.csv --on q doc --truth y --score s --by q --json --metrics"


@pytest.mark.parametrize("streamed", [False, True])
def test_a_run_and_its_judgments_join_as_in_trec_eval(run, small_blocks, streamed):
    trec, rng = pytest.importorskip("pytrec_eval"), np.random.default_rng(0)
    items = pd.DataFrame({"q": np.repeat(list("abcde"), 40), "doc": [f"d{i}" for i in range(200)]})
    judged = items.assign(y=rng.integers(0, 4, 200)).sample(120, random_state=0)
    scored = items.assign(s=rng.permutation(200) / 7).sample(100, random_state=1)
    judged.to_csv("truth.csv")
    names = {"ndcg@10": "ndcg_cut_10", "mrr": "recip_rank", "recall@30": "recall_30"}
    outcome = run(scored.to_csv(), *RANKING.split(), *names, *small_blocks * streamed)
    qrels, ranked = (
        {q: rows.set_index("doc").iloc[:, -1].to_dict() for q, rows in side.groupby("q")}
        for side in (judged, scored)
    )
    want = trec.RelevanceEvaluator(qrels, set(names.values())).evaluate(ranked)
    assert as_json(outcome) == {
        q: {ours: pytest.approx(want[q][theirs]) for ours, theirs in names.items()} for q in want
    }
    unjudged, missed = ~scored.doc.isin(judged.doc), ~judged.doc.isin(scored.doc) & (judged.y > 0)
    assert f"{unjudged.sum()} items with no judgment" in outcome[2]
    assert f"{missed.sum()} relevant items with no score" in outcome[2]
    assert "one to one" in refusal(run(None, *RANKING.split(), "mrr", "roc_auc"))


def test_queries_on_one_side_alone(run):
    Path("truth.csv").write_text("q,doc,y\na,2,hit\nb,3,hit\n")
    content, flags = (
        "q,doc,s\na,1,9\na,2,8\nc,4,7\n",
        [*RANKING.split(), "mrr", "--pos-label", "hit"],
    )
    assert as_json(run(content, *flags)) == {"a": {"mrr": 0.5}, "b": {"mrr": 0}, "c": {"mrr": None}}
    assert "add it to --on" in refusal(run(content, *flags[:3], *flags[4:]))
    assert "one to one" in refusal(run("q,doc,s\nz,1,9\n", *flags))
