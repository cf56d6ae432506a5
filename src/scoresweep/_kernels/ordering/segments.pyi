from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._types import Array

class Cursors:
    start: int
    stop: int
    def __init__(self, groups: int) -> None: ...
    def count(self, groups: Column, start: int, stop: int) -> bool: ...

class Segments:
    ends: Array
    memory: Array
    def __init__(self, lanes: list[Cursors], weighted: bool) -> None: ...
    def place(
        self,
        lane: Cursors,
        rows: Rows,
        groups: Column,
        start: int,
        stop: int,
        grades: Column | None = None,
    ) -> bool: ...
    def is_full(self) -> bool: ...
    def records(self, group: int) -> tuple[Array, Array]: ...
    def sweep(
        self, first: int, last: int, most: int, wanted: int, out: Array, keep_points: bool
    ) -> tuple[Array, Array, Array, Array] | None: ...
