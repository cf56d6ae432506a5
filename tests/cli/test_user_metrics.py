"""--metrics module:name."""

import sys

import pytest
from pytest import approx

import scoresweep as ss
from tests.cli.samples import CLEAN, COLUMNS, as_json, refusal

MODULE = """
import scoresweep as ss

def earnings(tp, fp, fn, tn):
    return 9 * tp - 4 * fp

profit = ss.Metric.from_counts(earnings, name="profit")
best, cut = profit.best(), profit.best().threshold()
gap = ss.Metric.from_rows(lambda y, p: abs(y - p), name="<b>gap", higher_is_better=False)
twin = ss.Metric.from_counts(earnings, name="f1")
broken = ss.Metric.from_rows(lambda y, p: {}["cost"], name="broken")
"""
SPAM = ["--pos-label", "spam", "--threshold", "0.5"]
NAMES = ["--metrics", "mine:profit,mine:best", "threshold:best_f1", "mine:gap"]


@pytest.fixture(autouse=True)
def module(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    path = list(sys.path)
    yield
    sys.modules.pop("mine", None)
    assert sys.path == path


def in_python(evaluate, frame, **options):
    mine = sys.modules["mine"]
    metrics = [mine.profit, mine.best, "threshold:best_f1", mine.gap]
    options |= {"metrics": metrics, "pos_label": "spam", "threshold": 0.5}
    return evaluate(frame.truth, frame.score, **options)


@pytest.mark.parametrize("streamed", [False, True])
def test_beside_built_in_names(run, frame, small_blocks, streamed):
    flags = [*COLUMNS, *SPAM, *NAMES, "--json", *small_blocks * streamed]
    found = as_json(run(frame.to_csv(), *flags))
    assert list(found) == ["profit", "best_profit", "threshold:best_f1", "<b>gap"]
    assert found == approx(in_python(ss.evaluate, frame).to_dict(), rel=1e-12)


def test_groups_with_intervals(run, frame):
    frame = frame[:300].assign(g=frame.g % 2)
    flags = [*COLUMNS, *SPAM, *NAMES, "--json", "--by", "g", "--level", "0.9"]
    found = as_json(run(frame.to_csv(), *flags))["results"]
    by = in_python(ss.evaluate_groups, frame, groups=frame.g, level=0.9, rng=0)
    for name in by:
        want = {"value": by[name][1], "low": by.low[name][1], "high": by.high[name][1]}
        assert found["1"][name] == approx(want)


@pytest.mark.parametrize("flags", [["b"], ["--by", "g"], ["--per-label"]])
def test_the_page(run, frame, tmp_path, flags):
    names = "--metrics", "mine:profit", "mine:gap", "--require", "mine:gap<=1"
    code, _, err = run(frame[:200].to_csv(), *COLUMNS, *flags, *SPAM, *names, "--report", "r.md")
    assert (code, err) == (0, "")
    page = (tmp_path / "r.md").read_text("utf-8")
    assert "profit" in page
    assert "gap" in page
    assert "<b>" not in page.replace(r"\<", "")


@pytest.mark.parametrize(
    "flags",
    [
        ["--require", "mine:best>=16"],
        ["--metrics", "mine:best", "--require", "best_profit>=16"],
        ["--metrics", "mine:cut", "--require", "mine:best>=16"],
    ],
)
def test_a_requirement(run, flags):
    code, _, err = run(CLEAN, *COLUMNS, *flags)
    assert (code, err) == (3, "scoresweep: best_profit>=16 is not met: it is 15.0000\n")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("absent:profit", "No module named 'absent'"),
        ("mine:loss", "mine.py has no loss"),
        ("mine:earnings", "is of type function: make a Metric"),
        ("mine.py:profit", "must be like my_metrics:profit"),
        ("code/mine:profit", "must be like my_metrics:profit"),
        ("mine:profit.best()", "must be like my_metrics:profit"),
        ("mine:profit", "profit is a metric of predicted labels, so it needs --threshold"),
        ("mine:twin,f1", "two metrics are named 'f1'"),
        ("mine:broken", "the metric broken raised KeyError: 'cost'"),
        ("faulty:profit", "importing faulty raised ZeroDivisionError"),
        ("leaving:profit", "importing leaving raised SystemExit"),
        ("threshold:best_f", "unknown metric 'threshold:best_f'"),
    ],
)
def test_mistakes(run, tmp_path, names, message):
    for name, text in {"faulty": "1 / 0", "threshold": "1 / 0", "leaving": "exit(0)"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert message in refusal(run(CLEAN, *COLUMNS, "--metrics", names))
