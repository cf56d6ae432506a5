"""Counts and sweeps as plain data, and the formulas that follow from them."""
