import functools
import math
import pickle
import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scoresweep as ss
from tests.plan import definitions
from tests.plan.cases import TWISTS, make_case
from tests.shapes import softmax

AVERAGES = "micro", "macro", "weighted"
OPTIONS = "task", "labels", "ignore_label", "from_logits", "zero_division"


def in_memory(y, score, sample_weight=None, **options):
    return ss.LabelCurves(y, score, sample_weight=sample_weight, **options)


def in_batches(y, score, sample_weight=None, groups=False, **options):
    with ss.Accumulator("1MB", **options) as acc:
        for rows in np.array_split(np.arange(len(y)), 5):
            weights = None if sample_weight is None else sample_weight[rows]
            acc.update(y[rows], score[rows], weights, groups=rows % 2 if groups else None)
        return acc.label_curves()


def on_dask(y, score, sample_weight=None, **options):
    da, ours = pytest.importorskip("dask.array"), pytest.importorskip("scoresweep.dask")
    y, score, weights = (
        None if array is None else da.from_array(array, (len(y) // 3, *array.shape[1:]))
        for array in (y, score, sample_weight)
    )
    return ours.label_curves(y, score, sample_weight=weights, **options)


SOURCES = {"memory": in_memory, "batches": in_batches, "dask": on_dask}
SOURCES["batches with groups"] = functools.partial(in_batches, groups=True)
every_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


def areas(curves, average):
    fpr, tpr, _ = curves.roc_curve(average=average)
    precision, recall, _ = curves.pr_curve(average=average)
    return [np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2, -np.diff(recall) @ precision[:-1]]


def corners(y, score, weights):
    """(threshold, TP, FP) of the points that are not inside a run of negatives."""
    points = definitions.points(y, score, weights)
    around = zip(points, points[1:], [*points[2:], None], strict=False)
    kept = [point for before, point, after in around if not after or before[1] != after[1]]
    return np.array([points[0], *kept], float)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("twist", TWISTS)
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
@every_source
def test_corners_and_areas_equal_their_definitions(source, task, twist):
    case = make_case(task, twist)
    curves = source(case.y, case.score, case.weights, **case.options(*OPTIONS))
    definition = definitions.Definition(case)
    for average in AVERAGES:
        want = [definition.value(f"{name}_{average}") for name in ("roc_auc", "average_precision")]
        assert_allclose(areas(curves, average), want, rtol=1e-13)
    assert curves.labels.tolist() == list(range(definition.width))
    columns = [({"label": label}, definition.column(label)) for label in range(definition.width)]
    pooled = {"average": "micro"}, [entry for _, column in columns for entry in column]
    for which, entries in [*columns, pooled]:
        y, score, _, weights = zip(*entries, strict=True)
        thresholds, tp, fp = corners(y, score, weights).T
        with np.errstate(invalid="ignore"):
            assert_allclose(
                curves.roc_curve(**which), [fp / fp[-1], tp / tp[-1], thresholds], 1e-13
            )
        precision, _, rising = curves.pr_curve(**which)
        assert_allclose(precision, [*(tp[1:] / (tp + fp)[1:])[::-1], 1], 1e-13)
        assert_allclose(rising, thresholds[:0:-1], 1e-13)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("zero_division", ["warn", 0, 1, math.nan])
@pytest.mark.parametrize("seed", range(25))
def test_the_area_under_an_average_is_the_metric_of_that_name(seed, zero_division):
    """With ties, labels of one class, and weights so uneven that some slopes are huge."""
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([1, 4, 60, 3000]), rng.integers(2, 9)
    y = (rng.random((rows, width)) < rng.choice([0, 0.03, 0.3, 0.5, 0.9, 1], width)).astype(int)
    y[rng.random(y.shape) < rng.choice([0, 0, 0.2, 1], width) * (np.arange(width) > 0)] = -100
    score = (rng.normal(size=y.shape) + y).round(rng.choice([0, 1, 2, 9]))
    weights = [None, rng.random(rows), 10 ** rng.uniform(-14, 0, rows)][seed % 3]
    options = {"task": "multilabel", "ignore_label": -100, "zero_division": zero_division}
    curves = ss.LabelCurves(y, score, sample_weight=weights, **options)
    for average in AVERAGES:
        names = [f"roc_auc_{average}", f"average_precision_{average}"]
        want = ss.evaluate(y, score, sample_weight=weights, metrics=names, **options)
        assert_allclose(areas(curves, average), list(want.values()), rtol=0, atol=1e-12)


def test_a_mean_is_taken_at_each_rate_with_both_ends_of_each_step():
    y, score = [[1, 1], [0, 0], [1, 0]], [[3, 5], [2, 5], [1, 4]]
    curves = ss.LabelCurves(y, score, task="multilabel")
    fpr, tpr, thresholds = curves.roc_curve(average="macro")
    assert (fpr.tolist(), tpr.tolist()) == ([0, 0, 0.5, 1, 1], [0, 0.25, 0.75, 0.75, 1])
    assert np.isnan(thresholds).tolist() == [True] * 5
    precision, recall, thresholds = curves.pr_curve(average="macro")
    assert_allclose([precision, recall], [[7 / 12, 0.75, 1], [1, 0.5, 0]])
    assert np.isnan(thresholds).tolist() == [True] * 2


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i8", "u1", "?", object])
def test_thresholds_are_the_scores_of_the_full_curve(many_cores, dtype):
    y, score = softmax(20_000, 40)
    score = (score * 250).astype(dtype) if dtype != "?" else score > 0.05
    curves = ss.LabelCurves(y, score, from_logits=False)
    marks = y[:, None] == np.arange(40)
    for which, sweep in [
        ({"label": 39}, ss.Sweep(marks[:, 39], score[:, 39])),
        ({"average": "micro"}, ss.Sweep(marks.ravel(), score.ravel())),
    ]:
        found, full = np.array(curves.roc_curve(**which)), np.array(sweep.roc_curve())
        assert_array_equal(found, full[:, np.isin(full[2], found[2])])
        assert ss.auc(*found[:2]) == pytest.approx(sweep.roc_auc(), rel=1e-13)


@pytest.mark.parametrize("source", [in_batches, on_dask])
def test_curves_that_come_in_stretches_are_the_same(source):
    y, score = softmax(60_000, 5)
    score = score.astype(np.float32)
    found, want = source(y, score), in_memory(y, score)
    for which in {"label": 4}, {"average": "micro"}, {"average": "macro"}:
        assert_array_equal(found.roc_curve(**which), want.roc_curve(**which))


def test_max_points_keeps_true_points_and_both_ends():
    curves = ss.LabelCurves(*softmax(2000, 5))
    for which in {"label": 2}, {"average": "micro"}, {"average": "weighted"}:
        for curve in curves.roc_curve, curves.pr_curve:
            full, thin = (
                list(zip(*curve(**which, max_points=n)[:2], strict=True)) for n in (None, 20)
            )
            assert 10 < len(thin) <= 20 and set(thin) <= set(full)
            assert (thin[0], thin[-1]) == (full[0], full[-1])


@every_source
def test_an_ignored_class_has_no_curve(source):
    y, score = softmax(300, 4)
    curves = source(y, score, ignore_label=0)
    assert curves.labels.tolist() == [1, 2, 3]
    for average in AVERAGES[source is not in_memory :]:
        want = ss.evaluate(y, score, ignore_label=0, metrics=f"roc_auc_{average}")
        assert areas(curves, average)[0] == pytest.approx(want[f"roc_auc_{average}"])
    if source is not in_memory:
        with pytest.raises(ValueError, match="cannot leave out the column"):
            curves.roc_curve(average="micro")


def test_a_label_without_a_curve_is_named():
    y, score = softmax(50, 4)
    curves = ss.LabelCurves(y % 3, score)
    with pytest.warns(match=r"roc_auc_macro is undefined.*for \[?3.*zero_division"):
        assert np.isnan(curves.roc_curve(average="macro").tpr).all()
    with warnings.catch_warnings(action="error"):
        assert curves.roc_curve(average="weighted").tpr[-1] == 1


@every_source
def test_what_is_no_matrix_of_class_scores_is_refused(source):
    y, score = softmax(20, 3)
    with pytest.raises(ValueError, match="For binary scores use"):
        source(y % 2, score[:, 0])
    with pytest.raises(ValueError, match="from_logits"):
        source(y, score * 3)
    score[4, 1] = np.nan
    with pytest.raises(ValueError, match=r"y_score.*(nan|NaN)"):
        source(np.eye(3)[y], score, task="multilabel")


@pytest.mark.parametrize(
    ("which", "message"),
    [
        ({}, "either a label"),
        ({"label": 1, "average": "macro"}, "either a label"),
        ({"label": 7}, "7 is not among the labels"),
        ({"label": "macro"}, "pass average='macro'"),
        ({"average": "samples"}, "average must be"),
        ({"average": "macro", "max_points": 1}, "max_points"),
    ],
)
def test_a_curve_that_does_not_exist_is_refused(which, message):
    with pytest.raises(ValueError, match=message):
        ss.LabelCurves(*softmax(20, 3)).pr_curve(**which)


def test_it_pickles_and_prints_its_areas():
    y, score = softmax(200, 3)
    curves = pickle.loads(pickle.dumps(ss.LabelCurves(y, np.log(score), from_logits=True)))
    assert_allclose(curves.roc_curve(1), ss.LabelCurves(y, score).roc_curve(1))
    want = ss.evaluate(y, score, metrics=["roc_auc_macro", "average_precision_macro"])
    assert str(curves).splitlines()[3].split() == ["macro", *(f"{v:.4f}" for v in want.values())]


@pytest.mark.parametrize("from_logits", [False, True])
def test_memory_follows_the_positives(from_logits):
    y, score = softmax(4000, 1000)
    tracemalloc.start()
    ss.LabelCurves(y, score, from_logits=from_logits, zero_division=0).roc_curve(average="macro")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < score.nbytes / 4


@pytest.mark.parametrize("plot", ["plot_roc", "plot_pr"])
@pytest.mark.parametrize("width", [3, 10, 200])
def test_a_legend_stays_short(plot, width):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    y, score = softmax(20 * width, width)
    names = np.array([f"_$c{number:03}" for number in range(width)])
    draw = getattr(ss.LabelCurves(names[y], score), plot)
    ax, few = draw(figure.add_subplot()), draw(figure.add_subplot(), labels=names[1], averages=[])
    entries = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(entries) == (3 + width if width <= 10 else 7)
    assert sum("Chance" in entry for entry in entries) == 1
    name = "roc_auc_macro" if plot == "plot_roc" else "average_precision_macro"
    area = ss.evaluate(y, score, metrics=name)[name]
    assert entries[1].startswith("macro") and f"{area:.4f}" in entries[1]
    assert ss.auc(*ax.lines[1].get_data()) == pytest.approx(area, abs=1e-3)
    assert sum(len(crowd.get_segments()) for crowd in ax.collections) == (width > 10) * (width - 3)
    assert len(few.lines) == 2 and "c001" in few.get_legend().get_texts()[0].get_text()


def test_batches_that_fit_need_no_sort(monkeypatch):
    rng, acc = np.random.default_rng(0), ss.Accumulator()
    y, scores = rng.integers(0, 4, 300), rng.dirichlet(np.ones(4), 300)
    acc.update(y, scores)
    monkeypatch.delattr("scoresweep._summaries.corners.KeepCorners.of_stretch")
    found, want = acc.label_curves(), ss.LabelCurves(y, scores)
    for asked in {"label": 2}, {"average": "micro"}:
        np.testing.assert_array_equal(found.roc_curve(**asked), want.roc_curve(**asked))
