"""Give each row a term, and add the terms without rounding."""
