from scoresweep._kernels.arrays.columns import Column
from scoresweep._types import Array

def keep_turning_points(
    tp: Array, fp: Array, scores: Array, by_tp_alone: bool, first: int, start: int, stop: int
) -> tuple[int, int]: ...
def trapezoid(x: Column, y: Column, start: int, stop: int) -> tuple[float, bool, bool]: ...
