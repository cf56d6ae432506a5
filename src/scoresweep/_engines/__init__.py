"""The ways to score rows: whole, by group, by label, resampled, streamed or partitioned."""
