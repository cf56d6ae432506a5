import gzip
import json
import os
import subprocess
import sys
import sysconfig

import numpy as np
import pandas as pd
import pytest

import scoresweep as ss
from scoresweep._cli import sources
from scoresweep._cli.main import main
from tests.shapes import scored

CLEAN = "truth,score,note\n1,0.875,a\n0,0.75,b\n1,0.5,c\n0,0.5,d\n0,0.25,e\n1,0.25,f\n0,0.125,g\n"
COLUMNS = ["--truth", "truth", "--score", "score"]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *flags, name="in.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return main([name, *flags]), *capsys.readouterr()

    return run


def as_json(outcome):
    code, out, err = outcome
    assert code == 0, err
    return json.loads(out, parse_constant=pytest.fail)


SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "semicolons": (SEMICOLONS, []),
    "tabs": (CLEAN.replace(",", "\t"), ["--delimiter", r"\t"]),
    "BOM and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
    "spaces": (CLEAN.replace(",", " , ").replace("\n", " \n"), []),
    "header case": (CLEAN.replace("truth,score", "TRUTH,Score"), []),
    "blank rows": ("\n,,\n" + CLEAN.replace("b\n", "b\n\n,,\n , ,\n") + ",,\n\n", []),
    "ragged blank rows": (CLEAN.replace("b\n", "b\n  \n,\n,,,,\n"), []),
    "apostrophes": (CLEAN.replace(",a\n", ",'tis\n").replace(",d\n", ",dogs'\n"), []),
    "quotes": ('"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1], []),
    "spelled labels": (CLEAN.replace("\n1,", "\nTRUE,").replace("\n0,", "\n0.0,"), []),
    "decimal commas": (SEMICOLONS.replace(".", ","), ["--decimal", ","]),
    "title": ("Results, final, v2\n" + CLEAN, ["--skip", "1"]),
    "latin-1": (CLEAN.replace("a\n", "é\n").encode("latin-1"), ["--encoding", "latin-1"]),
    "utf-16": (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
}


@pytest.mark.parametrize(("content", "flags"), SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(run, content, flags):
    want = as_json(run(CLEAN, *COLUMNS, "--json"))
    assert want["roc_auc"] == 2 / 3
    assert as_json(run(content, *COLUMNS, "--json", *flags)) == want


LONG = "truth,score,note\n" + "0,1,a\n1,2,b\n" * 15_000
REFUSED = {
    "decimal commas": (
        SAVED["decimal commas"][0],
        [],
        "'0,875' in data row 1, which is not a number: pass --decimal ','",
    ),
    "decimal points": (SEMICOLONS, ["--decimal", ","], "pass --decimal '.'"),
    "title": (SAVED["title"][0], [], "--skip"),
    "latin-1": (SAVED["latin-1"][0], [], "--encoding"),
    "empty cell": (CLEAN.replace("0.75", ""), [], "column 'score' is empty in data row 2"),
    "only a note": (CLEAN + ",,total\n", [], "column 'truth' is empty in data row 8"),
    "NaN": (CLEAN.replace("0.75", "NaN"), [], "'NaN' in data row 2"),
    "late text": (LONG + "1,high,c\n", [], "'high' in data row 30001"),
    "late label": (LONG + "yes,1,c\n", [], "'yes' in data row 30001"),
    "late ragged row": (LONG + "1,2\n", [], "line 30002 has too few fields"),
    "commas in numbers": (CLEAN.replace("0.75", "0,75"), [], "line 3 has too many fields"),
    "third class": (CLEAN + "2,0.1,h\n", [], "'2' in data row 8, a third class"),
    "no positive": (CLEAN.replace("\n1,", "\n2,"), [], "[0, 2], so --pos-label must"),
    "wrong positive": (CLEAN, ["--pos-label", "7"], "--pos-label 7 is not among"),
    "wrong column": (CLEAN, ["--by", "user"], "The columns are 'truth', 'score', 'note'"),
    "repeated column": (CLEAN.replace("note", "score"), [], "matches 2 columns"),
    "negative weight": (CLEAN.replace("0.75", "-1"), ["--weight", "score"], "'-1' in data row 2"),
    "no rows": ("truth,score\n", [], "no rows"),
    "nothing": ("", [], "the file is empty"),
    "no file": (None, [], "no file matches"),
    "no threshold": (CLEAN, ["--metrics", "f1"], "needs --threshold or --pred"),
    "no folder": (CLEAN, ["--plot", "absent/out.png"], "absent/out.png"),
}


@pytest.mark.parametrize(("content", "flags", "message"), REFUSED.values(), ids=REFUSED)
def test_one_line_names_the_cause(run, content, flags, message):
    code, out, err = run(content, *COLUMNS, *flags)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_whole_column_that_turns_fractional_late(run):
    assert as_json(run(LONG + "1,1.4,c\n", *COLUMNS, "--json"))["roc_auc"] == 1


@pytest.fixture
def frame(monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 2048)
    y, score = scored(5000)
    columns = {"truth": np.where(y, "spam", "ham"), "score": score.round(9), "b": score.round(1)}
    called = np.where(score > 0.5, "spam", "ham")
    return pd.DataFrame(
        columns | {"pred": called, "w": np.arange(5000) % 3, "g": np.arange(5000) % 23}
    )


WRITERS = {
    "in.parquet": lambda frame, name: frame.to_parquet(name),
    "in.tsv.gz": lambda frame, name: frame.to_csv(name, sep="\t", index=False),
    "in.jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "in [1].jsonl.gz": lambda frame, name: frame.to_json(name, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats_equal_the_library(run, frame, name):
    WRITERS[name](frame, name)
    flags = ["--pos-label", "spam", "--weight", "w", "--json", "--memory-limit", "100kB"]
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
def test_plots(run, frame, flags, by, tmp_path):
    flags = ["--truth", "truth", *flags, *by, "--pos-label", "spam", "--memory-limit", "100kB"]
    assert run(frame.to_csv(), *flags, "--plot", "out.png")[0] == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_quotes_that_first_appear_late(run):
    assert as_json(run(LONG + '"1",3,"x, y"\n', *COLUMNS, "--json"))["roc_auc"] == 1


def test_json_keys_that_change_late(run):
    content = '{"truth": 0, "score": 1}\n' * 30_000 + '{"label": 1, "p": 2}\n'
    assert "empty in data row 30001" in run(content, *COLUMNS, name="in.jsonl")[2]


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


@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "scoresweep"], [f"{sysconfig.get_path('scripts')}/scoresweep"]],
)
def test_as_a_program(command, tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    done = subprocess.run(
        [*command, tmp_path / "in.csv.gz", *COLUMNS], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[1].split() == ["roc_auc", "0.6667"]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    (tmp_path / "in.csv").write_text(CLEAN)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "scoresweep", tmp_path / "in.csv", *COLUMNS]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "% |" in shown
    assert "7 rows" in shown


def test_a_file_that_two_patterns_match_counts_once(run):
    assert run(CLEAN, "./in*.csv", *COLUMNS)[1].startswith("7 rows")


def test_labels_are_counted_as_rows_unless_they_are_weighted(run):
    flags = ["--truth", "truth", "--pred", "truth"]
    assert run(CLEAN, *flags)[1].startswith("7 rows")
    assert run(CLEAN, *flags, "--weight", "score")[1].startswith("total weight 3.25")


def test_a_second_by_is_not_dropped(run, capsys):
    with pytest.raises(SystemExit):
        run(CLEAN, *COLUMNS, "--by", "note", "--by", "truth")
    assert "--by takes one column" in capsys.readouterr().err
