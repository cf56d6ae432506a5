from scoresweep._types import Array

def sum_slopes(
    tp: Array, fp: Array, ends: Array, negative: Array, area: int, max_fpr: float
) -> Array: ...
def add_slopes(
    order: Array,
    weights: Array | None,
    ends: Array,
    negative: Array,
    area: int,
    max_fpr: float,
    factors: Array,
    out: Array,
) -> Array: ...
