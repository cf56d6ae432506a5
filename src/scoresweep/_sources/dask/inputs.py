"""Dask arrays and frames as the keys of their partitions, with their rows in one order.

A shuffle, which lies behind `set_index`, `sort_values`, `merge` and `groupby`, delivers rows in no
fixed order. Two inputs therefore agree only if the very same tasks shuffled both. Dask's optimiser
does not promise that: it may give each selection of columns a shuffle of its own.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.containers import is_from
from scoresweep._extras import load
from scoresweep._sources.dask.graph import dask
from scoresweep._types import Array
from scoresweep._warnings import warn

# How the names begin of the tasks that deliver a shuffle's or a join's rows.
SHUFFLES = {
    "broadcastjoin",
    "diskshuffle",
    "hashjoinp2p",
    "p2pshuffle",
    "simpleshuffle",
    "taskshuffle",
}
PERSIST = (
    "Dask shuffles rows in no fixed order, so they cannot be matched by position. Put the inputs "
    "in one frame, call persist() on it after the shuffle, and then select its columns"
)


class Partitions(NamedTuple):
    """One input. `keys` and `chunks` have its axes, and a size that is not known is NaN."""

    collection: Any  # whose graph holds the keys
    keys: Array
    chunks: tuple[tuple[float, ...], ...]
    by_index: bool = False  # whether only a rising index vouches for the order of its rows


def is_array(value: Any) -> bool:
    return is_from("dask.array", "Array", value)


def is_frame(value: Any) -> bool:
    return any(is_from("dask.dataframe", kind, value) for kind in ("Series", "DataFrame"))


def read_sources(given: dict[str, Any]) -> dict[str, Partitions]:
    _warn_if_files_unsorted(given)
    for read in _simplified, _as_written:
        sources = {name: _source(value) for name, value in read(given).items()}
        shuffles = {name: _shuffles(source) for name, source in sources.items()}
        if not any(shuffles.values()):
            return sources | _fused_arrays(given)
        if len(set(shuffles.values())) == 1:
            return sources
    for name in filter(shuffles.get, given):
        if is_array(given[name]) or not given[name].known_divisions:
            other = next(other for other in given if shuffles[other] != shuffles[name])
            raise ValueError(f"{name} and {other} do not come from the same shuffle. {PERSIST}")
    return {name: own._replace(by_index=bool(shuffles[name])) for name, own in sources.items()}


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
    for step in frame.expr.walk():
        if type(step).__name__ == "Repartition" and step.partition_size is not None:
            measured = frame.expr.substitute(step, step.optimize(fuse=False))
            return _with_sizes_measured(type(frame)(measured))
    return frame


def _shuffles(source: Partitions) -> frozenset[str]:
    """The names of the shuffles that are yet to run. A persisted one has no tasks behind it."""
    graph, found = source.collection.__dask_graph__(), set()
    for key in graph:
        name = key[0] if isinstance(key, tuple) else key
        if (kind := _kind(name)) in SHUFFLES and name not in found:
            needs = dask.core.get_dependencies(graph, key)
            if any(_kind(need[0] if isinstance(need, tuple) else need) != kind for need in needs):
                found.add(name)
    return frozenset(found)


def _warn_if_files_unsorted(given: dict[str, Any]) -> None:
    """Parquet files that are read with filesystem="arrow" come as the directory lists them."""
    files = {name: _unsorted_files(value) for name, value in given.items() if is_frame(value)}
    for name, other in itertools.product(filter(files.get, files), given):
        # An array does not show which files it came from.
        from_parquet = other not in files and any("parq" in str(key) for key in given[other].dask)
        if files.get(other) != files[name] and not from_parquet:
            warn(
                f"Dask reads the files of {name} in the order in which their directory lists them, "
                f"not by name, and {other} is matched to that order. If it follows the names, "
                "read the files without filesystem='arrow'."
            )
            return


def _unsorted_files(frame: Any) -> set[tuple[str, ...]]:
    statistics = (own for own in frame.expr.walk() if type(own).__name__ == "ReadParquetPyarrowFS")
    listed = (
        tuple(file.path for file in own.fragments) for own in statistics if not own.known_divisions
    )
    by_name = dask.utils.natural_sort_key
    return {paths for paths in listed if list(paths) != sorted(paths, key=by_name)}


def _kind(name: object) -> str:
    return str(name).rpartition("-")[0]
