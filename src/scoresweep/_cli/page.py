"""What --report writes: the sections of a page, as HTML or as Markdown."""

import argparse
import base64
import io
from collections.abc import Callable, Iterator
from html import escape
from typing import Any, NamedTuple

from scoresweep import __version__
from scoresweep._cli import output
from scoresweep._cli.batches import Input
from scoresweep._cli.figures import new_figure
from scoresweep._cli.files import File
from scoresweep._cli.gate import Verdict
from scoresweep._cli.messages import notify, worded
from scoresweep._cli.scoring import Held, Results, summarise
from scoresweep._cli.views import MOST_CURVES, Views
from scoresweep._display import Printout, _literal, amount, printable
from scoresweep._plotting.canvas import literal

_TITLE, _USUAL_LEVEL = "Model evaluation", 0.95
_MOST_FILES, _MOST_GROUPS, _MOST_CLASSES = 5, 200, 100
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 66rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; margin: 1rem 0 0 }
h2 { font-size: 1.2rem; margin: 2rem 0 .5rem; border-bottom: 2px solid #1f77b4 }
p, footer { color: #505a68; font-size: .9rem; margin: .5rem 0 }
footer { margin-top: 2rem }
.table { overflow-x: auto; margin-bottom: 1rem }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; white-space: nowrap }
th { border-bottom: 1px solid #98a2b0 }
tbody tr:nth-child(even) { background: #f2f5f9 }
.name { text-align: left }
.prose td + td { white-space: normal }
.plots { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)) }
img { width: 100% }
@media print { img, tr { break-inside: avoid } .table { overflow: visible } }
"""


class Section(NamedTuple):
    heading: str
    tables: list[Printout]


def write(
    source: Input,
    results: Results,
    verdicts: list[Verdict],
    options: argparse.Namespace,
    warnings: Callable[[], list[str]],
) -> None:
    """`warnings` gives those so far, to which making the page can add."""
    assert isinstance(results.rows, Held)
    views = Views(results.rows, options)
    sections = [
        Section("What was read", [_inputs(source, options)]),
        Section("Requirements", [_requirements(verdicts)] if verdicts else []),
        *_metrics(results, results.rows, options),
        Section("Thresholds", [] if views.is_matrix else _thresholds(views)),
    ]
    is_markdown = options.report.lower().endswith(".md")
    plots = [] if is_markdown else list(_plots(views, options, not source.improbable))
    if said := warnings():
        sections.insert(1, Section("Warnings", [Printout("", [], [], said)]))
    sections = [section for section in sections if section.tables]
    text = _as_markdown(sections) if is_markdown else _as_html(sections, plots)
    with open(options.report, "w", encoding="utf-8") as file:
        file.write(text)


def _inputs(source: Input, options: argparse.Namespace) -> Printout:
    def some(names: list[str], most: int = MOST_CURVES) -> str:
        more = len(names) - most
        return ", ".join(names[:most]) + f" and {more:,} more" * (more > 0)

    def files(own: list[File]) -> str:
        return some([file.name for file in own], _MOST_FILES)

    facts = {
        "Predictions": files(source.files),
        "Truth file": files(source.truth_files),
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
    return Printout("", ["input", "value"], [[k, v] for k, v in facts.items() if v], left=2)


def _requirements(verdicts: list[Verdict]) -> Printout:
    rows = [
        [str(own.requirement), own.model, f"Not met: {own.failure}" if own.failure else "Met"]
        for own in verdicts
    ]
    return Printout("", ["requirement", "model", "result"], rows, left=3)


def _metrics(results: Results, rows: Held, options: argparse.Namespace) -> Iterator[Section]:
    is_split = options.by or options.per_label
    overall = results
    if results.comparison is None and (is_split or options.level is None):
        # With --per-label, the names are of single labels, and may have no overall value.
        names = {m: None if options.per_label else list(own) for m, own in results.reports.items()}
        try:
            overall = summarise(rows, names, options.level or _USUAL_LEVEL)
        except ValueError as error:
            notify(f"the report has no intervals: {worded(error)}")
            overall = summarise(rows, names, None)
    if overall.comparison is None:
        yield Section("Metrics", output.tables(overall.reports))
    else:
        yield Section("The models side by side", [overall.comparison._printout()])
    if is_split:
        tables = output.tables(results.reports, _MOST_GROUPS)
        yield Section("Groups" if options.by else "Each label against the rest", tables)


def _thresholds(views: Views) -> list[Printout]:
    title = "{}: the rows at or above each tenth of the scores are called positive"
    return [
        sweep.table(quantiles=10)._printout()._replace(title=title.format(model))
        for model, sweep in views.threshold_sweeps.items()
    ]


def _plots(views: Views, options: argparse.Namespace, has_probabilities: bool) -> Iterator[str]:
    some = views.is_matrix and len(views.labels) > MOST_CURVES
    scope = f" of the first {MOST_CURVES} labels" if some else ""
    curves = {"ROC": "plot_roc", "Precision and recall": "plot_pr"} if views.sweeps else {}
    if curves and has_probabilities:
        curves["Calibration"] = "plot_calibration"
    for title, method in curves.items():
        ax = new_figure((4.2, 4.3)).subplots()
        sweeps = views.threshold_sweeps if title == "Calibration" else views.sweeps
        for name, sweep in sweeps.items():
            getattr(sweep, method)(ax, label=name)
        yield _image(ax, title + scope)
    for model, table in views.confusions.items():
        if len(table.labels) <= _MOST_CLASSES:
            title = "Confusion" if views.is_matrix else f"Confusion of {model}"
            title += "" if options.threshold is None else f" at {options.threshold}"
            yield _image(table.plot(new_figure((4.2, 3.7)).subplots()), title)


def _image(ax: Any, title: str) -> str:
    """Within an image, SVG can run no script, and its ids clash with no other plot's."""
    ax.set_title(literal(title))
    ax.figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{_text(title)}" src="data:image/svg+xml;base64,{data}">'


def _text(text: str) -> str:
    return escape(printable(text))


def _as_html(sections: list[Section], plots: list[str]) -> str:
    parts = [
        f"<h2>{section.heading}</h2>\n" + "\n".join(map(_html_table, section.tables))
        for section in sections
    ]
    if plots:  # before the long tables
        place = next(
            (i for i, s in enumerate(sections) if s.heading in ("Groups", "Thresholds")), None
        )
        gallery = '<h2>Plots</h2>\n<div class="plots">' + "\n".join(plots) + "</div>"
        parts.insert(len(parts) if place is None else place, gallery)
    body = "\n".join(parts)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_TITLE}</title>
