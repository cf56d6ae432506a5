"""The metrics of the top rows of a ranking. Where scores tie, each is a mean over their orders."""

from collections.abc import Callable
from typing import NamedTuple

from scoresweep._types import Array


class Places(NamedTuple):
    """The places of a ranking that a relevant row can take. Each field but the first is a mean."""

    rank: Array  # from 1
    relevant: Array  # 1 if the row here is relevant
    grade: Array
    hits: Array  # if the row here is relevant, how many are up to and with it
    first: Array  # 1 if the row here is the first relevant one


class Top(NamedTuple):
    """The sum of a term over the places up to rank `depth`."""

    term: Callable[[Places], Array]
    depth: float
    only_first: bool = False  # whether the term is 0 after the first relevant row
    per_relevant: bool = False  # whether the sum is divided by the number of relevant rows
    ideal: bool = False  # whether the rows are ranked by their grades instead
