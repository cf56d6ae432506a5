"""The plots of a page."""

import base64
import io
import itertools
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from scoresweep._api.findings import Findings
from scoresweep._catalogue.plan import Scope
from scoresweep._data.numbers import Scores
from scoresweep._extras import load
from scoresweep._results.drawing import draw_matrix, literal
from scoresweep._results.group_plot import MOST_DRAWN, shortened
from scoresweep._results.group_report import GroupReport
from scoresweep._results.label_curves import LabelCurves
from scoresweep._results.page import Plot
from scoresweep._results.sweep import Sweep
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.single_label import SingleLabel
from scoresweep._summaries.curves import Meaning
from scoresweep._summaries.ordering import sweep_curve

MOST_LABELS = 10  # that get a calibration curve, since Matplotlib then repeats its colours
MOST_CLASSES = 100  # of a confusion matrix
MOST_METRICS = 3  # that are drawn by group
WIDTH, LONGEST_NAME, LONGEST_LINE = 4.2, 26, 34  # in inches, and then in letters


def draw_models(findings: Findings) -> list[Plot]:
    """Binary models share their axes. Otherwise each has its own, for the curves of its labels."""
    if findings.is_graded:
        return []
    shared = {title: _axes(4.3) for title in ("ROC", "Precision and recall", "Calibration")}
    plots: list[Plot] = []
    for model in findings.models:
        problem, name = findings.problem(model), shortened(str(model), LONGEST_NAME)
        whose = f" of {name}" if findings.models[1:] else ""
        if findings.has_curves(problem) and problem.scores_are_binary:
            _draw_binary(problem, name or None, *shared.values())
        elif findings.has_curves(problem):
            plots += _of_labels(problem, findings.arguments(model), whose)
        if isinstance(problem, SingleLabel) and problem.inputs.predictions:
            plots += _confusion(problem, whose)
    return [*(_of_curves(ax, title) for title, ax in shared.items() if ax.lines), *plots]


def sweep_of(
    problem: Problem, column: int | None = None, as_probabilities: bool = False
) -> Sweep | None:
    """Of the positive class or of one column, if it has both positives and negatives.

    Logits stay logits, so that no ties arise, unless the scores are wanted `as_probabilities`.
    """
    rows = problem.rows_of(Scope.POSITIVE) if column is None else problem.ranked.column(column)
    if as_probabilities and not problem.inputs.scale.is_given:
        probabilities = Meaning(problem.inputs.scale).values(rows.scores.numbers())
        rows = rows._replace(scores=Scores(rows.scores.name, probabilities))
    curve = sweep_curve(rows)
    has_both = curve.positives and curve.negatives
    return (
        Sweep._of(_points=curve[:4], _classes=(1, 0), _bfloat16=problem.settings.bfloat16)
        if has_both
        else None
    )


def _has_probabilities(problem: Problem) -> bool:
    return bool(problem.settings.from_logits or problem.score_range.are_probabilities)


def _draw_binary(problem: Problem, name: str | None, roc: Any, pr: Any, calibration: Any) -> None:
    if not (sweep := sweep_of(problem)):
        return
    sweep.plot_roc(roc, label=name)
    sweep.plot_pr(pr, label=name)
    if problem.settings.from_logits:
        sweep = sweep_of(problem, as_probabilities=True)
    if sweep and _has_probabilities(problem):
        sweep.plot_calibration(calibration, label=name)


def _of_labels(problem: Problem, arguments: dict[str, Any], whose: str) -> Iterator[Plot]:
    curves = LabelCurves(**{n: v for n, v in arguments.items() if n not in ("y_pred", "threshold")})
    yield _of_curves(curves.plot_roc(_axes(4.3)), f"ROC{whose}")
    yield _of_curves(curves.plot_pr(_axes(4.3)), f"Precision and recall{whose}")
    labels, calibration = problem.scored_labels(), _axes(4.3)
    some = f", first {MOST_LABELS} labels" if len(labels) > MOST_LABELS else ""
    for column, label in enumerate(labels[:MOST_LABELS] if _has_probabilities(problem) else []):
        if sweep := sweep_of(problem, column, as_probabilities=True):
            sweep.plot_calibration(calibration, label=shortened(str(label), LONGEST_NAME))
    if calibration.lines:
        yield _of_curves(calibration, f"Calibration{whose}{some}")


def _confusion(problem: SingleLabel, whose: str) -> Iterator[Plot]:
    labels, rows = problem.counts.labels, slice(None) if problem.kept is None else problem.kept
    if (size := len(labels)) > MOST_CLASSES:
        return
    actual, called = (numbers[rows].astype(np.intp) for numbers in problem.class_numbers)
    weights = None if problem.weights is None else problem.weights[rows]
    amounts = np.bincount(actual * size + called, weights, size * size)
    names = np.array([shortened(str(label), LONGEST_NAME // 2) for label in labels.tolist()])
    ax = draw_matrix(_axes(3.5), names, *np.divmod(range(size * size), size), amounts, None, {})
    at = "" if problem.threshold is None else f" at {problem.threshold}"
    yield _finished(ax, f"Confusion{whose}{at}")


def draw_groups(reports: Mapping[Any, GroupReport]) -> list[Plot]:
    """By each model's first few metrics. The plots of one metric have the same range."""
    drawn = {
        (model, name): by.plot(name, _axes(1.3 + 0.2 * min(len(by.sizes), MOST_DRAWN)))
        for model, by in reports.items()
        for name in itertools.islice(by, MOST_METRICS)
        if np.count_nonzero(~np.isnan(by[name])) > 1
    }
    plots = []
    for (model, name), ax in drawn.items():
        ends = [other.get_xlim() for (_, metric), other in drawn.items() if metric == name]
        ax.set_xlim(np.min(ends), np.max(ends))
        plots.append(
            _finished(ax, f"{name} of {model}" if len(reports) > 1 else name, ax.get_title())
        )
    return plots


def _axes(height: float) -> Any:
    return load("matplotlib.figure", "plot").Figure((WIDTH, height), layout="compressed").subplots()


def _of_curves(ax: Any, title: str) -> Plot:
    """More than three entries of a legend would hide the curves, so they go below."""
    lines, names = ax.get_legend_handles_labels()
    if len(lines) > 3:
        ax.get_legend().remove()
        ax.figure.set_figheight(ax.figure.get_figheight() + 0.19 * len(lines))
        ax.figure.legend(lines, names, loc="outside lower center", fontsize="small", frameon=False)
    return _finished(ax, title)


def _finished(ax: Any, title: str, subtitle: str = "") -> Plot:
    ax.set_title(
        "\n".join(filter(None, [textwrap.fill(literal(title), LONGEST_LINE), subtitle])),
        size="medium",
    )
    ax.figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return Plot(title, "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode())
