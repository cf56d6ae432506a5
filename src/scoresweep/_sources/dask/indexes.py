"""Compare the indexes of Dask frames across their partitions, by the rule for frames in memory.

No task sees a whole index. So each block hashes the labels that differ between two inputs, and
keeps the lowest hashes of each side. Those of the whole index are among them.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from scoresweep._extras import load
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array
from scoresweep.exceptions import InputError

KEPT_HASHES = 4096
_NO_HASHES = np.empty(0, np.uint64)


class IndexSketch(NamedTuple):
    """One input's index in some adjacent blocks."""

    hashes: Array  # the lowest, of the labels that the other input does not have in their places
    # Where the index starts and stops if it only counts rows, perhaps afresh in each partition.
    run: tuple[int, int] | None

    def join(self, later: "IndexSketch") -> "IndexSketch":
        first, second, run = self.run, later.run, None
        if first and second and second[0] in (0, first[1]):
            run = first[0], second[1]
        return IndexSketch(np.union1d(self.hashes, later.hashes)[:KEPT_HASHES], run)

    @property
    def counts_rows(self) -> bool:
        return self.run is not None and self.run[0] == 0


IndexPairs = dict[tuple[str, str], tuple[IndexSketch, IndexSketch]]


def compare_indexes(inputs: dict[str, Any]) -> IndexPairs:
    """Of one block."""
    indexes = {name: rows.index for name, rows in inputs.items() if hasattr(rows, "iloc")}
    return {
        (first, second): _compare(indexes[first], indexes[second])
        for first, second in itertools.combinations(indexes, 2)
        if len(indexes[first]) and indexes[first].nlevels == indexes[second].nlevels
    }


def join_pairs(first: IndexPairs, later: IndexPairs) -> IndexPairs:
    return (
        first
        | later
        | {
            names: (first[names][0].join(later[names][0]), first[names][1].join(later[names][1]))
            for names in first.keys() & later.keys()
        }
    )


def check_pairs(pairs: IndexPairs) -> None:
    for (first_name, name), (first, second) in pairs.items():
        shared = len(np.intersect1d(first.hashes, second.hashes))
        if first.counts_rows != second.counts_rows:
            # A count of the rows says nothing, unless the other index has just those numbers.
            shared *= shared == len(first.hashes) == len(second.hashes)
        if shared and not (first.counts_rows and second.counts_rows):
            raise InputError(
                Message(
                    "{} shares index labels with {}, but has them in other places. Join the two in "
                    "one frame. If that frame is shuffled, persist it whole, and not its columns "
                    "one by one. To pair by position, call reset_index(drop=True) on both",
                    Keyword(name),
                    Keyword(first_name),
                )
            )


def _compare(first: Any, second: Any) -> tuple[IndexSketch, IndexSketch]:
    hashes = [_NO_HASHES, _NO_HASHES]
    if not first.equals(second):
        both = first.append(second)  # in one dtype, so that equal labels hash alike
        codes, distinct = both.factorize()
        sides = codes.reshape(2, -1)
        of_label = load("pandas", "dask").util.hash_pandas_object(distinct, index=False).to_numpy()
        moved = [side[(sides[0] != sides[1]) & (side >= 0)] for side in sides]
        hashes = [np.unique(of_label[side])[:KEPT_HASHES] for side in moved]
    return IndexSketch(hashes[0], _run_of(first)), IndexSketch(hashes[1], _run_of(second))


def _run_of(index: Any) -> tuple[int, int] | None:
    if index.dtype.kind not in "iu" or index.hasnans:
        return None
    start, stop = int(index[0]), int(index[-1]) + 1
    is_run = stop - start == len(index) and index.is_monotonic_increasing and index.is_unique
    return (start, stop) if is_run else None
