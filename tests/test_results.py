"""What all results share. test_stored.py opens a pickle of `samples()` for each format."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import scoresweep as ss
from scoresweep._results import result as base

MARKUP = "<b>\x1b[2J&"
Y, SCORE = ["ham", MARKUP, "ham", MARKUP, MARKUP, "ham"], [0.1, 0.8, 0.6, 0.4, 0.8, 0.3]
SPAM, SIZES = {"pos_label": MARKUP}, ["small", "unused", "large"]


def samples():
    sweep = ss.Sweep(Y, SCORE, sample_weight=[1, 2, 1, 0.5, 1, 1], **SPAM)
    return {
        "table": ss.Confusion(Y, Y[1:] + Y[:1], labels=["ham", MARKUP], **SPAM),
        "sweep": sweep,
        "point": sweep.best("f1"),
        "report": ss.evaluate(Y, SCORE, threshold=0.5, **SPAM),
        "groups": ss.evaluate_groups(Y, SCORE, groups=[MARKUP] * 4 + ["b", "c"], **SPAM),
        "interval": ss.confidence_interval(Y, SCORE, method="delong", **SPAM),
        "comparison": ss.compare(Y, SCORE, SCORE[::-1], method="delong", **SPAM),
        "labels": ss.evaluate_labels(
            np.eye(2),
            [[0.6, 0.1], [0.7, 0.2]],
            task="multilabel",
            threshold=[0.5, 0.2],
            labels=[MARKUP, "b"],
        ),
        "segments": ss.evaluate_groups(
            Y, SCORE, groups={"a": [1, 1, 1, 2, 2, 2], MARKUP: Y}, **SPAM
        ),
        "listing": ss.list_metrics(),
        "groups with intervals": ss.evaluate_groups(
            Y,
            SCORE,
            groups=[MARKUP] * 4 + ["b"] * 2,
            metrics="accuracy",
            threshold=0.5,
            level=0.9,
            **SPAM,
        ),
        "models": ss.compare_models(
            Y,
            {MARKUP: Y[::-1], "right": Y, "ham": ["ham"] * 6},
            metrics="accuracy",
            alternative="greater",
            **SPAM,
        ),
        "label curves": ss.LabelCurves([0, 1, 2, 1], np.eye(3)[[0, 1, 2, 2]]),
        "gaps": ss.evaluate_groups(
            Y,
            SCORE,
            groups={
                "day": pd.to_datetime(["2026-01-05"] * 6).tz_localize("Europe/Berlin"),
                "size": pd.Categorical.from_codes([0] * 4 + [2] * 2, SIZES, ordered=True),
            },
            metrics="roc_auc",
            **SPAM,
        ).gaps(),
        "means": ss.compare_models(
            Y,
            {"ham": ["ham"] * 6, "right": Y},
            groups=[0, 1, 0, 1, 2, 2],
            metrics="accuracy",
            **SPAM,
        ),
    }


def facts(results):
    table, sweep, point, report, groups, interval, comparison, *_ = results.values()
    return [
        (table.labels, table.matrix, table.recall(), (table + table).tp),
        (*sweep.roc_curve(), (sweep + sweep).roc_auc(), sweep.at(0.5).matrix),
        (point.threshold, point.value, point.confusion.precision()),
        (report.threshold, report.to_dict()),
        (groups.groups, groups.to_dict(), groups.mean("brier", "positives")),
        (interval.value, interval.low, interval.high, interval.stderr, interval.method),
        (comparison.difference, comparison.statistic, comparison.p_value, comparison.level),
        [str(result) for result in results.values()],
    ]


def test_every_kind_of_result_has_a_sample():
    assert {type(result) for result in samples().values()} == set(base.Result.__subclasses__())


def test_pickles_and_copies():
    for clone in pickle.loads(pickle.dumps(samples())), copy.deepcopy(samples()):
        np.testing.assert_equal(facts(clone), facts(samples()))


def test_a_later_format_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(base, "FORMAT_VERSION", base.FORMAT_VERSION + 1)
        later = pickle.dumps(samples())
    with pytest.raises(ValueError, match="upgrade scoresweep"):
        pickle.loads(later)


def test_a_pickle_names_no_private_module():
    assert b"scoresweep._" not in pickle.dumps(samples())


def test_results_are_immutable():
    results = pickle.loads(pickle.dumps(samples()))
    for result in results.values():
        with pytest.raises(AttributeError, match="immutable"):
            result.value = 1
    table, groups = results["table"], results["groups"]
    for array in table.labels, table.matrix, table.tp, groups.groups, groups["roc_auc"]:
        assert not array.flags.writeable


@pytest.mark.parametrize(
    "name", ["table", "sweep", "point", "groups", "labels", "segments", "models"]
)
def test_labels_stay_text(name):
    result = samples()[name]
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()
    assert r"<b>\x1b[2J&" in str(result)


def test_markdown_keeps_labels_as_text():
    keys = ["a|b", "*x* _y_ [z](http://z) <i>", "`$1$`\n", "snake_case"]
    by = ss.evaluate_groups([1] * 4, y_pred=[1] * 4, groups=keys, metrics="accuracy")
    assert by.to_markdown().splitlines() == [
        "| group | rows | positives | accuracy |",
        "| --- | --: | --: | --: |",
        r"| \*x\* \_y\_ \[z\](http\://z) \<i\> | 1 | 1 | 1.0000 |",
        r"| \`\$1\$\`\\n | 1 | 1 | 1.0000 |",
        r"| a\|b | 1 | 1 | 1.0000 |",
        "| snake_case | 1 | 1 | 1.0000 |",
        "| (mean of groups) |  |  | 1.0000 |",
    ]


def test_exports_agree():
    pytest.importorskip("polars")
    report, listing = samples()["report"], ss.list_metrics()
    assert dict(report.to_polars().rows()) == report.to_pandas().to_dict() == report.to_dict()
    assert report.to_markdown().splitlines()[:3] == [
        "| metric | value |",
        "| --- | --: |",
        "| roc_auc | 0.8889 |",
    ]
    assert (
        listing.to_polars().to_dict(as_series=False)
        == listing.to_pandas().to_dict("list")
        == listing.to_dict()
    )
