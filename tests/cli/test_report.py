"""--level and --report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scoresweep as ss
from scoresweep._cli.figures import outline
from tests.cli.samples import COLUMNS, as_json
from tests.pages import MARKUP, PLAIN, Page
from tests.shapes import scored

NAMES = ["roc_auc", "average_precision"]
FLAGS = ["--pos-label", "spam", "--metrics", *NAMES]
OPTIONS = {"pos_label": "spam", "metrics": NAMES, "level": 0.9}


def test_intervals(run, frame):
    got = as_json(run(frame.to_csv(), *COLUMNS, *FLAGS, "--level", "0.9", "--json"))
    want = ss.evaluate(frame.truth, frame.score, **OPTIONS).intervals["roc_auc"]
    assert list(got) == ["level", "results"]
    assert got["results"]["roc_auc"] == {"value": want.value, "low": want.low, "high": want.high}
    assert f"{want.low:.4f}" in run(None, *COLUMNS, *FLAGS, "--level", "0.9")[1]


def test_intervals_by_group_and_differences_from_the_first_model(run, frame):
    flags = [*COLUMNS, "b", *FLAGS, "--level", "0.9", "--by", "w"]
    got = as_json(run(frame.to_csv(), *flags, "--json"))
    by = ss.evaluate_groups(frame.truth, frame.b, groups=frame.w, **OPTIONS)
    assert got["results"]["b"]["2"]["roc_auc"]["high"] == by.high["roc_auc"][2]
    want = ss.compare(frame.truth, frame.b, frame.score, pos_label="spam", level=0.9)
    assert list(got["differences"]) == ["b"]
    for field in "difference", "low", "high", "p_value":
        assert got["differences"]["b"]["roc_auc"][field] == pytest.approx(getattr(want, field))
    assert run(None, *flags)[1].count("\n\n") == 2


def test_a_page_on_two_models(run, frame):
    frame = frame.rename(columns={"b": MARKUP}).assign(g=frame.w.replace(0, MARKUP))
    frame[["score", MARKUP]] = frame[["score", MARKUP]].rank(pct=True)
    flags = [*COLUMNS, MARKUP, *FLAGS, "--by", "g", "--threshold", "0.5", "--require", "roc_auc>=1"]
    assert run(frame.to_csv(), *flags, "--report", "a.html")[0] == 3
    page = Page("a.html")
    assert page.tags == set(PLAIN.split())
    assert {"in.csv", "5,000", MARKUP, "Groups", "Thresholds", "roc_auc>=1"} <= set(page.texts)
    assert "A requirement is not met" in page.texts
    interval = ss.confidence_interval(frame.truth, frame.score, pos_label="spam")
    assert any(f"{interval.low:.4f}" in text for text in page.texts)
    assert list(page.plots)[:4] == [*CURVES, "Confusion of score at 0.5"]

    run(None, *flags, "--report", "a.md")
    text = Path("a.md").read_text("utf-8")
    assert "| Rows scored | 5,000 |" in text
    assert r"\<script" in text
    assert not re.search(r"(?<!\\)<", text)


CURVES = ["ROC", "Precision and recall", "Calibration"]
PLOTS = {
    "--truth y --pred y --metrics accuracy": ["Confusion"],
    "--truth a --score 1 --metrics roc_auc": CURVES[:2],
    "--truth y --proba 0 1 2 --from-logits --metrics roc_auc --per-label": [*CURVES, "Confusion"],
    "--truth a b --score 1 2 --from-logits --metrics roc_auc_macro": CURVES,
}


@pytest.mark.parametrize("flags", PLOTS)
def test_the_plots_that_apply(run, flags):
    y = np.arange(90) % 3
    logits = np.eye(3)[y] + np.random.default_rng(0).normal(size=(90, 3))
    frame = pd.DataFrame(logits).assign(y=y, a=y == 1, b=y == 2)
    assert run(frame.to_csv(), *flags.split(), "--report", "a.html")[0] == 0
    assert list(Page("a.html").plots) == PLOTS[flags]


def test_a_page_of_the_top_rows(run, frame):
    flags = [*COLUMNS, "--pos-label", "spam", "--metrics", "mrr", "--by", "g", "--report", "a.md"]
    assert run(frame.to_csv(), *flags)[0] == 0
    assert "## Means over the groups" in Path("a.md").read_text("utf-8")


def test_the_page_is_that_of_write_report(run, frame):
    assert run(frame.to_csv(), *COLUMNS, "b", *FLAGS, "--by", "w", "--report", "a.md")[0] == 0
    models, options = {"score": frame.score, "b": frame.b}, OPTIONS | {"level": 0.95}
    ss.write_report("b.md", frame.truth, models, groups=frame.w, **options)
    sections = Path("b.md").read_text("utf-8").removeprefix("# Model evaluation")
    assert Path("a.md").read_text("utf-8").endswith(sections)


def test_the_outline_of_a_streamed_sweep_keeps_to_its_points():
    y, score = scored(20_000)
    with ss.Accumulator("100kB") as accumulator:
        accumulator.update(y, score)
        drawn = outline(accumulator._ranges()).roc_curve()
    fpr, tpr, _ = ss.roc_curve(y, score, drop_intermediate=False)
    assert len(drawn.fpr) > 1000
    points = set(zip(drawn.fpr, drawn.tpr, strict=True))
    assert points <= set(zip(fpr, tpr, strict=True))
    assert {(0, 0), (1, 1)} <= points
