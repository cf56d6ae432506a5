"""Exact metrics of Dask arrays and frames. This needs the ``dask`` extra."""

from scoresweep._engines.partitioned.api import confusion, evaluate, evaluate_labels

__all__ = ["confusion", "evaluate", "evaluate_labels"]
