"""Hand the batches to the library: all at once while they fit in memory, and else as a stream."""

import argparse
import itertools
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple

import scoresweep as ss
from scoresweep._cli.batches import Batch, Input, gathered
from scoresweep._cli.labels import IGNORED
from scoresweep._cli.messages import Reread
from scoresweep._cli.user_metrics import metrics_named
from scoresweep._cli.workspace import Workspace
from scoresweep._limits import LEAST_MEMORY

# Joining the held batches copies them, and scoring them takes about as much again.
_HELD_SHARE = 1 / 4
_SEED = 0  # of the bootstrap, so that the same files give the same intervals

Names = list[str] | None  # of metrics; None leaves the choice to the library


class Results(NamedTuple):
    reports: dict[str, Any]  # what is printed: each model's Report or GroupReport
    comparison: Any  # with --level and several models, their ModelComparison on all the rows
    rows: "Held | Streamed"


def score(source: Input, options: argparse.Namespace, workspace: Workspace) -> Results:
    rows = _take(source, options, workspace)
    names = {model: _metric_names(rows, model, options) for model in rows.models}
    if not (options.by or options.per_label):
        return summarise(rows, names, options.level)
    kind = {"by_group": bool(options.by), "per_label": options.per_label}
    reports = {m: rows.evaluate(m, names[m], level=options.level, **kind) for m in rows.models}
    if options.level is None or len(rows.models) == 1:
        return Results(reports, None, rows)
    assert isinstance(rows, Held)
    return Results(reports, rows.compare(names, options.level), rows)


def _metric_names(rows: "Held | Streamed", model: str, options: argparse.Namespace) -> Names:
    """The defaults depend on the model, since only probabilities have losses."""
    names: Names = options.metrics
    if not options.require:
        return names
    usual = names or rows.evaluate(model, None, per_label=options.per_label)
    return list(dict.fromkeys([*usual, *(requirement.metric for requirement in options.require)]))


def summarise(rows: "Held | Streamed", names: dict[str, Names], level: float | None) -> Results:
    """Of all the rows together."""
    if level is None or len(rows.models) == 1:
        return Results({m: rows.evaluate(m, names[m], level=level) for m in names}, None, rows)
    assert isinstance(rows, Held)
    comparison = rows.compare(names, level)
    return Results(dict(comparison.reports), comparison, rows)


def _take(source: Input, options: argparse.Namespace, workspace: Workspace) -> "Held | Streamed":
    while True:  # each column can be reread only a few times
        with suppress(Reread), closing(source.batches()) as batches:
            held, size, may_stream = [], 0, not _needs_rows(options)
            for batch in batches:
                held.append(batch)
                size += batch.size
                if may_stream and size > workspace.scoring_bytes * _HELD_SHARE:
                    settings = _settings(source, options)
                    if may_stream := _has_intervals(batch, settings, options):
                        rest = itertools.chain(_drained(held), batches)
                        return Streamed(list(batch.models), rest, settings, options, workspace)
            return Held(gathered(held), _settings(source, options), options)


def _needs_rows(options: argparse.Namespace) -> bool:
    is_matrix = options.proba or options.multilabel
    is_compared = options.level and len(options.score) > 1 and not is_matrix
    draws_rows = options.plot and not options.pred and (is_matrix or options.by)
    return bool(options.report or is_compared or draws_rows)


def _has_intervals(batch: Batch, settings: dict[str, Any], options: argparse.Namespace) -> bool:
    """Whether an accumulator gives all the intervals that are wanted, as a trial shows."""
    if options.level is None:
        return True
    model = next(iter(batch.models))
    with Workspace(options.memory_limit) as workspace, warnings.catch_warnings(action="ignore"):
        try:
            trial = Streamed([model], [batch], settings, options, workspace)
            names = _metric_names(trial, model, options)
            trial.evaluate(model, names, per_label=options.per_label, level=options.level)
        except ValueError:
            return False
    return True


