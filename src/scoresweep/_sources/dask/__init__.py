"""The tasks and graphs behind `scoresweep.dask`."""
