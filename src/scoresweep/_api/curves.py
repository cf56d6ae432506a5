"""The curves of the labels of an Accumulator and of Dask, whose rows are never all in memory."""

from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.settings import Settings
from scoresweep._results.label_curves import LabelCurves, check_has_columns
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import Question, Summarised
from scoresweep._summaries.corners import KeepCorners


class CurvesQuestion(Question):
    """It asks for the corners of the curves, as if they were the values of two metrics."""

    @classmethod
    def of(cls, settings: Settings, most_rises: int | None = None) -> "CurvesQuestion":
        return cls(settings, tuple(map(_corners(most_rises).with_average, ("macro", "micro"))))

    def plan(self, problem: Problem) -> Plan:
        check_has_columns(problem)
        assert self.metrics is not None
        can_pool = problem.ignored_columns is None
        return problem.plan(self.metrics if can_pool else self.metrics[:1])


def _corners(most_rises: int | None) -> Record:
    formula = OfCurve((KeepCorners(most_rises),))
    name = "label_curves" if most_rises is None else f"label_curves@{most_rises}"
    return Record(name, "The corners of a curve.", formula, call=(_corners, (most_rises,)))


def label_curves_of_batches(source: Summarised) -> LabelCurves:
    found = {
        scope: source.sweep(scope, statistics).values[statistics.folds[0]]
        for scope, statistics in source.plan.statistics.items()
    }
    return LabelCurves._of_corners(source.merged, found[Scope.EACH_LABEL], found.get(Scope.POOLED))
