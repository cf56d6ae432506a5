"""scikit-learn's rule for a matrix of class scores: its columns follow the sorted labels."""

import numpy as np

from scoresweep._data.labels import Labels, describe, read_label_list
from scoresweep._summaries.matrices import check_columns, match_classes
from scoresweep._types import Array, ArrayLike


def sorted_labels(truth: Labels, labels: ArrayLike | None) -> tuple[Array | None, bool]:
    """`labels` in order, and whether it already was."""
    if labels is None:
        return None, True
    listed = read_label_list(labels, truth.kind)
    ordered = np.sort(listed)
    return ordered, bool((ordered == listed).all())


def match_sorted_columns(truth: Labels, labels: ArrayLike | None, name: str, columns: int) -> Array:
    """Each row's column number."""
    listed, in_order = sorted_labels(truth, labels)
    if listed is not None and not in_order:
        raise ValueError(f"labels must be sorted, as the columns of {name} are: {describe(listed)}")
    classes, numbers = match_classes(truth, listed)
    check_columns(name, columns, classes, labels is not None)
    return numbers
