from scoresweep._kernels.arrays.columns import Column
from scoresweep._types import Array

def turning_points(
    tp: Array, fp: Array, by_tp_alone: bool, first: int, start: int, stop: int
) -> Array: ...
def trapezoid(x: Column, y: Column, start: int, stop: int) -> tuple[float, bool, bool]: ...
