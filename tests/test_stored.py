"""What users stored with a release opens whole. Never rewrite a file in tests/stored.

The values here are fixed: they were worked out from the rows in `test_results.samples`.
"""

import math
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import scoresweep as ss
from scoresweep import adapters, exceptions
from scoresweep._results.result import FORMAT_VERSION
from tests.test_results import MARKUP, samples

STORED = Path(__file__).parent / "stored"
FPR, TPR = np.array([0, 0, 1, 1, 2, 3]) / 3, np.array([0, 6, 6, 7, 7, 7]) / 7


def load(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request):
    return load(f"format-{request.param}")


def test_a_table(stored):
    table = stored["table"]
    assert (table.labels.tolist(), table.matrix.tolist()) == (["ham", MARKUP], [[1, 2], [2, 1]])
    assert (table.recall(), (table + table).tp.tolist()) == (1 / 3, [2, 2])


def test_a_sweep_and_its_operating_point(stored):
    sweep, point = stored["sweep"], stored["point"]
    assert_allclose(sweep.roc_curve(), [FPR, TPR, [math.inf, 0.8, 0.6, 0.4, 0.3, 0.1]])
    assert (sweep + sweep).roc_auc() == approx(20 / 21)
    assert sweep.at(0.5).matrix.tolist() == [[3, 0.5], [1, 2]]
    assert (point.threshold, point.value, point.confusion.precision()) == (0.8, 12 / 13, 1)
    assert str(point).startswith("f1 0.9231 at score >= 0.8")


def test_a_report(stored):
    report = stored["report"]
    of_scores = {"roc_auc": 8 / 9, "average_precision": 11 / 12, "pr_auc": 65 / 72, "ks": 2 / 3}
    losses = {"log_loss": -math.log(0.9 * 0.8 * 0.4 * 0.4 * 0.8 * 0.7) / 6, "brier": 0.15}
    rates = ["accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1"]
    want = of_scores | losses | dict.fromkeys(rates, 2 / 3) | {"mcc": 1 / 3}
    assert (list(report), report.to_dict(), report.threshold) == (list(want), approx(want), 0.5)
    assert str(report).startswith("6 rows, ")


def test_a_report_by_group(stored):
    by = stored["groups"]
    assert (by.groups.tolist(), by.threshold) == ([MARKUP, "b", "c"], None)
    assert list(by) == ["roc_auc", "average_precision", "pr_auc", "ks", "log_loss", "brier"]
    assert_allclose(by["roc_auc"], [0.75, math.nan, math.nan])
    assert_allclose(by["brier"], [0.1925, 0.04, 0.09])
    assert by.mean("brier", "positives") == approx((2 * 0.1925 + 0.04) / 3)
    assert by.mean("brier", "rows") == approx(0.15)
    assert (by.sizes.tolist(), by.positives.tolist()) == ([4, 1, 1], [2, 1, 0])
    assert str(by).startswith("3 groups, 6 rows")


def test_an_interval_and_a_comparison(stored):
    interval, test = stored["interval"], stored["comparison"]
    assert (interval.metric, interval.method, interval.level) == ("roc_auc", "delong", 0.95)
    found = interval.value, interval.low, interval.high, interval.stderr
    assert found == approx((8 / 9, 0.5809102612556272, 1, math.sqrt(2) / 9))
    found = test.difference, test.statistic, test.p_value, test.n_undefined
    assert found == approx((-1 / 9, -math.sqrt(0.5), math.erfc(0.5), 0))


def test_what_format_2_added():
    stored = load("format-2")
    labels, segments, listing = stored["labels"], stored["segments"], stored["listing"]
    assert (labels.groups.tolist(), labels.threshold) == ([MARKUP, "b"], (0.5, 0.2))
    assert (labels["roc_auc"].tolist(), labels["precision"].tolist()) == ([0, 1], [0.5, 1])
    assert str(labels).startswith("2 rows, multilabel, 2 labels, a threshold for each label")
    assert list(segments.groups) == [(1, MARKUP), (1, "ham"), (2, MARKUP), (2, "ham")]
    assert (segments.sizes.tolist(), segments.positives.tolist()) == ([1, 2, 2, 1], [1, 0, 2, 0])
    assert (listing["name"][0], listing["range"][0], len(listing["name"])) == (
        "roc_auc",
        "0 to 1",
        29,
    )


