from scoresweep._types import Array

NOT_WHOLE: int

class Column:
    size: int
    def __init__(self, array: Array) -> None: ...
