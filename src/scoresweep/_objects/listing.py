"""The public list of metrics."""

import numpy as np

from scoresweep._catalogue.listing import listed_columns
from scoresweep._objects.table import Table
from scoresweep._public import public


@public
def list_metrics() -> Table:
    """List every metric that can be asked for by name.

    A name with a parameter is listed with one value of it, as "f2" and "accuracy@5" are. Names that
    are a ratio for each label, or that need scores, may take the average "_micro", "_macro",
    "_weighted" or "_samples", which goes before any "@".

    Returns
    -------
    Table
        With the columns "name", "needs", "range", "direction" and "definition". The direction says
        whether a "higher" or a "lower" value is better.

    Examples
    --------
    >>> table = ss.list_metrics()
    >>> dict(zip(table["name"], table["direction"]))["log_loss"]
    'lower'
    """
    columns = {name: np.array(texts, object) for name, texts in listed_columns().items()}
    return Table._of(_title="Metrics by name", _columns=columns)
