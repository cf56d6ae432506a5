from scoresweep._types import Array

class Rows:
    size: int
    weighted: bool
    def __init__(
        self,
        truth: Array,
        scores: Array,
        weights: Array | None,
        positive: int,
        negative: int | None,
        ignored: int | None,
    ) -> None: ...
    def carry_numbers(self) -> None: ...
    def sample(self, keys: Array) -> int: ...
    def check(self, start: int, stop: int, positive: Array | None = None) -> bool: ...
    def collect(
        self, start: int, stop: int, at: int, scores: Array, positive: Array, weights: Array | None
    ) -> int: ...
    def store_scores(self, keys: Array, out: Array) -> None: ...
