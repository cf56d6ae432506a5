"""Hand the batches to the library: all at once while they fit in memory, and else as a stream."""

import argparse
import itertools
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, Literal

import scoresweep as ss
from scoresweep._cli.batches import Batch, Input, gathered
from scoresweep._cli.labels import IGNORED
from scoresweep._cli.messages import Reread
from scoresweep._cli.user_metrics import metrics_named
from scoresweep._cli.workspace import Workspace
from scoresweep._limits import LEAST_MEMORY

# Joining the held batches copies them, and scoring them takes about as much again.
_HELD_SHARE = 1 / 4
SEED = 0  # of the bootstrap, so that the same files give the same intervals

Metrics = list[str | ss.Metric] | None  # None leaves the choice to the library
Split = Literal["groups", "labels"] | None


def wanted_metrics(rows: "Held | Streamed", model: str, options: argparse.Namespace) -> Metrics:
    """The defaults depend on the model, since only probabilities have losses."""
    names = options.metrics
    if options.require:
        usual = names or rows.evaluate(model, None, "labels" if options.per_label else None)
        names = list(dict.fromkeys([*usual, *(r.metric for r in options.require)]))
    return metrics_named(names, options)


def take(source: Input, options: argparse.Namespace, workspace: Workspace) -> "Held | Streamed":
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
    has_models = len(options.score) > 1 and not is_matrix
    pairs_rows = options.level and (options.per_label if options.mean else has_models)
    draws_rows = options.plot and not options.pred and not is_matrix and options.by
    return bool(options.report or pairs_rows or draws_rows)


def _has_intervals(batch: Batch, settings: dict[str, Any], options: argparse.Namespace) -> bool:
    """Whether an accumulator gives all the intervals that are wanted, as a trial shows."""
    if options.level is None or options.mean:
        return True
    model = next(iter(batch.models))
    with Workspace(options.memory_limit) as workspace, warnings.catch_warnings(action="ignore"):
        try:
            trial = Streamed([model], [batch], settings, options, workspace)
            metrics = wanted_metrics(trial, model, options)
            trial.evaluate(model, metrics, "labels" if options.per_label else None, options.level)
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


def _sampling(level: float | None) -> dict[str, Any]:
    return {} if level is None else {"level": level, "rng": SEED}


def _evaluator(owner: Any, split: Split) -> Any:
    """The library and an accumulator name theirs alike."""
    return getattr(owner, f"evaluate_{split}" if split else "evaluate")


class Held:
    def __init__(self, rows: Batch, settings: dict[str, Any], options: argparse.Namespace) -> None:
        self.batch, self.models, self._output = rows, list(rows.models), _output(options)
        self.settings: dict[str, Any] = settings | {"sample_weight": rows.weights}

    def evaluate(
        self, model: str, metrics: Metrics, split: Split = None, level: float | None = None
    ) -> Any:
        arguments = {self._output: self.batch.models[model], **self.settings, **_sampling(level)}
        if split == "groups":
            arguments["groups"] = self.batch.groups
        return _evaluator(ss, split)(self.batch.truth, metrics=metrics, **arguments)

    def compare(self, metrics: Metrics, level: float) -> Any:
        """Each model with the first."""
        arguments = self.settings | _sampling(level)
        return ss.compare_models(self.batch.truth, self.batch.models, metrics=metrics, **arguments)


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
        self.memory_share, self.labels = share, settings["labels"]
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
        self, model: str, metrics: Metrics, split: Split = None, level: float | None = None
    ) -> Any:
        return _evaluator(self.accumulators[model], split)(metrics, **_sampling(level))
