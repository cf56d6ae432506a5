"""Exact metrics of Dask arrays and Series. This needs the ``dask`` extra."""

from scoresweep._dask.api import confusion, evaluate

__all__ = ["confusion", "evaluate"]
