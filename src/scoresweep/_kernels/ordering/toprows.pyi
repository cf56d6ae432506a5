from scoresweep._kernels.ordering.segments import Segments
from scoresweep._types import Array

def find_places(
    segments: Segments, depth: int, ideal: bool, last_key: int
) -> tuple[Array, Array]: ...