def _drained(batches: list[Batch]) -> Iterator[Batch]:
    batches.reverse()
    while batches:
        yield batches.pop()


def _settings(source: Input, options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that say what the input is."""
    settings = {
        name: getattr(options, name) for name in ("threshold", "from_logits", "zero_division")
    }
    if options.multilabel:
        settings["task"] = "multilabel"
        settings["ignore_label"] = None if options.ignore_label is None else IGNORED
    return settings | {"labels": source.labels, "pos_label": source.pos_label}


def _output(options: argparse.Namespace) -> str:
    return "y_pred" if options.pred else "y_score"


class Held:
    def __init__(self, rows: Batch, settings: dict[str, Any], options: argparse.Namespace) -> None:
        self.batch, self.models, self._output = rows, list(rows.models), _output(options)
        self._options = options
        self.settings: dict[str, Any] = settings | {"sample_weight": rows.weights}

    def evaluate(
        self,
        model: str,
        names: Names,
        *,
        by_group: bool = False,
        per_label: bool = False,
        level: float | None = None,
    ) -> Any:
        arguments: dict[str, Any] = {
            self._output: self.batch.models[model],
            "metrics": metrics_named(names, self._options),
            **self.settings,
        }
        if level is not None:
            arguments |= {"level": level, "rng": _SEED}
        if by_group:
            return ss.evaluate_groups(self.batch.truth, groups=self.batch.groups, **arguments)
        return (ss.evaluate_labels if per_label else ss.evaluate)(self.batch.truth, **arguments)

    def compare(self, names: dict[str, Names], level: float) -> Any:
        """With the first model, on the metrics that all of them have."""
        first, *others = names.values()
        shared = first and [n for n in first if all(n in (other or ()) for other in others)]
        arguments: dict[str, Any] = {
            "metrics": metrics_named(shared, self._options),
            "baseline": self.models[0],
            "level": level,
            "rng": _SEED,
        }
        return ss.compare_models(self.batch.truth, self.batch.models, **arguments, **self.settings)


class Streamed:
    """An accumulator for each model. `table` counts predicted labels, if --plot will draw them."""

    def __init__(
        self,
        models: list[str],
        batches: Iterable[Batch],
        settings: dict[str, Any],
        options: argparse.Namespace,
        workspace: Workspace,
    ) -> None:
        # The system may not get back the memory of the batches that were held at first.
        share = max(int(workspace.scoring_bytes * (1 - _HELD_SHARE)) // len(models), LEAST_MEMORY)
        if options.metrics and not options.plot:  # it then keeps only what these need
            required = [requirement.metric for requirement in options.require]
            settings = settings | {"metrics": metrics_named(options.metrics + required, options)}
        self.models, self.table, self._options = models, ss.Confusion([], []), options
        with ExitStack() as stack:
            self.accumulators = {
                model: stack.enter_context(ss.Accumulator(share, **settings)) for model in models
            }
            for batch in batches:
                self._add(batch)
            workspace.enter_context(stack.pop_all())

    def _add(self, batch: Batch) -> None:
        for model, accumulator in self.accumulators.items():
            values = batch.models[model]
            rows = {_output(self._options): values, "sample_weight": batch.weights}
            accumulator.update(batch.truth, groups=batch.groups or None, **rows)
            if self._options.plot and self._options.pred:
                self.table += ss.Confusion(batch.truth, values, sample_weight=batch.weights)

    def evaluate(
        self,
        model: str,
        names: Names,
        *,
        by_group: bool = False,
        per_label: bool = False,
        level: float | None = None,
    ) -> Any:
        accumulator, metrics = self.accumulators[model], metrics_named(names, self._options)
        arguments: dict[str, Any] = {} if level is None else {"level": level, "rng": _SEED}
        if by_group:
            return accumulator.evaluate_groups(metrics, **arguments)
        return (accumulator.evaluate_labels if per_label else accumulator.evaluate)(
            metrics, **arguments
        )
