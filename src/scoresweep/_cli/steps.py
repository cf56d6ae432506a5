"""The steps of a run, from the flags to what is printed."""

import argparse
import os
from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.names import read_metrics
from scoresweep._catalogue.plan import Inputs, make_plan
from scoresweep._cli import figures, output, report
from scoresweep._cli.batches import Input
from scoresweep._cli.gate import judge
from scoresweep._cli.messages import Refusal, in_flags, notify
from scoresweep._cli.results import compute
from scoresweep._cli.scoring import Held, take
from scoresweep._cli.user_metrics import import_user_metrics, metrics_named
from scoresweep._cli.workspace import Workspace
from scoresweep._data.alignment import check_column_order, shared_length
from scoresweep._data.numbers import PROBABILITY_RULE
from scoresweep._display import counted
from scoresweep._messages import parts_of
from scoresweep._results.page import Page


def run(
    options: argparse.Namespace, workspace: Workspace, heard: Callable[[], list[str]]
) -> tuple[str, list[str]]:
    """The results as text, and a line for each requirement that is not met."""
    import_user_metrics(options)
    _check_ahead(options)
    _check_pairing(options)
    source = Input(options, workspace)
    _refuse_overwriting(source, options)
    try:
        rows = take(source, options, workspace)
        results = compute(rows, options)
    except ValueError as error:
        parts = parts_of(error)
        if PROBABILITY_RULE in parts and source.improbable:
            rule = "".join(map(in_flags, parts[parts.index(PROBABILITY_RULE) :]))
            raise Refusal(f"{source.improbable}, but {rule}") from None
        raise
    if source.dropped:
        notify(f"left out {counted(source.dropped, 'incomplete row')}, and scored {source.rows:,}")
    verdicts = judge(options.require, results)
    if options.plot:
        figures.save_plot(rows, options)
    if options.report:
        assert isinstance(rows, Held)
        report.write(source, rows, results, verdicts, options, heard)
    several = len(results.reports) > 1
    failures = [
        f"{verdict.requirement} is not met{f' by {verdict.model}' * several}: {verdict.failure}"
        for verdict in verdicts
        if verdict.failure
    ]
    return output.as_json(results, options) if options.json else output.as_text(results), failures


def _check_pairing(options: argparse.Namespace) -> None:
    """Columns that are named for the classes or labels must stand in their order."""
    flag = "pred" if options.pred else "proba" if options.proba else "score"
    if not (options.multilabel or options.proba):
        return
    orders = [(options.labels, "--labels")]
    if options.multilabel:
        shared = shared_length(options.truth)
        stems = [name[shared:] for name in options.truth]
        orders += [(options.truth, "--truth"), (stems, "--truth")]
    for classes, other in orders:
        if classes:
            cure = f"list the columns in the order of {other}"
            check_column_order(f"--{flag}", getattr(options, flag), np.array(classes), cure=cure)


def _refuse_overwriting(source: Input, options: argparse.Namespace) -> None:
    inputs = [file.path for file in source.files + source.truth_files]
    for path in filter(os.path.exists, filter(None, [options.plot, options.report])):
        if any(os.path.samefile(path, other) for other in inputs):
            raise Refusal(f"{path} is one of the inputs, and would be overwritten")


def _check_ahead(options: argparse.Namespace) -> None:
    """Whatever can fail without the data should do so before a long read.

    This also sets `graded`, whether a metric of the top rows lets the truth be any number, and
    `is_ranking`, whether all the metrics are such, of a list of scores.
    """
    options.graded = options.is_ranking = False
    names = [*(options.metrics or []), *(requirement.metric for requirement in options.require)]
    if names or options.metrics is not None:
        plan = make_plan(read_metrics(metrics_named(names, options) or []), _inputs(options))
        options.graded = any(metric.takes_grades for metric in plan.metrics)
        is_list = options.score and not (options.multilabel or options.per_label)
        options.is_ranking = bool(is_list and options.metrics and plan.takes_grades)
    if options.report:
        Page(options.report)
    if options.plot:
        if not os.path.isdir(os.path.dirname(options.plot) or "."):
            raise Refusal(f"{options.plot} cannot be written, because its folder does not exist")
        figures.new_figure()


def _inputs(options: argparse.Namespace) -> Inputs:
    is_multiclass = bool(options.proba) and not options.multilabel
    has_labels = bool(options.pred) or options.threshold is not None or is_multiclass
    if options.per_label:
        return Inputs(None if options.pred else "vector", has_labels, by_label=True)
    if options.pred:
        return Inputs(None, True, options.multilabel)
    is_matrix = is_multiclass or options.multilabel
    return Inputs("matrix" if is_matrix else "vector", has_labels, options.multilabel)
