"""scikit-learn's rule for a matrix of class scores: its columns follow the sorted labels."""

import numpy as np

from scoresweep._data.alignment import check_column_order, class_names
from scoresweep._data.labels import Labels, describe, read_label_list
from scoresweep._summaries.matrices import check_columns, match_classes
from scoresweep._types import Array, ArrayLike


def column_numbers(
    truth: Labels, labels: ArrayLike | None, name: str, given: ArrayLike, columns: int | None
) -> Array:
    """Each row's column. `given` is the caller's matrix; without `columns`, any number will do."""
    listed = None if labels is None else read_label_list(labels, truth.kind)
    if listed is not None and (listed[1:] < listed[:-1]).any():
        raise ValueError(
            f"labels must be sorted, because the columns of {name} are read in that order: "
            f"{describe(np.sort(listed))}. Reorder both, or use evaluate, which follows labels"
        )
    classes, numbers = match_classes(truth, listed)
    if columns is not None:
        check_columns(name, columns, classes, labels is not None)
    check_column_order(name, class_names(given), classes, cure="reorder them to match")
    return numbers
