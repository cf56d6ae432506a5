from scoresweep._kernels.columns import Column
from scoresweep._types import Array

MISSING: int

def write_marks(
    entries: Column, start: int, stop: int, ignored: int | None, out: Array
) -> bool: ...
def count_by_label(
    truth: Array, pred: Array, weights: Array, groups: Array, out: Array
) -> None: ...
def count_by_row(truth: Array, pred: Array, out: Array) -> None: ...
