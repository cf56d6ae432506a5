"""Turn what users pass into checked arrays. No metric is computed here."""
