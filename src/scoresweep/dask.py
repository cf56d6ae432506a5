"""Exact metrics of Dask arrays and Series. This needs the ``dask`` extra."""

from scoresweep._engines.partitioned.api import confusion, evaluate

__all__ = ["confusion", "evaluate"]
