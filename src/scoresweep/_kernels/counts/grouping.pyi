from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._types import Array

def number_labels(
    labels: Column, start: int, stop: int, low: int, seen: Array, out: Array
) -> None: ...
def add_by_group(
    groups: Array, cells: Array | None, amounts: Column | None, totals: Array
) -> None: ...
def count_at_threshold(
    rows: Rows, start: int, groups: Array, last_key: int, totals: Array
) -> bool: ...
def count_by_group(
    groups: Column, truth: Column, pred: Column, amounts: Column | None, margins: Array
) -> None: ...
def spread_groups(margins: Array, out: Array) -> None: ...
