"""Reduce rows to the counts of each label."""
