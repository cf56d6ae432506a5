from collections.abc import Sequence

from scoresweep._types import Array

def plain_numbers(values: Sequence[object]) -> Array | None: ...
