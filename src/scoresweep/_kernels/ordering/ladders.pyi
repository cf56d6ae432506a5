from scoresweep._kernels.arrays.entries import Entries
from scoresweep._types import Array, ArrayLike

class Ladders:
    places: int
    def __init__(
        self,
        entries: Entries,
        first: int,
        last: int,
        positives: ArrayLike,
        rungs: Entries | None = None,
        masked: bool = False,
    ) -> None: ...
    def count(
        self, start: int, stop: int, tile_rows: int, out: Array, floors: Array | None = None
    ) -> bool: ...
    def thresholds(self, counts: Array, floors: Array, dtype: type) -> Array: ...
    def count_wrong_pairs(self, start: int, stop: int, tile_rows: int, out: Array) -> bool: ...
    def sweep(self, counts: Array, wanted: int, out: Array) -> tuple[Array, Array, Array]: ...
