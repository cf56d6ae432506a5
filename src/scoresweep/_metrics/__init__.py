"""The drop-in for `sklearn.metrics`: its signatures, conventions and warnings, a family a file."""