def test_conclusions_about_groups(stored):
    by = stored["groups"]
    assert by.gaps().to_pandas()["difference"].tolist()[-1] == approx(0.09 - 0.1925)
    assert (by.mean_interval("brier").low, by.mean_interval("brier").n_groups) == (0, 3)
    assert stored["interval"].n_groups is stored["comparison"].n_groups is None


def test_older_reports_do_not_say_whether_their_groups_share_clusters():
    old, new = (load(f"format-{version}")["groups with intervals"].gaps() for version in (2, 3))
    assert old["low"][1] < new["low"][1] < 0.5 < new["high"][1] <= old["high"][1]


def test_what_format_3_added():
    stored = load("format-3")
    gaps, means = stored["gaps"].to_pandas(), stored["means"]
    assert list(map(str, gaps["day"])) == ["2026-01-05 00:00:00+01:00"] * 2
    assert gaps["size"].cat.categories.tolist() == ["small", "unused", "large"]
    assert gaps["difference"].tolist() == [0, 0.25]
    test = means.comparisons["right"]["accuracy"]
    assert (test.difference, test.n_groups, test.method) == (0.5, 3, "student")
    assert stored["label curves"].roc_curve(1).tpr.tolist() == [0, 0.5, 1]
    assert means.reports["ham"].intervals["accuracy"].n_groups == 3


def test_results_from_before_there_were_intervals_have_none(stored):
    assert stored["report"].intervals == stored["groups"].low == stored["groups"].high == {}
    test = stored["comparison"]
    assert (test.alternative, test.p_adjusted) == ("two-sided", test.p_value)


def test_intervals_in_reports():
    stored = load("format-2")
    by, models = stored["groups with intervals"], stored["models"]
    assert_allclose(
        [by.low["accuracy"], by.high["accuracy"]], [[0.1824, 0.4250], [0.8176, 1]], atol=1e-4
    )
    assert (models.baseline, list(models.reports)) == (MARKUP, [MARKUP, "right", "ham"])
    assert models.reports["right"].intervals["accuracy"].low == approx(6 / (6 + 1.959964**2))
    test = models.comparisons["right"]["accuracy"]
    assert (test.difference, test.p_value, test.p_adjusted) == (1 / 3, 1 / 4, 1 / 2)
    assert test.alternative == "greater"


@pytest.mark.parametrize("version", [1, 2])
def test_curves(version):
    roc, pr = load(f"format-{version}-curves")
    assert_allclose([roc.fpr, roc.tpr], [FPR, TPR])
    assert roc.thresholds.tolist() == [math.inf, 0.8, 0.6, 0.4, 0.3, 0.1]
    assert_allclose([pr.precision, pr.recall], [[7 / 13, 7 / 11, 7 / 9, 3 / 4, 1, 1], TPR[::-1]])
    assert pr.thresholds.tolist() == [0.1, 0.3, 0.4, 0.6, 0.8]


def test_a_scorer():
    model = pytest.importorskip("sklearn.dummy").DummyClassifier(strategy="constant", constant=1)
    rows = [[0]] * 4, [0, 1, 1, 1]
    assert load("format-1-scorer")(model.fit(*rows), *rows) == 6 / 7


@pytest.mark.parametrize(("version", "count"), [(1, 37), (2, 39)])
def test_every_function_that_a_scorer_may_name(version, count):
    functions = load(f"format-{version}-functions")
    assert len(functions) == count
    assert functions == {name: getattr(ss, name) for name in functions}


def earnings(tp, fp, fn, tn):
    """A stored metric names this function."""
    return 9 * tp - 4 * fp


def raised(*arguments, **options):
    with pytest.raises((ValueError, UserWarning)) as caught:
        ss.evaluate(*arguments, **options)
    return caught.value


