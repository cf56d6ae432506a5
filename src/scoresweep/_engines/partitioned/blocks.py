"""Dask arrays and Series as delayed blocks of matching rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from scoresweep._extras import load
from scoresweep._inputs.arrays import check_same_rows, check_same_shape
from scoresweep._inputs.binary import BINARY_ONLY
from scoresweep._inputs.containers import is_from
from scoresweep._threads import threads

T = TypeVar("T")
FAN_IN = 8

dask = load("dask", "dask")


class Misaligned(ValueError):
    """The inputs' partitions begin at different rows."""


def with_blocks(inputs: dict[str, Any], compute: Callable[[list[Any]], T]) -> T:
    """Call `compute` on delayed tuples, each with a block of every input that is not None.

    Partitions are first taken to match, since measuring unknown lengths costs a pass.
    """
    given = {
        name: value
        for name, value in inputs.items()
        if name != "sample_weight" or value is not None
    }
    for name, value in given.items():
        if not (_is_array(value) or _is_series(value)):
            kind = f"{type(value).__module__.partition('.')[0]} {type(value).__name__}"
            raise TypeError(f"{name} must be a Dask array or Dask Series, not a {kind}")
    scores = given.get("y_score", given["y_true"])
    if scores.ndim > given["y_true"].ndim and scores.shape[-1] > 1:
        raise ValueError(f"y_score has shape {scores.shape}, but {BINARY_ONLY}")
    try:
        return compute(_as_partitioned(given))
    except Misaligned:
        return compute(_realigned(given))


def _is_array(value: Any) -> bool:
    return is_from("dask.array", "Array", value)


def _is_series(value: Any) -> bool:
    return is_from("dask.dataframe", "Series", value)


def _as_partitioned(given: dict[str, Any]) -> list[Any]:
    first, *others = values = list(given.values())
    if any(value.npartitions != first.npartitions for value in others):
        raise Misaligned
    if all(map(_is_series, values)):
        # One expression, so that columns of one frame are read once and stay in step.
        frames = load("dask.dataframe", "dask")
        options = {
            "align_dataframes": False,
            "enforce_metadata": False,
            "transform_divisions": False,
        }
        return list(
            frames.map_partitions(_bundle, *values, meta=first._meta, **options).to_delayed()
        )
    if all(map(_is_array, values)) and any(_chunks_differ(first, other) for other in others):
        raise Misaligned
    blocks = zip(*map(_delayed_blocks, values), strict=True)
    return [dask.delayed(_bundle)(*parts) for parts in blocks]


def _chunks_differ(first: Any, other: Any) -> bool:
    known = all(size == size for size in first.shape + other.shape)
    return known and bool(first.chunks != other.chunks)


def _delayed_blocks(value: Any) -> list[Any]:
    return list(value.to_delayed().ravel() if _is_array(value) else value.to_delayed())


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    if len(set(map(len, blocks))) > 1:
        raise Misaligned
    return blocks


def _realigned(given: dict[str, Any]) -> list[Any]:
    arrays = {name: _with_known_chunks(value) for name, value in given.items()}
    first = arrays["y_true"]
    for name, array in arrays.items():
        check_same_rows(name, array.shape[0], "y_true", first.shape[0])
        check_same_shape(name, array, "y_true", first)
    blocks = (_delayed_blocks(array.rechunk(first.chunks)) for array in arrays.values())
    return [dask.delayed(_bundle)(*parts) for parts in zip(*blocks, strict=True)]


def _with_known_chunks(value: Any) -> Any:
    if _is_series(value):
        return value.to_dask_array(lengths=True)
    # Computing the sizes changes the array in place.
    return (
        value if all(size == size for size in value.shape) else value.copy().compute_chunk_sizes()
    )


@contextmanager
def task_of(partition: int) -> Iterator[None]:
    """One kernel thread, since Dask fills the cores, and errors that say where they arose."""
    try:
        with threads(1):
            yield
    except ValueError as error:
        raise type(error)(f"in partition {partition}: {error}") from None


def reduce_tree(join: Callable[..., Any], parts: list[Any]) -> Any:
    """Join delayed values a few at a time, in index order."""
    while len(parts) > 1:
        starts = range(0, len(parts), FAN_IN)
        parts = [dask.delayed(join)(*parts[start : start + FAN_IN]) for start in starts]
    return parts[0]
