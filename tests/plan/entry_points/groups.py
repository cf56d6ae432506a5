"""One group among two."""

import numpy as np

import scoresweep as ss

OUT_OF_REACH = {}
TAKES_LABELS = HOLDS_ROWS = True


def score(case, names):
    """The case is one group, between the rows of another that holds the same rows in reverse."""
    rows = np.arange(len(case.y))
    both = case.part(np.column_stack([rows, rows[::-1]]).ravel())
    keys, options = np.tile([7, 3], len(rows)), both.all_options()
    by = ss.evaluate_groups(
        both.y, both.score, groups=keys, sample_weight=both.weights, metrics=names, **options
    )
    np.testing.assert_allclose(*np.array(list(by.values())).T, rtol=1e-12, atol=1e-15)
    return by.to_dict()[7]
