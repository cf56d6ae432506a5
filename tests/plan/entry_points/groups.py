"""One group among two, from any source."""

import numpy as np


def score(source, case, metrics):
    """The case is one group, between the rows of another that holds the same rows in reverse."""
    rows = np.arange(len(case.y))
    both = case.part(np.column_stack([rows, rows[::-1]]).ravel())
    by = source(both, metrics, groups=np.tile([7, 3], len(rows)))
    np.testing.assert_allclose(*np.array(list(by.values())).T, rtol=1e-12, atol=1e-15)
    return by.to_dict()[7]
