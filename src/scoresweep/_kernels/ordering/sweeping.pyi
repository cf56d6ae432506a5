from scoresweep._kernels.arrays.rows import Rows
from scoresweep._kernels.ordering.partition import Lane
from scoresweep._types import Array

class Direct:
    points: int
    positives: float
    negatives: float
    def __init__(self, rows: Rows) -> None: ...
    def areas(self, wanted: int) -> list[float]: ...
    def write_points(self, scores: Array, tp: Array, fp: Array) -> None: ...

class Buckets:
    size: int
    def __init__(self, rows: Rows, lanes: list[Lane]) -> None: ...
    def weigh(self, start: int, stop: int, out: Array) -> None: ...
    def most_points(self) -> Array: ...
    def sum_areas(
        self,
        start: int,
        stop: int,
        before: Array,
        positives: float,
        negatives: float,
        wanted: int,
        out: Array,
    ) -> None: ...
    def write_points(
        self, start: int, stop: int, before: Array, scores: Array, tp: Array, fp: Array
    ) -> int: ...
    def write_order(self, start: int, stop: int, out: Array) -> None: ...
