"""Batches kept within a memory limit. What does not fit goes to temporary files."""
