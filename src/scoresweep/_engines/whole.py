"""Many metrics of all the rows together."""

from collections.abc import Callable, Iterable

from scoresweep._catalogue.plan import Engine, Scope
from scoresweep._catalogue.records import OfSums
from scoresweep._docstrings import documented
from scoresweep._engines.reports import make_report, solve
from scoresweep._inputs.settings import Settings, Task
from scoresweep._objects.report import Report
from scoresweep._problems.problem import Problem
from scoresweep._problems.reading import read_problem
from scoresweep._public import public
from scoresweep._reduce.ordering import read_sweep
from scoresweep._summaries.cells import CoveredCounts
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._types import Array, ArrayLike, Label, ZeroDivision


class Whole(Engine):
    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return derive(self._problem.counts)

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        if scope is Scope.EACH_LABEL:
            return self._problem.ranked.sweep_columns(lambda rows: read_sweep(rows, reads))
        return read_sweep(self._problem.rows_of(scope), reads)

    def sums(self, formula: OfSums) -> Array:
        return self._problem.terms(formula).total()


@public
@documented
def evaluate(
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    y_pred: ArrayLike | None = None,
    metrics: str | Iterable[str] | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Report:
    """Compute many metrics at once, for a binary, multiclass or multilabel task.

    Metrics of hard labels need `y_pred`, a `threshold`, or multiclass scores, whose highest column
    is then the prediction.

    Parameters
    ----------
    y_true/evaluate, y_score/evaluate
    y_pred/evaluate, metrics, threshold/evaluate, labels/evaluate
    pos_label/optional, sample_weight/evaluate, ignore_label/evaluate
    task, class_axis, from_logits, zero_division/evaluate

    Returns
    -------
    Report
        A read-only mapping from names to values. An undefined metric is NaN and comes with a
        warning.

    See Also
    --------
    evaluate_groups : The same metrics for each group of rows.
    evaluate_labels : The metrics of each label against the rest.
    list_metrics : The names that `metrics` takes.

    Examples
    --------
    >>> ss.evaluate([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9], threshold=0.5, metrics=["roc_auc", "f1"])
    4 rows, binary, threshold 0.5
    roc_auc  0.7500
    f1       0.5000
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    problem = read_problem(y_true, y_score, y_pred, sample_weight, settings)
    plan = problem.plan(metrics)
    found, weighted = solve(problem, plan, Whole(problem)), sample_weight is not None
    return make_report(plan, found, problem.total, weighted, problem.describe(), problem.threshold)