def beyond_results():
    """What format-2-public.pickle holds."""
    sweep, profit = samples()["sweep"], ss.Metric.from_counts(earnings, name="profit")
    metrics = [profit, profit.best().threshold(), profit.best().average("micro")]
    metrics.append(ss.Metric.from_rows(np.subtract, higher_is_better=None))
    accumulator = ss.Accumulator(metrics=[*metrics[:2], metrics[3], "f1"], threshold=0.5)
    accumulator.update([0, 1, 1], [0.75, 0.5, 0.25])
    return {
        "curves": [sweep.roc_curve(), sweep.pr_curve()],
        "metrics": metrics,
        "accumulator": accumulator,
        "adapters": [
            adapters.sklearn_scorer([profit, "f1"]),
            adapters.lightgbm_metric(profit),
            adapters.xgboost_metric(profit),
        ],
        "errors": [
            raised([0, 1], [0.5, math.nan]),
            raised([0, 1], [0, 1], metrics="unknown"),
            raised([1, 1], [0, 1], metrics="roc_auc"),
        ],
    }


def test_metrics_errors_and_curves_by_their_public_names():
    stored = load("format-2-public")
    assert list(map(type, stored["curves"])) == [ss.RocCurve, ss.PrCurve]
    assert_allclose(stored["curves"][0][:2], [FPR, TPR])
    assert stored["metrics"] == beyond_results()["metrics"]
    want = {"profit": 5, "threshold:best_profit": 0.25, "subtract": 1 / 6, "f1": 0.5}
    assert stored["accumulator"].evaluate().to_dict() == approx(want)
    assert stored["adapters"][1]([0, 1], [0.75, 0.75]) == ("profit", 5, True)
    error, _, warning = stored["errors"]
    assert (error.argument, error.row) == ("y_score", 1)
    assert isinstance(warning, exceptions.UndefinedMetricWarning)


def test_new_pickles_name_public_paths_only():
    pytest.importorskip("sklearn.exceptions")  # which changes the class of our warning
    modules = ss, adapters, exceptions, pytest.importorskip("scoresweep.dask")
    everything = [getattr(module, name) for module in modules for name in module.__all__]
    sweep = samples()["sweep"]
    everything += [samples(), beyond_results(), sweep + sweep, sweep.table(2), sweep.calibration()]
    everything.append(ss.evaluate([0, 1, 1], [0.2, 0.7, 0.1], metrics="brier", level=0.9))
    everything.append(ss.confusion_matrix_at_thresholds([0, 1], [0.2, 0.7]))
    everything.append(ss.classification_report([0, 1], [0, 1], output_dict=True))
    for function in ss.roc_curve, ss.precision_recall_curve, ss.det_curve:
        everything.append(function([0, 1], [0.2, 0.7]))
    # In this protocol, a module and a name in it are one argument.
    steps = pickletools.genops(pickle.dumps(everything, protocol=2))
    paths = {path for step, path, _ in steps if step.name == "GLOBAL" and "scoresweep" in path}
    assert paths == {f"{module.__name__} {name}" for module in modules for name in module.__all__}


def test_a_scorer_opens_before_anything_is_imported():
    script = "import pickle, sys; print(len(pickle.load(open(sys.argv[1], 'rb'))))"
    command = [sys.executable, "-c", script, STORED / "format-2-functions.pickle"]
    assert int(subprocess.check_output(command)) == 39


def test_a_pickle_opens_before_anything_is_imported():
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['report']['brier'])"
    for version in range(1, FORMAT_VERSION + 1):
        command = [sys.executable, "-c", script, STORED / f"format-{version}.pickle"]
        assert float(subprocess.check_output(command)) == approx(0.15)


def test_the_curves_of_labels():
    curves = load("format-3-label-curves")
    assert curves.labels.tolist() == ["ant", "bee", "cat", "dog"]
    want = [[0, 0, 1 / 4, 1 / 4, 1], [0, 1 / 2, 1 / 2, 1, 1], [math.inf, 0.5, 0.4, 0.3, 0.1]]
    assert_allclose(curves.roc_curve("bee"), want)
    assert ss.auc(*curves.roc_curve(average="macro")[:2]) == approx((1 + 7 / 8 + 1) / 3)
    assert_allclose(curves.pr_curve(average="micro").thresholds[-2:], [0.5, 0.7])
