"""From batches to one report for each model."""

import argparse
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from scoresweep._cli.batches import Batch
from scoresweep._cli.figures import Outline, outline
from scoresweep._cli.spelling import read_groups, read_label
from scoresweep._engines.counted import evaluate_cells
from scoresweep._engines.groups import evaluate_groups
from scoresweep._engines.streamed.accumulator import Accumulator
from scoresweep._extras import load
from scoresweep._inputs.arrays import concatenate_exactly
from scoresweep._inputs.settings import Settings
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.group_report import GroupReport
from scoresweep._objects.report import Report
from scoresweep._objects.sweep import Sweep
from scoresweep._summaries.cells import Cells


class Model(NamedTuple):
    name: str
    report: Report | GroupReport
    picture: Outline | Confusion | None


def score(batches: Iterable[Batch], options: argparse.Namespace, memory_limit: int) -> list[Model]:
    given = options.pos_label
    pos_label = None if given is None else read_label(given.strip(), options.decimal)
    if options.by is not None:
        return _by_group(list(batches), options, pos_label)
    if options.pred is not None:
        return [_from_labels(batches, options, pos_label)]
    with ExitStack() as stack:
        share = max(memory_limit // len(options.score), 1)
        sums = [
            stack.enter_context(
                Accumulator(share, None, pos_label, zero_division=options.zero_division)
            )
            for _ in options.score
        ]
        for batch in batches:
            for accumulator, scores in zip(sums, batch.models, strict=True):
                accumulator.update(batch.truth, scores, batch.weights)
        return [
            Model(
                name,
                accumulator.evaluate(options.metrics, threshold=options.threshold),
                _outline(accumulator) if options.plot else None,
            )
            for name, accumulator in zip(options.score, sums, strict=True)
        ]


def _outline(accumulator: Accumulator) -> Outline:
    areas = accumulator.evaluate(["roc_auc", "average_precision"])
    return Outline(outline(accumulator._ranges()), *areas.values())


def _from_labels(batches: Iterable[Batch], options: argparse.Namespace, pos_label: Any) -> Model:
    tables = (Confusion(b.truth, b.models[0], sample_weight=b.weights) for b in batches)
    table = sum(tables, Confusion([], []))
    settings = Settings(pos_label=pos_label, zero_division=options.zero_division)
    report = evaluate_cells(
        Cells(*table._cells), options.weight is not None, options.metrics, settings
    )
    return Model(options.pred, report, table)


def _by_group(batches: list[Batch], options: argparse.Namespace, pos_label: Any) -> list[Model]:
    truth, groups = _joined([b.truth for b in batches]), read_groups([b.groups for b in batches])
    weights = None if options.weight is None else _joined([b.weights for b in batches])
    shared = {"pos_label": pos_label, "sample_weight": weights}
    kind = "y_score" if options.score else "y_pred"
    models = []
    for index, name in enumerate(options.score or [options.pred]):
        values = _joined([batch.models[index] for batch in batches])
        picture: Outline | Confusion | None = None
        chosen = {kind: values, "metrics": options.metrics, "threshold": options.threshold}
        report = evaluate_groups(
            truth, groups=groups, zero_division=options.zero_division, **chosen, **shared
        )
        if options.plot and options.score:
            sweep = Sweep(truth, values, **shared)
            picture = Outline(outline([sweep._tally]), sweep.roc_auc(), sweep.average_precision())
        elif options.plot:
            picture = Confusion(truth, values, **shared)
        models.append(Model(name, report, picture))
    return models


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return concatenate_exactly(parts)
    return load("pyarrow", "cli").chunked_array(parts)
