import sys

import matplotlib.pyplot as plt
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
