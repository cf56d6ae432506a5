import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import scored

AWKWARD = r"_cost $\broken{ or $5"


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("plot", "area", "axes"),
    [
        (ss.Sweep.plot_roc, ss.Sweep.roc_auc, ("False positive rate", "True positive rate")),
        (ss.Sweep.plot_pr, ss.Sweep.average_precision, ("Recall", "Precision")),
    ],
)
def test_two_models_share_one_chance_line(plot, area, axes):
    y, score = scored(20_000)
    first, second = ss.Sweep(y, score), ss.Sweep(y, score.round(1))
    ax = plot(first)
    assert plot(second, ax, label=AWKWARD) is ax
    ax.figure.canvas.draw()
    entries = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(entries) == 3
    assert f"{area(first):.4f}" in entries[0]
    assert "cost" in entries[1]
    assert entries[2].startswith("Chance")
    assert (ax.get_xlabel(), ax.get_ylabel()) == axes
    assert len(ax.lines[0].get_xdata()) <= 4000


def test_the_matrix():
    ax = ss.Confusion([AWKWARD, "b", "b"], [AWKWARD, AWKWARD, "b"]).plot()
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["1", "0", "1", "1"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Predicted label", "True label")


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        ss.Confusion([0], [1]).plot()


CURVES = ["plot_roc", "plot_pr", "plot_gain", "plot_calibration", "plot_thresholds"]
SMALL = ss.Sweep([0, 0, 1, 0, 1, 1, 0, 1, 0], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.05])


@pytest.mark.parametrize("name", CURVES)
def test_models_differ_in_their_dashes_and_take_styles(name):
    plot = getattr(SMALL, name)
    ax = plot(plot(plot(label="a"), label="b"), label="c", ls=":", c="black", lw=3)
    ax.figure.canvas.draw()
    a, b, c = (next(own for own in ax.lines if own.get_label().startswith(f"{m} (")) for m in "abc")
    assert (a.get_linestyle(), b.get_linestyle(), c.get_linestyle()) == ("-", "--", ":")
    assert (c.get_color(), c.get_linewidth()) == ("black", 3)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("plot_roc", (1 / 5, 3 / 4)),
        ("plot_pr", (3 / 4, 3 / 4)),
        ("plot_gain", (4 / 9, 3 / 4)),
        ("plot_calibration", (0.6, 2 / 3)),
        ("plot_thresholds", (0.6, 0)),
    ],
)
def test_an_operating_point_is_marked_where_it_lies(name, place):
    for mark in SMALL.best("recall", min_precision=0.75), 0.6:
        (line,) = [own for own in getattr(SMALL, name)(mark=mark).lines if "≥" in own.get_label()]
        assert tuple(line.get_xydata()[0]) == pytest.approx(place)
    with pytest.raises(ValueError, match="mark, unless"):
        getattr(SMALL, name)(mark="f1")


def test_the_curves_show_the_tables():
    table = SMALL.calibration(bins=4)
    line = SMALL.plot_calibration(bins=4).lines[0]
    assert line.get_xydata().T.tolist() == [
        table[own].tolist() for own in ("predicted", "observed")
    ]
    for line, name in zip(
        SMALL.plot_thresholds().lines, ["precision", "recall", "f1"], strict=True
    ):
        assert line.get_ydata().tolist() == SMALL.table(thresholds=line.get_xdata())[name].tolist()
    assert len(ss.Sweep(*scored(20_000)).plot_thresholds().lines[0].get_xdata()) <= 4000
    with pytest.raises(ValueError, match="has the value 2"):
        ss.Sweep([0, 1], [0, 2]).plot_calibration()


@pytest.mark.parametrize(
    ("normalize", "texts"),
    [
        ("true", "1.00 0.00 0.50 0.50"),
        ("pred", "0.50 0.00 0.50 1.00"),
        ("all", "0.33 0.00 0.33 0.33"),
    ],
)
def test_the_matrix_can_show_shares(normalize, texts):
    ax = ss.Confusion([0, 1, 1], [0, 0, 1]).plot(normalize=normalize, cmap="Greys")
    assert [text.get_text() for text in ax.texts] == texts.split()
    assert ax.images[0].get_cmap().name == "Greys"


def test_a_large_matrix_is_drawn_in_blocks():
    ax = ss.Confusion(range(3000), range(3000)).plot(normalize="true")
    np.testing.assert_array_equal(ax.images[0].get_array(), np.eye(500))
    assert ax.get_xlim() == (-0.5, 2999.5)


def test_the_roc_band_and_its_legend():
    y, score = scored(200)
    ax, interval = (
        ss.Sweep(y, score).plot_roc(band=0.9),
        ss.confidence_interval(y, score, level=0.9),
    )
    assert f"90% CI {interval.low:.3f} to {interval.high:.3f}" in ax.lines[0].get_label()
    assert ax.collections[0].get_paths()[0].contains_point(ax.lines[0].get_xydata()[100])
    with pytest.raises(ValueError, match=r"band must be a number in \(0, 1\)"):
        SMALL.plot_roc(band=95)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_decision_curve_is_the_net_benefit_at_each_threshold(weighted):
    y, score = scored(2000)
    weights = np.arange(2000) % 3 if weighted else None
    ax = ss.Sweep(y, score.round(1)).plot_decision_curve(label="coarse")
    ss.Sweep(y, score, sample_weight=weights).plot_decision_curve(ax, mark=0.3)
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert list(lines) == [
        "coarse",
        "Model",
        "score \N{GREATER-THAN OR EQUAL TO} 0.3",
        "Treat all",
        "Treat none",
    ]
    for line, scores in ("Model", score), ("Treat all", np.ones(2000)):
        thresholds, heights = lines[line][::25].T.tolist()
        names = [f"net_benefit@{threshold}" for threshold in thresholds]
        want = ss.evaluate(y, scores, sample_weight=weights, metrics=names)
        assert heights == pytest.approx(list(want.values()))
    with pytest.raises(ValueError, match="a probability lies in"):
        ss.Sweep(y, score + 1).plot_decision_curve()


def test_quantiles_spread_out_the_calibration_of_rare_events():
    rng = np.random.default_rng(0)
    score = rng.beta(0.5, 30, 5000)
    y, order = rng.random(5000) < score, score.argsort()
    sweep = ss.Sweep(y, score)
    want = [values[order].reshape(10, -1).mean(axis=1) for values in (score, y)]
    np.testing.assert_allclose(list(sweep.calibration(quantiles=10).values()), [*want, [500] * 10])
    ax = sweep.plot_calibration(quantiles=10)
    np.testing.assert_allclose(ax.lines[0].get_data(), want)
    assert np.max(want) < ax.get_xlim()[1] == ax.get_ylim()[1] < 0.2
    tied = ss.Sweep([0, 1, 0, 1], [0.1, 0.1, 0.1, 0.9], sample_weight=[1, 1, 2, 4])
    assert tied.calibration(quantiles=4)["weight"].tolist() == [4, 4]
    with pytest.raises(ValueError, match="either bins or quantiles"):
        sweep.calibration(10, quantiles=10)
