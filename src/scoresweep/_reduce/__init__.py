"""Threaded drivers that reduce checked rows to counts, sweeps and sums."""
