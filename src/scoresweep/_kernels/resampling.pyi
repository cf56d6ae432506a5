from scoresweep._types import Array

def resampled_sums(
    draws: Array, units: Array, cells: Array, amounts: Array, out: Array
) -> None: ...
def resampled_areas(
    draws: Array, entries: Array, weights: Array | None, area: int, out: Array
) -> None: ...
