"""Resample ordered rows, and find each row's influence on an area."""
