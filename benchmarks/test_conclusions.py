"""Conclusions about groups against the report alone, and the page against its parts."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import scoresweep as ss
from benchmarks.contenders import numpy_auc
from benchmarks.test_features import ROWS, data
from tests.shapes import scored

PAGE_ROWS = 10**6
PAGE_METRICS = ["roc_auc", "average_precision", "pr_auc", "log_loss", "brier"]  # its default


def saved(ax):
    ax.figure.savefig(io.BytesIO(), format="svg")


@pytest.mark.parametrize("contender", ["the report", "mean_interval", "gaps", "plot"])
def test_a_million_groups(measure, contender):
    y, score, *_ = data()
    keys = np.random.default_rng(2).integers(0, ROWS // 10, ROWS)
    conclude = {
        "the report": lambda by: None,
        "mean_interval": lambda by: by.mean_interval("brier"),
        "gaps": lambda by: by.gaps(),
        "plot": lambda by: saved(by.plot("brier", Figure().subplots())),
    }[contender]

    def call():
        conclude(by := ss.evaluate_groups(y, score, groups=keys, metrics=["roc_auc", "brier"]))
        return by.mean("brier", "rows")

    want = np.mean((y - score.astype(np.float64)) ** 2)
    measure("a report on 1M groups, and then", ROWS, contender, call, want)


@pytest.mark.parametrize("contender", ["two reports", "compare"])
def test_a_paired_test_of_a_million_groups(measure, contender):
    y, score, other, *_ = data()
    keys = np.random.default_rng(2).integers(0, ROWS // 10, ROWS)

    def two_reports():
        a, b = (ss.evaluate_groups(y, s, groups=keys, metrics="ndcg@5") for s in (score, other))
        return a.mean("ndcg@5") - b.mean("ndcg@5")

    def compare():
        return ss.compare(y, score, other, groups=keys, metric="ndcg@5").difference

    call = compare if contender == "compare" else two_reports
    measure("two models on 1M queries", ROWS, contender, call, two_reports())


@pytest.mark.parametrize("contender", ["evaluate and the plots", "write_report"])
def test_the_page(measure, contender, tmp_path):
    y, score = scored(PAGE_ROWS)
    noise = np.random.default_rng(1).random(PAGE_ROWS)
    models, path = {"old": 0.8 * score + 0.2 * noise, "new": score}, tmp_path / "report.html"
    auc = f"{numpy_auc(y, score):.4f}"

    def parts():
        reports = [ss.evaluate(y, s, metrics=PAGE_METRICS, level=0.95) for s in models.values()]
        sweeps = [ss.Sweep(y, scores) for scores in models.values()]
        for draw in ss.Sweep.plot_roc, ss.Sweep.plot_pr, ss.Sweep.plot_calibration:
            ax = Figure().subplots()
            for sweep in sweeps:
                draw(sweep, ax)
            saved(ax)
        return auc in str(reports[1])

    def page():
        ss.write_report(path, y, models)
        return auc in path.read_text("utf-8")

    call = page if contender == "write_report" else parts
    measure("a page on two models", PAGE_ROWS, contender, call, True)
