"""The rows of one call, read once as a binary, a multiclass or a multilabel problem."""
