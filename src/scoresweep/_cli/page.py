"""What --report shows: the sections of its page."""

import argparse
import io
from collections.abc import Callable, Iterator
from typing import Any

from scoresweep._cli import markup, output
from scoresweep._cli.batches import Input
from scoresweep._cli.figures import new_figure
from scoresweep._cli.files import File
from scoresweep._cli.gate import Verdict
from scoresweep._cli.markup import Section
from scoresweep._cli.messages import notify, worded
from scoresweep._cli.scoring import Held, Results, summarise
from scoresweep._cli.views import MOST_CURVES, Views
from scoresweep._display import Printout, amount, counted
from scoresweep._results.drawing import literal

_USUAL_LEVEL = 0.95
_MOST_GROUPS, _MOST_CLASSES = 200, 100
_ABOUT_DIFFERENCES = (
    "Brackets hold confidence intervals. A small p means that chance alone would rarely give so "
    "large a difference."
)
_ABOUT_THRESHOLDS = (
    "A row counts as positive if its score is at least the threshold. Each threshold takes in "
    "about a tenth more of the rows. tp and fp are the true and false positives, and fn and tn "
    "the false and true negatives."
)


def write(
    source: Input,
    results: Results,
    verdicts: list[Verdict],
    options: argparse.Namespace,
    warnings: Callable[[], list[str]],
) -> None:
    """`warnings` gives those so far, to which making the page can add."""
    assert isinstance(results.rows, Held)
    views, is_markdown = Views(results.rows, options), options.report.lower().endswith(".md")
    plots = [] if is_markdown else list(_plots(views, options, not source.improbable))
    split = output.tables(results.reports, _MOST_GROUPS) if options.by or options.per_label else []
    findings = [
        _metrics(results, results.rows, options),
        Section("Plots", plots=plots),
        Section("Groups" if options.by else "Each label against the rest", split),
        Section("Thresholds", [] if views.is_matrix else _thresholds(views)),
    ]
    sections = [
        _requirements(verdicts),
        Section("What was read", [_inputs(source, options)]),
        Section("Warnings", [Printout("", [], [], [said]) for said in warnings()]),
        *findings,
    ]
    sections = [section for section in sections if section.tables or section.plots]
    text = (markup.as_markdown if is_markdown else markup.as_html)(sections)
    with open(options.report, "w", encoding="utf-8") as file:
        file.write(text)


def _inputs(source: Input, options: argparse.Namespace) -> Printout:
    def some(names: list[str]) -> str:
        more = len(names) - MOST_CURVES
        return ", ".join(names[:MOST_CURVES]) + f" and {more:,} more" * (more > 0)

    def files(given: list[str], found: list[File]) -> str:
        if len(found) <= 1:
            return some([file.name for file in found])
        return f"{some(given)} ({counted(len(found), 'file')})"

    facts = {
        "Predictions": files(options.files, source.files),
        "Truth file": files([options.truth_file], source.truth_files),
        "Paired on": some(options.on),
        "Truth": some(options.truth),
        "Positive class": "" if options.pos_label is None else str(options.pos_label),
        "Predicted labels" if options.pred else "Scores": some(
            options.score or options.proba or options.pred
        ),
        "Weights": options.weight,
        "Rows scored": amount(source.rows),
        "Incomplete rows left out": amount(source.dropped) if options.drop_missing else "",
        "Rows ignored": "" if options.ignore_label is None else amount(source.ignored),
    }
    return Printout("", [], [[name, fact] for name, fact in facts.items() if fact], left=2)


def _requirements(verdicts: list[Verdict]) -> Section:
    rows = [
        [str(own.requirement), own.model, f"Not met: {own.failure}" if own.failure else "Met"]
        for own in verdicts
    ]
    tables = [Printout("", ["requirement", "model", "result"], rows, left=3)] if rows else []
    if any(verdict.failure for verdict in verdicts):
        return Section("A requirement is not met", tables, is_alarm=True)
    return Section("Every requirement is met", tables)


def _metrics(results: Results, rows: Held, options: argparse.Namespace) -> Section:
    """Of all the rows, with intervals."""
    if results.comparison is None and (options.by or options.per_label or options.level is None):
        # With --per-label, the names are of single labels, and may have no overall value.
        names = {m: None if options.per_label else list(own) for m, own in results.reports.items()}
        try:
            results = summarise(rows, names, options.level or _USUAL_LEVEL)
        except ValueError as error:
            notify(f"the report has no intervals: {worded(error)}")
            results = summarise(rows, names, None)
    if results.comparison is None:
        return Section("Metrics", output.tables(results.reports))
    table = output.compared(results.comparison)
    return Section("The models side by side", [table._replace(notes=[_ABOUT_DIFFERENCES])])


def _thresholds(views: Views) -> list[Printout]:
    tables = [
        sweep.table(quantiles=10)._printout()._replace(title=model)
        for model, sweep in views.threshold_sweeps.items()
    ]
    return tables and [Printout(_ABOUT_THRESHOLDS, [], []), *tables]


def _plots(
    views: Views, options: argparse.Namespace, has_probabilities: bool
) -> Iterator[tuple[str, bytes]]:
    some = views.is_matrix and len(views.labels) > MOST_CURVES
    scope = f" of the first {MOST_CURVES} labels" if some else ""
    curves = {"ROC": "plot_roc", "Precision and recall": "plot_pr"} if views.sweeps else {}
    if curves and has_probabilities:
        curves["Calibration"] = "plot_calibration"
    for title, method in curves.items():
        sweeps = views.threshold_sweeps if title == "Calibration" else views.sweeps
        is_crowded = len(sweeps) > 2
        ax = new_figure((4.2, 4.3 + 0.22 * len(sweeps) * is_crowded)).subplots()
        for name, sweep in sweeps.items():
            getattr(sweep, method)(ax, label=name)
        if is_crowded:  # the legend would hide the curves
            ax.get_legend().remove()
            lines = [line for line in ax.lines if " = " in line.get_label()]
            names = [line.get_label() for line in lines]
            ax.figure.legend(
                lines, names, loc="outside lower center", fontsize="small", frameon=False
            )
        yield _drawn(ax, title + scope)
    for model, table in views.confusions.items():
        if len(table.labels) <= _MOST_CLASSES:
            title = "Confusion" if views.is_matrix else f"Confusion of {model}"
            title += "" if options.threshold is None else f" at {options.threshold}"
            yield _drawn(table.plot(new_figure((4.2, 3.5)).subplots()), title)


def _drawn(ax: Any, title: str) -> tuple[str, bytes]:
    ax.set_title(literal(title))
    ax.figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return title, picture.getvalue()
