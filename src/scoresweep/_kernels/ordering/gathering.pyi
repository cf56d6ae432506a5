from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._types import Array

MOST_SHIFT: int

def adjacent_segments(rows: Rows, edges: Array, grades: Column | None) -> Segments | None: ...

class Stretches:
    def __init__(
        self, rows: Rows, grades: Column | None, size: int, shift: int, counts: list[Array]
    ) -> None: ...
    def scatter(self, chunk: int, start: int, groups: Array) -> bool: ...
    def segments(self, stretch: int) -> Segments: ...
