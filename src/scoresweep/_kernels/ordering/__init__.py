"""Order rows by score, and sweep the thresholds."""
