"""What a cell means as a class or as a key."""

import json

import pandas as pd
import pytest

from tests.cli.samples import as_json, refusal

ACCURACY = ["--truth", "y", "--pred", "p", "--metrics", "accuracy", "--json"]


def table(rows, header="y,p"):
    return "\n".join([header, *rows.split("/")]) + "\n"


RIGHT = {
    "01,1/1,001/001,01/2,2": 0.25,
    "1,1.0/2,+2/0,-0.0/1,1e0/1,TRUE/3,false": 5 / 6,
    "true,true/false,half-true/half-true,half-true/true,false": 0.5,
    "1,1/2,2/3,unsure/3,3": 0.75,
    "250.1,250.1/250.2,250.1/250.1,V45.1/V45.1,V45.1": 0.5,
    "1.5,unsure/1.5,1.5": 0.5,
    "caf\u00e9,cafe\u0301/ tea ,tea\u00a0": 1,
    "y,p2/p,p": 0.5,
}


@pytest.mark.parametrize("rows", RIGHT)
def test_numbers_only_if_every_cell_is_plainly_one(run, rows):
    assert as_json(run(table(rows), *ACCURACY)) == {"accuracy": RIGHT[rows]}


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_typed_text_is_text(run, name):
    frame = pd.DataFrame({"y": ["1", "1.0", "true", "NA"], "p": ["1.0", "1", "true", "NA"]})
    content = frame.to_parquet() if "parquet" in name else frame.to_json(orient="records")
    assert as_json(run(content, *ACCURACY, name=name)) == {"accuracy": 0.5}
    assert len(as_json(run(None, *ACCURACY, "--by", "y", name=name))) == 4


@pytest.mark.parametrize("words", [["0", "1"], ["False", "True"]])
def test_typed_text_keeps_the_default_positive_class(run, words):
    content = "\n".join(json.dumps({"y": word, "p": place}) for place, word in enumerate(words))
    assert as_json(run(content, "--truth", "y", "--score", "p", "--json"))["roc_auc"] == 1


@pytest.mark.parametrize("streamed", [False, True])
def test_a_late_word_changes_the_earlier_cells(run, small_blocks, streamed):
    rows = "1,1.0,1/1.0,1,1/1,1.0,1.0/1.0,1,1.0/" * 2000
    flags = [*ACCURACY, "--by", "g", *small_blocks * streamed]
    assert as_json(run(table(rows, "y,p,g"), *flags)) == {"1": {"accuracy": 1}}
    got = as_json(run(table(rows + "x,x,01", "y,p,g"), *flags))
    assert got == {"01": {"accuracy": 1}, "1": {"accuracy": 0}, "1.0": {"accuracy": 0}}


GROUPS = {
    "10 9 9.0 -1": ["-1", "9", "10"],
    "0.5 0.50 1.0 1": ["0.5", "1"],
    "True 1 False true": ["False", "True"],
    "\u00e9 e\u0301 NA": ["NA", "\u00e9"],
    f"{2**70} {2**70 + 1}": [str(2**70), str(2**70 + 1)],
}


@pytest.mark.parametrize("keys", GROUPS)
def test_groups_across_parts(run, keys, tmp_path):
    for part, key in enumerate(keys.split()):
        (tmp_path / f"{part}.csv").write_text(f"y,p,g\n1,1,{key}\n", "utf-8")
    assert list(as_json(run(None, *ACCURACY, "--by", "g", name="."))) == GROUPS[keys]


def test_predicted_fractions_are_no_classes(run):
    assert "'0.5', which is not a class" in refusal(run(table("1,0.5/0,0.25"), *ACCURACY))


def test_a_bare_na_needs_a_flag(run):
    content = table('"ill","ill"/NA,NA/"well","ill"/NA,NA')
    assert "'NA' in data row 2, which may be a class or a" in refusal(run(content, *ACCURACY))
    for flags in ["--na", ""], ["--labels", "ill", "well", "NA"]:
        assert as_json(run(content, *ACCURACY, *flags)) == {"accuracy": 0.75}
    assert "data row 2" in refusal(run(content, *ACCURACY, "--na", "NA"))
    assert as_json(run(content, *ACCURACY, "--na", "NA", "--drop-missing")) == {"accuracy": 0.5}


@pytest.mark.parametrize("rows", ["a,b/b,b", "0,1/1,1"])
def test_a_repeated_header_is_no_row(run, rows):
    assert "data row 3 repeats the header" in refusal(run(table(rows, "Y,P") * 2, *ACCURACY))


def test_classes_that_are_named_like_the_header(run):
    assert as_json(run(table("y,p/p,p"), *ACCURACY, "--labels", "y", "p")) == {"accuracy": 0.5}


def test_several_labels_are_ignored(run):
    flags = ["--ignore-label", "255", "--ignore-label", "-1", "--ignore-label", "?"]
    assert as_json(run(table("1,1.0/0,0/255.0,1/-1,0/?,1"), *ACCURACY, *flags)) == {"accuracy": 1}


@pytest.mark.parametrize(
    "flags",
    [
        "--truth y --proba p_b p_a --labels a b",
        "--truth a b --score p_b p_a",
        "--truth is_a is_b --pred p_b p_a",
    ],
)
def test_columns_are_not_paired_against_their_names(run, flags):
    assert "has the columns ['p_b', 'p_a']" in refusal(run("", *flags.split()))
