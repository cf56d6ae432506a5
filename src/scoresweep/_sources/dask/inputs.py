"""Dask arrays and frames as the keys of their partitions, with their rows in one order.

A shuffle, which lies behind `set_index`, `sort_values`, `merge` and `groupby`, delivers rows in no
fixed order. Two inputs therefore agree only if the very same tasks shuffled both. Dask's optimiser
may give each selection of columns a shuffle of its own, so it is used only as far as it leaves all
the inputs with the same shuffles.
"""

import itertools
import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.containers import is_from
from scoresweep._extras import load
from scoresweep._sources.dask.graph import dask
from scoresweep._types import Array

PERSIST = (
    "Dask shuffles rows in no fixed order, so they cannot be matched by position. Put the inputs "
    "in one frame, call persist() on it after the shuffle, and then select its columns"
)


class Partitions(NamedTuple):
    """One input. `keys` and `chunks` have its axes, and a size that is not known is NaN."""

    collection: Any  # whose graph holds the keys
    keys: Array
    chunks: tuple[tuple[float, ...], ...]
    by_index: bool = False  # whether only its index vouches for the order of its rows


def is_array(value: Any) -> bool:
    return is_from("dask.array", "Array", value)


def is_frame(value: Any) -> bool:
    return any(is_from("dask.dataframe", kind, value) for kind in ("Series", "DataFrame"))


def read_sources(given: dict[str, Any]) -> dict[str, Partitions]:
    _check_order_of_files(given)
    for read in _simplified, _as_written:
        sources = {name: _source(value) for name, value in read(given).items()}
        shuffles = {
            name: _find_shuffles(source.collection, not math.isnan(sum(source.chunks[0])))
            for name, source in sources.items()
        }
        if not any(shuffles.values()):
            return sources | _fused_arrays(given)
        if len(set(shuffles.values())) == 1:
            return sources
    if not _share_an_index(list(given.values())):
        name = next(filter(shuffles.get, given))
        other = next(other for other in given if shuffles[other] != shuffles[name])
        raise ValueError(f"{name} and {other} do not come from the same shuffle. {PERSIST}")
    return {name: source._replace(by_index=True) for name, source in sources.items()}


def _find_shuffles(collection: Any, may_permute: bool) -> frozenset[str]:
    """The names of the tasks that receive shuffled rows. A persisted shuffle has no tasks left.

    They are found by the shape of the graph, since what Dask calls them is its own affair. A
    partition is a task whose key is a name and then its place, as Dask's collections have it.
    With `may_permute`, the collection may reorder its rows in a fixed way, as `array[order]` does.
    """
    graph = dict(collection.__dask_graph__())
    needs = {key: dask.core.get_dependencies(graph, key) for key in graph}
    partitions = list(filter(_is_partition, needs))
    # Rows that go by disk or network leave the graph, and their receivers wait at a barrier.
    barriers = {
        key
        for key, senders in needs.items()
        if not _is_partition(key) and sum(map(_is_partition, senders)) > 1
    }
    found = {
        key[0]
        for key in partitions
        if len(key) == 2 and needs[key] & barriers and not any(map(_is_partition, needs[key]))
    }
    if may_permute:
        return frozenset(found)
    # Rows that go by tasks reach several receivers, which each take a piece of the same senders.
    receivers = Counter(
        (key[0], frozenset().union(*(needs[piece] for piece in needs[key])))
        for key in partitions
        if len(key) == 2 and all(len(needs[piece]) == 1 for piece in needs[key])
    )
    for (name, senders), count in receivers.items():
        if count > 1 and sum(map(_is_partition, senders)) > 1:
            found.add(name)
    return frozenset(found)


def _is_partition(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) > 1


def _share_an_index(inputs: list[Any]) -> bool:
    """A default index may hold the same numbers as a column of ids, but does not mean them."""
    if not all(is_frame(value) and value.known_divisions for value in inputs):
        return False
    names = {value.index.name for value in inputs}
    return len(names) == 1 and None not in names


def _simplified(given: dict[str, Any]) -> dict[str, Any]:
    """Frames that read only the columns they need, and read them once for all.

    The optimiser's later stages are left out, since they regroup each input's Parquet files by the
    size of its own columns.
    """
    frames = {name: value for name, value in given.items() if is_frame(value)}
    if not frames:
        return given
    together = load("dask.dataframe", "dask").map_partitions(
        _never_run,
        *frames.values(),
        meta=(None, "f8"),
        align_dataframes=False,
        enforce_metadata=False,
        transform_divisions=False,
        clear_divisions=True,
    )
    simplified = zip(frames.items(), together.simplify().expr.dependencies(), strict=True)
    return given | {name: type(frame)(expression) for (name, frame), expression in simplified}


def _never_run(*partitions: Any) -> None:
    """It only shows the optimiser which inputs are needed together."""


def _as_written(given: dict[str, Any]) -> dict[str, Any]:
    """Without the optimiser, what the caller wrote once runs once."""
    return given


def _fused_arrays(given: dict[str, Any]) -> dict[str, Partitions]:
    arrays = {name: value for name, value in given.items() if is_array(value)}
    return dict(zip(arrays, map(_source, dask.optimize(*arrays.values())), strict=True))


def _source(value: Any) -> Partitions:
    if is_array(value):
        keys = [(value.name, *index) for index in np.ndindex(value.numblocks)]
        return Partitions(value, np.fromiter(keys, object).reshape(value.numblocks), value.chunks)
    parts = _with_sizes_measured(value).to_delayed(optimize_graph=False)
    chunks = ((math.nan,) * len(parts), *([(len(value.columns),)] if value.ndim == 2 else []))
    grid = np.fromiter((part.key for part in parts), object).reshape(*map(len, chunks))
    return Partitions(parts[0], grid, chunks)


def _with_sizes_measured(frame: Any) -> Any:
    """`repartition(partition_size=...)` measures the partitions that the whole optimiser makes.

    It would drop rows if it then cut any others, so its part of the frame is optimised in full.
    """
    expression = frame.expr
    for step in frame.expr.walk():
        if isinstance(getattr(step, "partition_size", None), (int, float, str)):
            expression = expression.substitute(step, step.optimize(fuse=False))
    return type(frame)(expression)


def _check_order_of_files(given: dict[str, Any]) -> None:
    """Parquet files that are read with filesystem="arrow" come as the directory lists them."""
    files = {name: _unsorted_files(value) for name, value in given.items() if is_frame(value)}
    for name, other in itertools.product(filter(files.get, files), given):
        if files.get(other) != files[name]:
            raise ValueError(
                f"Dask reads the files of {name} in the order in which their directory lists them, "
                f"not by name, and nothing shows that {other} has that order. Read them without "
                "filesystem='arrow', or pass both as columns of that one frame"
            )


def _unsorted_files(frame: Any) -> set[tuple[str, ...]]:
    """The paths of each list of PyArrow's fragments that the frame reads out of order."""
    listed = (
        tuple(fragment.path for fragment in fragments)
        for step in frame.expr.walk()
        if isinstance(fragments := getattr(step, "fragments", None), np.ndarray)
        and not step.known_divisions
    )
    by_name = dask.utils.natural_sort_key
    return {paths for paths in listed if list(paths) != sorted(paths, key=by_name)}
