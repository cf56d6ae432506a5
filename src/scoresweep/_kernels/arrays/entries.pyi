from scoresweep._types import Array

class Entries:
    weighted: bool
    def __init__(
        self,
        scores: Array,
        truth: Array,
        weights: Array | None,
        softmax: Array | None,
        has_missing: bool,
    ) -> None: ...

def rank_logits(values: Array, softmax: Array) -> None: ...
