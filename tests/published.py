"""Two tables from the literature, as rows."""

import numpy as np


def hanley_mcneil():
    """Hanley and McNeil (1982): ratings 1 to 5 of normal and abnormal CT images."""
    counts = [33, 6, 6, 11, 2, 3, 2, 2, 11, 33]
    return np.repeat([0] * 5 + [1] * 5, counts), np.repeat([1, 2, 3, 4, 5] * 2, counts)


def liver_scans():
    """Altman and Bland (1994): TP 231, FN 27, FP 32, TN 54."""
    counts = [231, 27, 32, 54]
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
