"""Exact metrics in bounded memory. Ranges of scores are independent, given the counts above."""
