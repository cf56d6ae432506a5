from scoresweep._types import Array

def find_places(
    records: Array, ends: Array, depth: int, ideal: bool, last_key: int
) -> tuple[Array, Array]: ...
