from scoresweep._types import Array

def write_placements(
    order: Array, weights: Array | None, start: int, stop: int, left: Array, out: Array
) -> int: ...
