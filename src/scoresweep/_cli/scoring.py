"""Hand the batches to the library: all at once while they fit in memory, and else as a stream."""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import scoresweep as ss
from scoresweep._cli.batches import Batch, Input, gathered
from scoresweep._cli.labels import IGNORED
from scoresweep._cli.user_metrics import metrics_named
from scoresweep._cli.workspace import LEAST_MEMORY_LIMIT, Workspace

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
    if isinstance(rows, Streamed):
        reports = {m: rows.evaluate(m, names[m], per_label=options.per_label) for m in rows.models}
        return Results(reports, None, rows)
    if not (options.by or options.per_label):
        return summarise(rows, names, options.level)
    kind = {"by_group": bool(options.by), "per_label": options.per_label}
    reports = {m: rows.evaluate(m, names[m], level=options.level, **kind) for m in rows.models}
    is_compared = options.level is not None and len(rows.models) > 1
    return Results(reports, rows.compare(names, options.level) if is_compared else None, rows)


def _metric_names(rows: "Held | Streamed", model: str, options: argparse.Namespace) -> Names:
    """The defaults depend on the model, since only probabilities have losses."""
    names: Names = options.metrics
    if not options.require:
        return names
    usual = names or rows.evaluate(model, None, per_label=options.per_label)
    return list(dict.fromkeys([*usual, *(requirement.metric for requirement in options.require)]))


def summarise(rows: "Held", names: dict[str, Names], level: float | None) -> Results:
    """Of all the rows together."""
    if level is None or len(rows.models) == 1:
        return Results({m: rows.evaluate(m, names[m], level=level) for m in names}, None, rows)
    comparison = rows.compare(names, level)
    return Results(dict(comparison.reports), comparison, rows)


def _take(source: Input, options: argparse.Namespace, workspace: Workspace) -> "Held | Streamed":
    must_hold = options.by or options.level or options.report or options.graded
    must_hold = must_hold or (options.plot and (options.proba or options.multilabel))
    batches, held, size = iter(source), [], 0
    for batch in batches:
        held.append(batch)
        size += batch.size
        if size > workspace.scoring_bytes * _HELD_SHARE and not must_hold:
            rest = itertools.chain(_drained(held), batches)
            return Streamed(
                list(batch.models), rest, _settings(source, options), options, workspace
            )
    return Held(gathered(held), _settings(source, options), options)


def _drained(batches: list[Batch]) -> Iterator[Batch]:
    batches.reverse()
    while batches:
        yield batches.pop()


def _settings(source: Input, options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that say what the input is."""
    settings = {
        name: getattr(options, name)
        for name in ("threshold", "pos_label", "from_logits", "zero_division")
    }
    if options.multilabel:
        settings["task"] = "multilabel"
        settings["ignore_label"] = None if options.ignore_label is None else IGNORED
    return settings | {"labels": source.labels}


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
        share = max(
            int(workspace.scoring_bytes * (1 - _HELD_SHARE)) // len(models), LEAST_MEMORY_LIMIT
        )
        if options.metrics and not options.plot:  # it then keeps only what these need
            required = [requirement.metric for requirement in options.require]
            settings = settings | {"metrics": metrics_named(options.metrics + required, options)}
        self.models, self.table, self._options = models, ss.Confusion([], []), options
        self.accumulators = {
            model: workspace.enter_context(ss.Accumulator(share, workspace.folder(), **settings))
            for model in models
        }
        for batch in batches:
            for model, values in batch.models.items():
                output = {_output(options): values, "sample_weight": batch.weights}
                self.accumulators[model].update(batch.truth, **output)
                if options.plot and options.pred:
                    self.table += ss.Confusion(batch.truth, values, sample_weight=batch.weights)

    def evaluate(self, model: str, names: Names, *, per_label: bool = False) -> Any:
        accumulator = self.accumulators[model]
        evaluate = accumulator.evaluate_labels if per_label else accumulator.evaluate
        return evaluate(metrics_named(names, self._options))
