"""Delimited text, as people and programs save it."""

import numpy as np
import pandas as pd
import pytest

import scoresweep as ss
from scoresweep._cli.formats import delimited
from tests.cli.samples import CLEAN, COLUMNS, LONG, as_json, refusal

SEMICOLONS = CLEAN.replace(",", ";")
BACKSLASHES = CLEAN.replace(",b\n", r',"the \"new\" one, sadly"' + "\n")
STRAY = CLEAN.replace(",b\n", ',"\n').replace(",e\n", ',"\n')


def with_row_names(delimiter, form):
    header, *rows = CLEAN.splitlines()
    named = [f"{form.format(number)},{row}" for number, row in enumerate(rows, 1)]
    return "\n".join([header, *named]).replace(",", delimiter)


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
    "cp1252": (CLEAN.replace("a\n", "\u201ca\u201d\n").encode("cp1252"), ["--encoding", "cp1252"]),
    "detected title": ("Results\n\n" + CLEAN, []),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 3).replace("e\n", "e\r"), []),
    "mixed line ends and semicolons": (SEMICOLONS.replace("\n", "\r\n", 3), []),
    "returns alone": (CLEAN.replace("\n", "\r"), []),
    "no last line end": (CLEAN[:-1], []),
    "long delimiter": (CLEAN.replace(",", "||"), ["--delimiter", "||"]),
    "spaces before quotes": (CLEAN.replace(",a\n", ', "a, b"\n').replace(",0.75", ',  "0.75"'), []),
    "backslashes": (BACKSLASHES, ["--escape", "\\"]),
    "plain quote marks": (STRAY, ["--quote", "none"]),
    "plain quote marks and tabs": (STRAY.replace(",", "\t"), ["--quote", "none"]),
    "other quotes": (CLEAN.replace(",a\n", ",'a,b'\n"), ["--quote", "'"]),
    "inches": (CLEAN.replace(",a\n", ',a 12" nail\n'), []),
    "cell of two lines": (CLEAN.replace(",a\n", ',"Hello\nwell, you, there"\n'), []),
    "cell like a row": (CLEAN.replace(",a\n", ',"a\n1,0.5,b"\n'), ["--quote", '"']),
    "row names": (with_row_names(",", '"{}"'), ["--row-names"]),
    "row names and tabs": (with_row_names("\t", '"{}"'), ["--row-names"]),
    "row names and spaces": (with_row_names(" ", '"{}"'), ["--delimiter", " ", "--row-names"]),
    "bare row names": (with_row_names("\t", "r{}"), ["--row-names"]),
    "name of two lines": (CLEAN.replace("note", '"a\nnote"'), []),
    "thousands of columns": (CLEAN.replace("\n", ",x" * 5000 + "\n"), []),
    "long cell": (CLEAN.replace(",c\n", f",{'c' * 3_000_000}\n"), []),
}


