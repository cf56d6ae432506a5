"""`write_report`."""

import errno
import io
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._display import number, with_limits
from scoresweep.exceptions import UndefinedMetricWarning
from tests.pages import MARKUP, PLAIN, Page
from tests.shapes import scored, softmax

Y, SCORE = scored(300)
OTHER, SITE = np.roll(SCORE, 1), np.arange(300) % 5 // 2
CURVES = ["ROC", "Precision and recall", "Calibration"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sections(*arguments, **options):
    """Of the page in Markdown, by heading."""
    ss.write_report("a.md", *arguments, **options)
    parts = Path("a.md").read_text("utf-8").replace("\\", "").split("\n## ")[1:]
    return dict(part.split("\n", 1) for part in parts)


def test_the_numbers_are_those_of_the_api():
    options = {"metrics": "roc_auc", "level": 0.9, "sample_weight": np.arange(300) % 4}
    options["clusters"] = np.arange(300) // 3
    found = sections(Y, {"a": SCORE, "b": OTHER}, groups=SITE, **options)
    test = ss.compare_models(Y, {"a": SCORE, "b": OTHER}, **options).comparisons["b"]["roc_auc"]
    assert with_limits(test.difference, test.low, test.high) in found["The models side by side"]
    by = ss.evaluate_groups(Y, OTHER, groups=SITE, **options)
    assert by.to_markdown().replace("\\", "") in found["Groups"]
    gap = with_limits(*(by.gaps()[name][2] for name in ("difference", "low", "high")))
    assert f"| 2 | {gap} |" in found["Gaps between the groups"]
    table = ss.Sweep(Y, OTHER, sample_weight=options["sample_weight"]).table(quantiles=10)
    assert table.to_markdown() in found["Thresholds"]


def test_nothing_is_bootstrapped_unless_it_is_named():
    assert "bootstrap" not in sections(Y, SCORE, threshold=0.5)["Metrics"]
    assert "bootstrap" in sections(Y, SCORE, metrics="ks", n_resamples=50)["Metrics"]
    assert "| ks |" in sections(Y, SCORE, level=None)["Metrics"]


def test_without_a_level():
    found = sections(Y, y_pred={"a": SCORE > 0.5, "b": Y}, level=None, groups=SITE)
    assert f"| accuracy | {number(np.mean((SCORE > 0.5) == Y))} | 1.0000 |" in str(found)
    assert not any("[" in text for text in found.values())


def test_thresholds_of_logits_select_the_rows_that_they_count():
    logits = np.log(SCORE / (1 - SCORE))
    found = sections(Y, logits, from_logits=True, metrics="brier")["Thresholds"]
    count = ss.Metric.from_counts(lambda tp, fp, fn, tn: tp + fp, name="count")
    for line in found.splitlines()[-10:]:
        cut, tp, fp = map(float, line.split("|")[1:4])
        options = {"from_logits": True, "threshold": cut, "metrics": count}
        assert ss.evaluate(Y, logits, **options)["count"] == tp + fp


def test_queries_and_many_groups_are_compared_by_their_means():
    grade, query, models = Y * (SITE + 1), np.arange(300) // 10, {"a": SCORE, "b": OTHER}
    found = sections(grade, models, groups=query, metrics="ndcg@3")
    test = ss.compare(grade, OTHER, SCORE, groups=query, metric="ndcg@3")
    assert with_limits(test.difference, test.low, test.high) in found["Means over the groups"]
    assert not {"The models side by side", "Thresholds"} & set(found)
    found = sections(Y, SCORE, groups=np.arange(300), metrics="brier")
    assert list(found) == ["Metrics", "Means over the groups", "Groups", "Thresholds"]
    assert "Groups not shown: 100" in found["Groups"]


def test_an_average_of_top_rows_has_a_value_of_all_the_rows_too():
    (y, scores), name = softmax(300, 3), "ndcg_samples@2"
    found = sections(y, scores, groups=SITE, metrics=name)
    assert number(ss.evaluate(y, scores, metrics=name)[name]) in found["Metrics"]


def test_users_text_stays_text():
    y, site = np.array(["a", MARKUP])[Y], np.array([MARKUP, "b", "c"])[SITE]
    options = {"pos_label": MARKUP, "threshold": 0.5, "metrics": "f1", "groups": {MARKUP: site}}
    ss.write_report("a.html", y, {MARKUP: SCORE, "\x1b": OTHER}, **options)
    page = Page("a.html")
    assert page.tags == set(PLAIN.split())
    assert {MARKUP, r"\x1b"} <= set(page.texts)
    assert list(page.plots)[:3] == CURVES
    assert list(page.plots)[-2:] == [f"f1 of {MARKUP}", r"f1 of \x1b"]
    assert not any("<script" in plot for plot in page.plots.values())


def test_masks_with_ignored_rows():
    y, scores = softmax(240, 3)
    y[::7] = 255
    masks, logits = y.reshape(10, 4, 6), np.moveaxis(np.log(scores).reshape(10, 4, 6, 3), -1, 1)
    options = {"ignore_label": 255, "class_axis": 1, "from_logits": True}
    ss.write_report("a.html", masks, logits, **options)
    page = Page("a.html")
    assert list(page.plots) == [*CURVES, "Confusion"]
    assert "Each label against the rest" in page.texts
    area = ss.evaluate(masks, logits, metrics="roc_auc_macro", **options)["roc_auc_macro"]
    assert f"macro average (AUC = {number(area)})" in page.plots["ROC"]
    for count in ss.confusion_matrix(y[y < 3], scores[y < 3].argmax(axis=1)).flat:
        assert f"<!-- {count} -->" in page.plots["Confusion"]


def test_scores_that_only_give_predictions_get_no_curves():
    y, scores = softmax(200, 3)
    ss.write_report("a.html", y, np.log(scores), metrics="accuracy")
    assert list(Page("a.html").plots) == ["Confusion"]


def test_two_multilabel_models():
    y, scores = softmax(200, 3)
    models = {"a": scores, "b": scores[::-1]}
    ss.write_report("a.html", np.eye(3)[y], models, task="multilabel", metrics="roc_auc_macro")
    assert list(Page("a.html").plots) == [f"{title} of {m}" for m in "ab" for title in CURVES]


def test_warnings_reach_both_the_caller_and_the_page():
    with pytest.warns(UndefinedMetricWarning, match="lack a class") as caught:
        ss.write_report("a.html", [1, 1], [0.2, 0.3], metrics="roc_auc")
    assert str(caught[0].message) in Page("a.html").texts


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    def fill_the_disk(path, text, encoding):
        path.write_bytes(text[:20].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.md").write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left.*a\.md"):
        ss.write_report("a.md", Y, SCORE, metrics="brier")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.md", "old")]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
def test_a_private_file_stays_private():
    Path("a.md").touch(0o600)
    ss.write_report("a.md", Y, SCORE, metrics="brier")
    assert Path("a.md").stat().st_mode & 0o777 == 0o600


def test_progress_shows_in_a_notebook_and_not_in_a_log(monkeypatch):
    stream = type("OutStream", (io.StringIO,), {})
    monkeypatch.setitem(sys.modules, "ipykernel.iostream", types.SimpleNamespace(OutStream=stream))
    for kind in stream, io.StringIO:
        monkeypatch.setattr(sys, "stderr", kind())
        ss.write_report("a.md", Y, SCORE, metrics="brier")
        assert ("Writing the report: metrics" in sys.stderr.getvalue()) == (kind is stream)


@pytest.mark.parametrize(
    ("path", "outputs", "message"),
    [
        ("a.pdf", {"y_score": SCORE}, "must end in .html or .md"),
        (Y, {"y_score": SCORE}, "path must be a file's name"),
        ("nowhere/a.md", {"y_score": SCORE}, "folder does not exist"),
        ("a.md", {}, "nothing to score"),
        ("a.md", {"y_score": {}}, "dict of models is empty"),
        ("a.md", {"y_score": {"a": SCORE}, "y_pred": Y}, "leave the other out"),
        ("a.md", {"y_score": {"a": SCORE, "b": SCORE[1:]}}, r"y_score\['b'\]"),
        ("a.md", {"y_score": {"a": SCORE, "b": SCORE * np.nan}}, r"y_score\['b'\] has a missing"),
    ],
)
def test_refusals(path, outputs, message):
    with pytest.raises((ValueError, OSError), match=message):
        ss.write_report(path, Y, **outputs)
    assert not list(Path().iterdir())
