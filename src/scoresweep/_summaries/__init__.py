"""The two summaries, counts and the threshold sweep, and the formulas derived from them."""