<style>{_STYLE}</style>
<h1>{_TITLE}</h1>
{body}
<footer>Made by scoresweep {__version__}.</footer>
</html>
"""


def _html_table(table: Printout) -> str:
    def row(tag: str, cells: Any) -> str:
        kinds = [' class="name"' * (place < table.left) for place in range(len(cells))]
        pairs = zip(kinds, cells, strict=True)
        return "<tr>" + "".join(f"<{tag}{k}>{_text(cell)}</{tag}>" for k, cell in pairs) + "</tr>"

    parts = [f"<p>{_text(table.title)}</p>"] if table.title else []
    if table.rows:
        kind = "table prose" if table.left == len(table.rows[0]) else "table"
        head = f"<thead>{row('th', table.header)}</thead>" if table.header else ""
        body = "\n".join(row("td", cells) for cells in table.rows)
        parts.append(f'<div class="{kind}"><table>{head}<tbody>{body}</tbody></table></div>')
    return "\n".join([*parts, *(f"<p>{_text(note)}</p>" for note in table.notes)])


def _as_markdown(sections: list[Section]) -> str:
    parts = [f"# {_TITLE}"]
    for section in sections:
        parts.append(f"## {section.heading}")
        for table in section.tables:
            grid = table._replace(header=table.header or ["metric", "value"]).markdown()
            parts += [
                _literal(table.title),
                grid if table.rows else "",
                *map(_literal, table.notes),
            ]
    return "\n\n".join(filter(None, parts)) + "\n"
