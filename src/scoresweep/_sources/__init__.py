"""Where checked rows come from: memory, temporary files or Dask."""
