"""Many metrics at once, for all rows or for each group."""
