"""The public list of metrics."""

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import examples
from scoresweep._public import public
from scoresweep._results.table import Table


@public
def list_metrics() -> Table:
    """List every metric that can be asked for by name.

    A name that has a parameter is listed with one value of it, as "f2" and "accuracy@5" are. A
    ratio per label, such as "recall", and a metric that needs scores can also take one of the
    averages "_micro", "_macro", "_weighted" and "_samples". The average goes before any "@".

    Returns
    -------
    Table
        Its columns are "name", "needs", "range", "direction" and "definition". The direction says
        whether a "higher" or a "lower" value is better, or "neither".

    See Also
    --------
    evaluate : Computes the metrics that you name.

    Examples
    --------
    >>> table = ss.list_metrics()
    >>> dict(zip(table["name"], table["direction"]))["log_loss"]
    'lower'
    """
    columns = {name: np.array(texts, object) for name, texts in listed_columns().items()}
    return Table._of(_title="Metrics by name", _columns=columns)


def listed_columns() -> dict[str, list[str]]:
    rows = []
    for metric in examples():
        low, high = metric.bounds
        facts = (
            _needs(metric),
            f"{low:g} to {high:g}",
            {True: "higher", False: "lower", None: "neither"}[metric.higher_is_better],
        )
        rows.append((metric.name, *facts, metric.definition))
        rows += [(alias, *facts, f"Another name for {metric.name}.") for alias in metric.aliases]
    titles = "name", "needs", "range", "direction", "definition"
    return dict(zip(titles, map(list, zip(*rows, strict=True)), strict=True))


def _needs(metric: Record) -> str:
    if metric.of_predictions:
        return "predicted labels"
    if metric.needs_probabilities:
        return "probabilities"
    return "multiclass scores" if metric.ranks_classes else "scores"
