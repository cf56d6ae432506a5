"""--mean, and requirements on differences and on the ends of intervals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import scoresweep as ss
from scoresweep._cli import scoring
from tests.cli.samples import COLUMNS, as_json, refusal

TWO = [*COLUMNS, "b", "--pos-label", "spam", "--json"]


def holds_up_to(run, flags, name, value):
    """The gate sees just this value."""
    limits = ["--require", f"{name}>={value - 1e-9}", "--require", f"{name}<={value + 1e-9}"]
    assert run(None, *flags, *limits)[0] == 0
    code, _, err = run(None, *flags, "--require", f"{name}>={value + 1e-6}")
    assert code == 3
    assert f"{name}>=" in err


@pytest.mark.parametrize("streamed", [False, True])
def test_means_over_groups(run, frame, small_blocks, monkeypatch, streamed):
    frame = frame[:600]
    if streamed:
        monkeypatch.delattr(scoring, "gathered")
    flags = [*TWO, "--by", "g", "--mean", "--metrics", "ndcg@10", *small_blocks * streamed]
    options = {"groups": frame.g, "pos_label": "spam"}
    by = ss.evaluate_groups(frame.truth, frame.b, metrics="ndcg@10", **options)
    assert as_json(run(frame.to_csv(), *flags))["b"] == {"ndcg@10": approx(by["ndcg@10"].mean())}
    test = ss.compare(frame.truth, frame.b, frame.score, metric="ndcg@10", level=0.9, **options)
    holds_up_to(run, flags, "diff:ndcg@10", test.difference)
    got, interval = as_json(run(None, *flags, "--level", "0.9")), by.mean_interval("ndcg@10", 0.9)
    want = {"value": interval.value, "low": interval.low, "high": interval.high}
    assert got["results"]["b"]["ndcg@10"] == approx(want)
    assert got["differences"]["b"]["ndcg@10"]["p_value"] == approx(test.p_value)
    holds_up_to(run, [*flags, "--level", "0.9"], "low:diff:ndcg@10", test.low)


def test_a_mean_passes_where_a_group_fails(run):
    content = "truth,score,q\n1,2,a\n0,1,a\n1,1,b\n0,2,b\n0,1,c\n"
    flags = [*COLUMNS, "--by", "q", "--metrics", "mrr", "--require", "mrr>=0.7"]
    assert run(content, *flags)[0] == 3
    code, out, err = run(content, *flags, "--mean", "--report", "a.md")
    assert (code, out.splitlines()[1].split()) == (0, ["mrr", "0.7500"])
    assert "mrr is undefined in 1 of 3 groups" in err
    assert "Every requirement is met" in Path("a.md").read_text("utf-8")


def test_means_over_labels_have_the_intervals_of_macro_averages(run):
    y = np.arange(90) % 3
    logits = np.eye(4)[y] + np.random.default_rng(0).normal(size=(90, 4)) - [0, 0, 0, 99]
    content = pd.DataFrame(logits).assign(y=y).to_csv()
    flags = ["--truth", "y", "--proba", *"0123", "--from-logits", "--per-label", "--json"]
    table = pd.DataFrame(as_json(run(content, *flags)), dtype=float)
    means = as_json(run(None, *flags, "--mean"))
    assert means == approx(table.mean(axis=1).to_dict())
    flags += ["--mean", "--level", "0.9"]
    got = as_json(run(None, *flags))["results"]
    assert {"roc_auc", "precision", "f1"} <= set(got)
    assert {name: got[name]["value"] for name in got} == approx({n: means[n] for n in got})
    want = ss.evaluate(
        y, logits, from_logits=True, metrics="roc_auc_macro", level=0.9, zero_division=np.nan
    )
    assert got["roc_auc"]["low"] == approx(want.intervals["roc_auc_macro"].low)
    assert "no macro average" in refusal(run(None, *flags, "--metrics", "log_loss"))


@pytest.mark.parametrize("by", [[], ["--by", "w"]])
def test_differences_over_all_the_rows(run, frame, by):
    (frame := frame[:600]).to_csv("in.csv")
    flags = [*TWO, "--metrics", "roc_auc", *by]
    test = ss.compare(frame.truth, frame.b, frame.score, pos_label="spam", level=0.9)
    holds_up_to(run, flags, "diff:roc_auc", test.difference)
    for name, value in {"": test.difference, "low:": test.low, "high:": test.high}.items():
        holds_up_to(run, [*flags, "--level", "0.9"], f"{name}diff:roc_auc", value)


def test_the_ends_of_an_interval(run, frame):
    frame.to_csv("in.csv")
    flags = [*COLUMNS, "--pos-label", "spam", "--metrics", "roc_auc", "--level", "0.9"]
    options = {"pos_label": "spam", "metrics": "roc_auc", "level": 0.9}
    interval = ss.evaluate(frame.truth, frame.score, **options).intervals["roc_auc"]
    holds_up_to(run, flags, "high:roc_auc", interval.high)
    lows = ss.evaluate_groups(frame.truth, frame.score, groups=frame.w, **options).low["roc_auc"]
    said = run(None, *flags, "--by", "w", "--require", f"low:roc_auc>={np.median(lows)}")[2]
    assert f"it fails for 1 of 3 groups, such as {lows.argmin()}" in said


@pytest.mark.parametrize("name", ["roc_au", "diff:roc_au", "dif:roc_auc", "diff:low:roc_auc"])
def test_an_unknown_name_is_a_mistake_in_the_flags(run, name):
    code, out, err = run("", *TWO, "--require", f"{name}>=0")
    assert (code, out, err.count("\n")) == (2, "", 1)