@pytest.mark.parametrize(("content", "flags"), SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(run, content, flags):
    want = as_json(run(CLEAN, *COLUMNS, "--json"))
    assert want["roc_auc"] == 2 / 3
    assert as_json(run(content, *COLUMNS, "--json", *flags)) == want


REFUSED = {
    "decimal commas": (
        SAVED["decimal commas"][0],
        [],
        "'0,875' in data row 1, which is not a number: pass --decimal ','",
    ),
    "decimal points": (SEMICOLONS, ["--decimal", ","], "pass --decimal '.'"),
    "no header": (CLEAN.partition("\n")[2], [], "pass --skip or --delimiter"),
    "latin-1": (SAVED["latin-1"][0], [], "--encoding"),
    "empty cell": (CLEAN.replace("0.75", ""), [], "'score' is empty, NA or NaN in data row 2"),
    "only a note": (CLEAN + ",,total\n", [], "'truth' is empty, NA or NaN in data row 8"),
    "NaN": (CLEAN.replace("0.75", "NaN"), [], "NaN in data row 2"),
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
    "utf-16": (SAVED["utf-16"][0], [], "--encoding"),
    "wrong encoding": (b"truth,score\n1,\x81\n", ["--encoding", "cp1252"], "--encoding"),
    "backslashes": (
        BACKSLASHES,
        [],
        "line 3 has too many fields: 4, where the header has 3. If a b",
    ),
    "stray quotes": (STRAY, [], "line 4 looks like a row"),
    "stray quotes and tabs": (STRAY.replace(",", "\t"), [], "--quote none"),
    "open quote": (CLEAN.replace(",b\n", ',"b\n'), [], "the row at line 3 is never closed"),
    "open quote at the end": (CLEAN.replace(",g\n", ',"g\n'), [], "at line 8 is never closed"),
    "commas in all numbers": ("truth,score\n1,0,75\n0,0,25\n", [], "line 2 has too many"),
    "extra last field": ("truth\tscore\n1\t0\t\n0\t1\t\n", [], "line 2 has too many"),
    "short header": ("truth\tscore\n1\t0.5\t0\n0\t0.2\t1\n", [], "pass --row-names"),
    "thousands": (CLEAN.replace("0.75", '"1,200"'), [], "If ',' separates thousands"),
    "header among the rows": ("1,0.5,a\n" + CLEAN, [], "If line 2 is the header"),
    "huge cell": (CLEAN.replace("0.75", "x" * 100_000), [], "xxx...' in data row 2"),
    "huge header": ("x" * 100_000 + ",y\n1,2\n", [], "xxx...', 'y'"),
    "wide header": (",".join(map("c{}".format, range(3000))) + "\n", [], "and 2,980 more"),
    "control characters": (CLEAN.replace("0.75", "\x1b[2J"), [], r"'\x1b[2J' in data row 2"),
    "NA among numbers": (CLEAN + "NA,0.5,h\n", [], "pass --na 'NA' --drop-missing"),
    "skip past the end": (CLEAN, ["--skip", "20"], "no header below the 20 lines"),
    "padded title": ("Results,,\n" + CLEAN, [], "If line 2 is the header, pass --skip 1"),
    "repeated header": (CLEAN * 2, [], "in data row 8, which repeats the header"),
    "no rows": ("truth,score\n", [], "no rows"),
    "nothing": ("", [], "the file is empty"),
    "no file": (None, [], "no file matches"),
    "no threshold": (CLEAN, ["--metrics", "f1"], "needs --threshold or --pred"),
    "no folder": (CLEAN, ["--plot", "absent/out.png"], "absent/out.png"),
}


@pytest.mark.parametrize(("content", "flags", "message"), REFUSED.values(), ids=REFUSED)
def test_one_line_names_the_cause(run, content, flags, message):
    said = refusal(run(content, *COLUMNS, *flags))
    assert message in said
    assert len(said) < 500
    assert said[:-1].isprintable()


def test_a_whole_column_that_turns_fractional_late(run):
    assert as_json(run(LONG + "1,1.4,c\n", *COLUMNS, "--json"))["roc_auc"] == 1


def test_quotes_that_first_appear_late(run):
    assert as_json(run(LONG + '"1",3,"x, y"\n', *COLUMNS, "--json"))["roc_auc"] == 1


def test_rows_of_several_lines_across_blocks(run, small_blocks):
    rng = np.random.default_rng(0)
    notes = ["".join(rng.choice(list('ab ,"\n\n'), 40)) for _ in range(4000)]
    notes[100] = "long\n" * 40_000
    frame = pd.DataFrame({"note": notes, "truth": np.arange(4000) % 2, "score": rng.random(4000)})
    want = ss.evaluate(frame.truth, frame.score)
    for columns in frame, frame.iloc[:, ::-1]:
        got = as_json(run(columns.to_csv(index=False), *COLUMNS, "--json", *small_blocks))
        assert got == pytest.approx(want, rel=1e-12)


LATE = {
    "1,2\n": "line 30002 has too few",
    "1,high,c\n": "data row 30001",
    '1,2,"a\n0,1,b\n': "line 30002 is never closed",
    '1,2,"\n0,1.5,b\n0,1,"\n': "line 30003 looks like a row",
    "1,2,\udce9\n": "line 30002 is not UTF-8",
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("line", LATE, ids=LATE.values())
def test_places_are_counted_across_blocks(run, small_blocks, line, end):
    content = (LONG + line + "0,1,a\n" * 20_000).replace("\n", end).encode(errors="surrogateescape")
    assert LATE[line] in refusal(run(content, *COLUMNS, *small_blocks))


def test_a_line_beyond_the_limit_is_not_dropped(run, small_blocks, monkeypatch):
    monkeypatch.setattr(delimited, "_LONGEST_ROW", 100_000)
    content = LONG + f"1,0,{'x' * 300_000}\n1,2,b\n"
    assert "line 30002 is longer than" in refusal(run(content, *COLUMNS, *small_blocks))


def test_incomplete_rows_are_dropped_and_counted(run):
    content = CLEAN + ",0.9,h\n1,,i\n0,NA,j\n0,NaN,k\n,,total\n?,1,l\n0,-999,m\n,,\n0,1,\n"
    flags = [*COLUMNS, "--by", "note", "--metrics", "brier", "--json"]
    outcome = run(content, *flags, "--drop-missing", "--na", "?", "--na=-999")
    assert as_json(outcome) == as_json(run(CLEAN, *flags))
    assert "left out 8 incomplete rows, and scored 7" in outcome[2]
    assert "no rows are left" in refusal(run("truth,score\n1,\n", *COLUMNS, "--drop-missing"))


def test_a_missing_label_is_known_in_any_spelling(run):
    flags = ["--truth", "y", "--pred", "p", "--metrics", "accuracy", "--json", "--drop-missing"]
    assert as_json(run("y,p\n1,1\n2,0\n-9.0,-9.0\n", *flags, "--na=-9")) == {"accuracy": 0.5}


def test_weights_with_points_among_semicolons_need_the_decimal_mark(run):
    flags = ["--truth", "y", "--pred", "p", "--weight", "w", "--metrics", "accuracy", "--json"]
    assert "If '.' separates thousands" in refusal(run("y;p;w\n1;1;1.500\n0;1;6\n", *flags))
    assert as_json(run(None, *flags, "--decimal", ".")) == {"accuracy": 0.2}
    for weights in (1.5, 6), (1, 4):
        assert as_json(run("y;p;w\n1;1;{}\n0;1;{}\n".format(*weights), *flags)) == {"accuracy": 0.2}
