from scoresweep._kernels.arrays.rows import Rows
from scoresweep._types import Array

class BucketMap:
    size: int
    def __init__(self, sorted_sample: Array, wanted: int) -> None: ...

class Lane:
    def __init__(self, buckets: BucketMap, rows: Rows, capacity: int) -> None: ...
    def scatter(self, rows: Rows, start: int, stop: int) -> bool: ...
