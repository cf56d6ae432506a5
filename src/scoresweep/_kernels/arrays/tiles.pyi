from scoresweep._types import Array

class Matrix:
    rows: int
    width: int
    def __init__(self, array: Array) -> None: ...

def copy_columns(array: Array, numbers: Array) -> Array: ...
