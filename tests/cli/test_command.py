import json

import pandas as pd
import pytest

import scoresweep as ss
from scoresweep._cli import scoring
from scoresweep._cli.main import main
from tests.cli.samples import CLEAN, COLUMNS, as_json, refusal
from tests.shapes import softmax

WRITERS = {
    "in.parquet": lambda frame, name: frame.to_parquet(name),
    "in.tsv.gz": lambda frame, name: frame.to_csv(name, sep="\t", index=False),
    "in.feather": lambda frame, name: frame.to_feather(name, chunksize=999),
    "in.csv.bz2": lambda frame, name: frame.to_csv(name),
    "in.json": lambda frame, name: frame.to_json(name, orient="records", indent=1),
    "in.jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "in [1].jsonl.gz": lambda frame, name: frame.to_json(name, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats_equal_the_library(run, frame, name, small_blocks):
    WRITERS[name](frame, name)
    flags = ["--pos-label", "spam", "--weight", "w", "--json", *small_blocks]
    options = {"pos_label": "spam", "sample_weight": frame.w}
    got = as_json(run(None, *COLUMNS, "--threshold", "0.4", *flags, name=name))
    assert got == pytest.approx(ss.evaluate(frame.truth, frame.score, threshold=0.4, **options))
    got = as_json(run(None, "--truth", "truth", "--pred", "pred", *flags, name=name))
    assert got == pytest.approx(ss.evaluate(frame.truth, y_pred=frame.pred, **options))


def test_a_glob_of_files_whose_columns_differ_in_order(run, frame):
    frame[:100].to_csv("part-1.csv")
    frame[100:].iloc[:, ::-1].to_csv("part-2.csv")
    got = as_json(run(None, *COLUMNS, "b", "--pos-label", "spam", "--json", name="part-*.csv"))
    for model in "score", "b":
        assert got[model]["roc_auc"] == ss.roc_auc_score(frame.truth, frame[model])


def test_groups_and_models_side_by_side(run, frame):
    content, flags = (
        frame.to_csv(),
        [*COLUMNS, "b", "--pos-label", "spam", "--metrics", "ks,roc_auc"],
    )
    want = ss.evaluate_groups(frame.truth, frame.b, groups=frame.g, pos_label="spam")
    got = as_json(run(content, *flags, "--by", "g", "--json"))["b"]
    assert list(got) == list(map(str, range(23)))
    assert [values["ks"] for values in got.values()] == want["ks"].tolist()
    assert run(content, *flags)[1].splitlines()[1].split() == ["score", "b"]
    assert run(content, *flags, "--by", "g")[1].count("\n22 ") == 2


@pytest.mark.parametrize("flags", [["--score", "score", "b"], ["--pred", "pred"]])
@pytest.mark.parametrize("by", [[], ["--by", "g"]])
def test_plots(run, frame, flags, by, tmp_path, small_blocks):
    flags = ["--truth", "truth", *flags, *by, "--pos-label", "spam", *small_blocks]
    assert run(frame.to_csv(), *flags, "--plot", "out.png")[0] == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("more", [[], ["--by", "g"]])
@pytest.mark.parametrize("streamed", [False, True])
def test_the_plot_of_a_matrix_has_the_averages(run, monkeypatch, request, streamed, more):
    y, scores = softmax(18_000, 3)
    frame = pd.DataFrame(scores, columns=["0", "1", "2"]).assign(truth=y, g=y % 2)
    drawn, flags = [], request.getfixturevalue("small_blocks") if streamed else []
    monkeypatch.setattr(ss.LabelCurves, "plot_pr", lambda curves, ax: drawn.append(curves))
    flags = ["--truth", "truth", "--proba", "0", "1", "2", "--plot", "out.png", *flags, *more]
    assert run(frame.to_csv(), *flags)[0] == 0
    area = ss.evaluate(y, scores, metrics="roc_auc_macro")["roc_auc_macro"]
    assert ss.auc(*drawn[0].roc_curve(average="macro")[:2]) == pytest.approx(area, abs=1e-4)
    exact = len(ss.LabelCurves(y, scores).roc_curve(average="micro").fpr)
    assert (len(drawn[0].roc_curve(average="micro").fpr) < exact) == streamed


def test_json_keys_that_change_late(run):
    content = '{"truth": 0, "score": 1}\n' * 30_000 + '{"label": 1, "p": 2}\n'
    assert "or NaN in data row 30001" in run(content, *COLUMNS, name="in.jsonl")[2]


def test_parquet_names_and_folders_are_taken_as_they_are(run, tmp_path):
    (tmp_path / "truth=1").mkdir()
    frame = pd.DataFrame({"truth": [0, 1], "Score": [1, 2], "score": [2, 1]})
    frame.to_parquet(tmp_path / "truth=1/in.parquet")
    assert as_json(run(None, *COLUMNS, "--json", name="truth=1/in.parquet"))["roc_auc"] == 0


def test_undefined_is_null(run):
    outcome = run("truth,score\n1,0.5\n", *COLUMNS, "--json")
    assert as_json(outcome)["roc_auc"] is None
    assert "warning: roc_auc" in outcome[2]


def test_column_names_never_become_sql(run):
    name = """x'); SELECT 1; --"y"""
    content = pd.DataFrame({"truth": [0, 1], name: [1, 2]})
    texts = {"in.csv": content.to_csv(), "in.jsonl": content.to_json(orient="records", lines=True)}
    for file, text in texts.items():
        outcome = run(text, "--truth", "truth", "--score", name, "--json", name=file)
        assert as_json(outcome)["roc_auc"] == 1


def test_a_file_that_two_patterns_match_counts_once(run):
    assert run(CLEAN, "./in*.csv", *COLUMNS)[1].startswith("7 rows")


def test_labels_are_counted_as_rows_unless_they_are_weighted(run):
    flags = ["--truth", "truth", "--pred", "truth"]
    assert run(CLEAN, *flags)[1].startswith("7 rows")
    assert run(CLEAN, *flags, "--weight", "score")[1].startswith("total weight 3.25")


def test_files_may_follow_a_flag_of_columns(run, capsys):
    want = run(CLEAN, *COLUMNS, "--by", "note", "--metrics", "brier")
    for flags in ["--by", "note", "--truth", "truth"], ["--truth", "truth", "--by", "note"]:
        assert main(["--score", "score", "--metrics", "brier", *flags, "in.csv"]) == 0
        assert capsys.readouterr().out == want[1]


MISTAKES = {
    "--weight a --weight b": "--weight takes one value",
    "--threshold 0.1 --threshold 0.2": "--threshold takes one value",
    "--decimal . --decimal ,": "--decimal takes one value",
    "--from-logits --no-from-logits": "not allowed with",
    "--memory-limit 512": "at least 100kB, with a unit",
    "--mean": "goes with --by or --per-label",
    "--require low:roc_auc>=0.5": "need --level",
    "--require diff:roc_auc>=0": "needs several models",
    "--on id": "go together",
    "--level 95": "between 0 and 1",
    "--require roc_auc>0.8": "must be like",
    "--report out.pdf": ".html or .md",
    "--per-label --by g": "cannot be combined",
    "--truth a b --score c": "as many columns",
    "--truth b --score score": "--score names a column twice",
    "--quote ab": "one ASCII character",
    "--encoding klingon": "not a known encoding",
    "--skip -1": "number of lines",
}


@pytest.mark.parametrize("flags", MISTAKES)
def test_mistakes_in_the_flags(run, capsys, flags):
    with pytest.raises(SystemExit, match="2"):
        run(CLEAN, *COLUMNS, *flags.split())
    assert MISTAKES[flags] in capsys.readouterr().err


def test_several_columns_of_groups(run, frame):
    flags = [*COLUMNS, "--pos-label", "spam", "--by", "g", "--by", "w", "--metrics", "ks", "--json"]
    got = as_json(run(frame.to_csv(), *flags))
    want = ss.evaluate_groups(frame.truth, frame.score, groups=frame[["g", "w"]], pos_label="spam")
    assert [each["ks"] for inner in got.values() for each in inner.values()] == want["ks"].tolist()
    assert list(got["22"]) == ["0", "1", "2"]


@pytest.mark.parametrize("streamed", [False, True])
def test_requirements(run, streamed, small_blocks):
    def gate(*texts, content=CLEAN, more=()):
        flags = [word for text in texts for word in ("--require", text)]
        return run(content, *COLUMNS, *flags, *more, "--json", *small_blocks * streamed)

    assert gate("roc_auc>=0.6", f"roc_auc <= {2 / 3!r}")[::2] == (0, "")
    code, out, err = gate("roc_auc>=0.7", "brier<=1", "gini<=0.3")
    assert (code, err.count("\n")) == (3, 2)
    assert "roc_auc>=0.7 is not met: it is 0.6667\n" in err
    assert "it is 0.6666666666666666" in gate("roc_auc>=0.6667")[2]
    assert list(json.loads(out)) == [*as_json(gate()), "gini"]
    assert list(as_json(gate("recall@fpr=0.5>=0.1", more=["--metrics", "ks"]))) == [
        "ks",
        "recall@fpr=0.5",
    ]
    code, _, err = gate("roc_auc<=1", content="truth,score\n1,0.5\n")
    assert (code, "it is undefined" in err) == (3, True)
    assert "needs --threshold" in refusal(gate("f1>=0.5"))


def test_a_requirement_holds_for_every_model_and_group(run):
    content = "truth,a,b,g\n0,1,1,x\n1,2,2,x\n0,1,2,y\n1,2,1,y\n"
    flags = ["--truth", "truth", "--score", "a", "b", "--by", "g", "--require", "roc_auc>=0.5"]
    code, _, err = run(content, *flags)
    assert code == 3
    assert err == (
        "scoresweep: roc_auc>=0.5 is not met by b: "
        "it fails for 1 of 2 groups, such as 'y', where it is 0.0000\n"
    )


def test_graded_truth_by_query(run):
    frame = pd.DataFrame({"truth": [0, 3, 1.5, 2, 0, 1], "score": range(6), "q": list("aaabbb")})
    got = as_json(run(frame.to_csv(), *COLUMNS, "--by", "q", "--metrics", "ndcg@2", "--json"))
    want = ss.evaluate_groups(frame.truth, frame.score, groups=frame.q, metrics="ndcg@2")
    assert got == want.to_dict()


@pytest.mark.parametrize("more", ["", "--level 0.9", "--report a.md", "--memory-limit 100kB"])
def test_probabilities_beside_other_scores(run, more, small_blocks):
    content = "truth,p,rank\n0,0.1,1\n1,0.9,4\n0,0.4,2\n1,0.6,3\n"
    flags = ["--truth", "truth", "--score", "p", "rank", "--json", *more.split()]
    want = as_json(run(content, *flags))
    assert as_json(run(content, *flags, "--require", "roc_auc>=1")) == want


def test_an_infinite_threshold_is_null_but_is_judged_as_infinite(run):
    flags = [*COLUMNS, "--json", "--metrics", "threshold:best_accuracy"]
    outcome = run("truth,score\n0,3\n1,1\n0,2\n", *flags, "--require", f"{flags[-1]}>=1e300")
    assert as_json(outcome) == {"threshold:best_accuracy": None}


def test_the_top_rows_stream(run, small_blocks):
    flags = [*COLUMNS, "--metrics", "mrr", "--json", *small_blocks]
    assert as_json(run(CLEAN, *flags)) == {"mrr": 1}
    assert refusal(run(CLEAN, *flags, "--level", "0.9")).count("have no intervals")


@pytest.mark.parametrize("more", ["", "--memory-limit 100kB", "--memory-limit 100kB --plot a.png"])
def test_a_score_that_is_no_probability_is_placed_in_its_file(run, more, small_blocks):
    content = "truth,a,b\n0,0.1,0.1\n1,0.2,\n1,0.3,0.3\n0,0.5,7\n"
    flags = ["--truth", "truth", "--score", "a", "b", "--drop-missing", "--metrics", "brier"]
    said = refusal(run(content, *flags, *more.split()))
    assert "in.csv: column 'b' has 7.0 in data row 4, but a probability lies in [0, 1]" in said
    assert "--from-logits" in said


def test_rows_that_do_not_sum_to_one_need_a_flag(run):
    content = "y,a,b,c\na,5,1,0\nb,6,7,0\nc,0,0,1\n"
    flags = ["--truth", "y", "--proba", *"abc", "--metrics", "roc_auc_macro", "--json"]
    said = refusal(run(content, *flags))
    assert "do not sum to one. If they are logits, pass --from-logits. To" in said
    assert said.endswith("pass --no-from-logits\n")
    assert as_json(run(content, *flags, "--no-from-logits")) == {
        "roc_auc_macro": pytest.approx(5 / 6)
    }
    assert as_json(run(content, *flags, "--from-logits")) == {"roc_auc_macro": 1}


def test_tables_line_up_in_a_terminal():
    keys = [
        "abcd",
        "中文",
        "e\u0301te\u0301s",
        "\u1112\u1161\u11ab\u1100\u1173\u11af",
    ]  # 4 cells each
    by = ss.evaluate_groups([1] * 4, y_pred=[1] * 4, groups=keys, metrics="accuracy")
    lines = str(by).splitlines()[2:6]
    assert len({line.removeprefix(key) for line, key in zip(lines, sorted(keys), strict=True)}) == 1


@pytest.mark.parametrize("split", ["--by g", "--by truth pred", "--per-label", ""])
@pytest.mark.parametrize(
    ("more", "streams"),
    [
        ("--metrics ks f1", True),
        ("--metrics roc_auc f1 --level 0.9", True),
        ("--metrics ks --level 0.9", False),
        ("--metrics roc_auc --level 0.9 --weight w", False),
    ],
)
def test_groups_and_intervals_keep_the_memory_limit(
    run, frame, small_blocks, monkeypatch, split, more, streams
):
    content = frame[:1000].assign(g=frame.g % 3).to_csv()
    flags = [*COLUMNS, "--pos-label", "spam", "--threshold", "0.5", "--json"]
    flags += f"{split} {more}".split()
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "_HELD_SHARE", 1)
        want = pd.json_normalize(as_json(run(content, *flags)))
    if streams:
        monkeypatch.delattr(scoring, "gathered")
    pd.testing.assert_frame_equal(
        pd.json_normalize(as_json(run(None, *flags, *small_blocks))), want
    )
