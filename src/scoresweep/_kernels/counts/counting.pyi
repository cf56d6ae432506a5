from scoresweep._kernels.arrays.columns import Column
from scoresweep._types import Array

def count_pairs(
    truth: Column,
    pred: Column,
    weights: Column | None,
    start: int,
    stop: int,
    low: int,
    bits: int,
    real: bool,
    ignored: int | None = None,
) -> Array | None: ...
def count_margins(
    truth: Column,
    pred: Column,
    weights: Column | None,
    start: int,
    stop: int,
    low: int,
    bits: int,
    real: bool,
    ignored: int | None = None,
) -> Array | None: ...
def label_counts(
    margins: Array, row_margins: Array, low: int
) -> tuple[Array, Array, Array, Array, Array]: ...
def cell_counts(actual: Array, called: Array, amounts: Array, out: Array) -> None: ...
