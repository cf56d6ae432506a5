"""Metrics of a contingency table whose rows are gone."""

from collections.abc import Callable, Iterable

from scoresweep._catalogue.names import read_names
from scoresweep._catalogue.plan import Engine, Inputs, default_names, make_plan
from scoresweep._engines.reports import make_report, run_plan
from scoresweep._inputs.settings import Settings
from scoresweep._inputs.weights import check_total
from scoresweep._objects.report import Report
from scoresweep._problems.single_label import task_title
from scoresweep._summaries.cells import Cells, CoveredCounts, LabelCounts, cover
from scoresweep._types import Array

PREDICTIONS = Inputs(None, True)


class Counted(Engine):
    def __init__(self, table: CoveredCounts) -> None:
        self._table = table

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return derive(self._table)


def evaluate_cells(
    cells: Cells, weighted: bool, metrics: str | Iterable[str] | None, settings: Settings
) -> Report:
    total = float(cells.amounts.sum())
    check_total(total, zero=False)
    table = cover(LabelCounts(cells.labels, cells.counts()), None, settings.pos_label, None)
    binary = table.positive is not None
    defaults = default_names(PREDICTIONS, predictions_binary=binary)
    names = defaults if metrics is None else read_names(metrics)
    plan = make_plan(names, PREDICTIONS, settings.zero_division)
    reading = task_title(binary, len(table.labels))
    return make_report(plan, run_plan(plan, Counted(table)), total, weighted, reading, None)
