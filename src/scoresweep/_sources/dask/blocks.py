"""Cut the inputs into blocks that hold the same rows of each."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np

from scoresweep._data.arrays import check_not_empty, check_same_rows
from scoresweep._data.containers import is_from
from scoresweep._data.settings import Settings
from scoresweep._messages import Local, Message, parts_of
from scoresweep._sources.dask.graph import Graph, Key
from scoresweep._sources.dask.indexes import IndexPairs, check_pairs, compare_indexes, join_pairs
from scoresweep._sources.dask.inputs import PERSIST, Partitions, is_array, is_frame, read_sources

T = TypeVar("T")
Chunks = tuple[tuple[float, ...], ...]


class KeyColumn(str):
    """The name of one of several columns of keys, as errors give it."""

    column: Any


class Block(NamedTuple):
    """The same rows of each input, by the argument's name."""

    inputs: dict[str, Any]
    number: int
    place: str  # where the rows lie, in the caller's terms
    indexes: IndexPairs

    @property
    def groups(self) -> Any:
        """One column, several by title, or None."""
        columns = {name.column: v for name, v in self.inputs.items() if isinstance(name, KeyColumn)}
        return columns or self.inputs.get("groups")

    @contextmanager
    def located(self) -> Iterator[None]:
        """An error that names a row or a shape means this block's, so say which that is."""
        try:
            yield
        except ValueError as error:
            if not any(isinstance(part, Local) for part in parts_of(error)):
                raise
            raise type(error)(Message("in {}: {}", self.place, error.args[0])) from None


class _Misaligned(Exception):
    """Partitions of unknown length turned out to begin at different rows."""


class _DaskInput(NamedTuple):
    source: Partitions
    row_axes: tuple[int, ...]  # all but the axis of the classes, and later axes of length 1

    @property
    def rows(self) -> Chunks:
        return tuple(self.source.chunks[axis] for axis in self.row_axes)

    @property
    def keys(self) -> Any:
        return self.source.keys.reshape([len(sizes) for sizes in self.rows])


def given_inputs(**inputs: Any) -> dict[str, Any]:
    """Those that are not None, but for the truth, which is always needed. Keys come by column."""
    given = {name: value for name, value in inputs.items() if value is not None or name == "y_true"}
    groups = given.get("groups")
    if isinstance(groups, Mapping) or is_from("dask.dataframe", "DataFrame", groups):
        columns = given.pop("groups")
        for title in getattr(columns, "columns", columns):
            key = KeyColumn(f"groups[{title!r}]")
            key.column, given[key] = title, columns[title]
    for name, value in given.items():
        if not (is_array(value) or is_frame(value)):
            kind = f"{type(value).__module__.partition('.')[0]} {type(value).__name__}"
            raise TypeError(f"{name} must be a Dask array, Series or DataFrame, not a {kind}")
        if not value.ndim:
            raise ValueError(f"{name} must hold a value for each row, but is a single value")
    return given


def find_class_axes(given: dict[str, Any], settings: Settings) -> dict[str, int]:
    """The axis of the classes or labels, for each input that has one."""
    truth, scores, axis = given["y_true"], given.get("y_score"), settings.axis
    ndim = truth.ndim if scores is None else scores.ndim
    if ndim < 2:
        return {}
    if not -ndim <= axis < ndim:
        raise ValueError(f"class_axis={axis} is not an axis of inputs with {ndim} dimensions")
    axis %= ndim
    alike = {name: value for name, value in given.items() if value.ndim == ndim}
    if settings.task != "multilabel":
        if scores is None or (truth.ndim >= ndim and _length(truth, axis) != 1):
            return {}
        alike = {
            n: value for n, value in alike.items() if n == "y_score" or _length(value, axis) == 1
        }
    if axis == 0 and not all(map(is_array, alike.values())):
        raise ValueError("a Dask DataFrame must hold the classes in its columns, not along axis 0")
    return dict.fromkeys(alike, axis)


def _length(value: Any, axis: int) -> float:
    return value.shape[axis] if is_array(value) or axis else math.nan


def with_blocks(
    given: dict[str, Any], class_axes: dict[str, int], compute: Callable[[Graph, list[Key]], T]
) -> T:
    """Call `compute` with the keys of the blocks. No block splits an input's axis of classes.

    Partitions of unknown length are first taken to match, since measuring them costs a pass.
    """
    whole = {name: _whole_rows(given[name], axis) for name, axis in class_axes.items()}
    sources = read_sources(given | whole)
    graph = Graph([source.collection for source in sources.values()])
    inputs = {
        name: _DaskInput(source, _row_axes(source, class_axes.get(name)))
        for name, source in sources.items()
    }

    def checked(blocks: list[Key]) -> T:
        if sum(map(is_frame, given.values())) > 1:
            pairs = graph.join(join_pairs, [graph.add(_indexes, block) for block in blocks])
            graph.run_with_next(graph.add(check_pairs, pairs))
        return compute(graph, blocks)

    if any(math.isnan(sum(sizes)) for value in inputs.values() for sizes in value.rows):
        if len({value.keys.shape for value in inputs.values()}) == 1:
            try:
                return checked(_as_partitioned(graph, inputs))
            except _Misaligned:
                pass
        inputs = _measured(graph, inputs)
    return checked(_cut_alike(graph, inputs))


def _whole_rows(value: Any, class_axis: int) -> Any:
    """With all the classes in each chunk, and so with fewer rows in it."""
    if not is_array(value) or (pieces := value.numblocks[class_axis]) == 1:
        return value
    chunks, first = {class_axis: -1}, int(class_axis == 0)
    if not math.isnan(value.shape[first]):
        chunks[first] = -(-max(value.chunks[first]) // pieces) or 1
    return value.rechunk(chunks)


def _row_axes(source: Partitions, class_axis: int | None) -> tuple[int, ...]:
    first, *later = (axis for axis in range(len(source.chunks)) if axis != class_axis)
    return first, *(axis for axis in later if source.chunks[axis] != (1,))


def _as_partitioned(graph: Graph, inputs: dict[str, _DaskInput]) -> list[Key]:
    partitions = zip(*(given.keys.flat for given in inputs.values()), strict=True)
    layouts = {
        name: _Layout(given.row_axes, given.source.by_index) for name, given in inputs.items()
    }
    return [
        graph.add(_block, *keys, layouts=layouts, number=number, place=f"partition {number}")
        for number, keys in enumerate(partitions)
    ]


def _measured(graph: Graph, inputs: dict[str, _DaskInput]) -> dict[str, _DaskInput]:
    """With every size known."""
    unknown = {
        name: given for name, given in inputs.items() if math.isnan(sum(map(sum, given.rows)))
    }
    keys = [graph.add(_shape, key) for given in unknown.values() for key in given.source.keys.flat]
    found, measured = iter(graph.compute(keys)), dict(inputs)
    for name, (source, row_axes) in unknown.items():
        grid = source.keys.shape
        shapes = np.reshape(list(itertools.islice(found, source.keys.size)), (*grid, -1))
        chunks = tuple(
            tuple(np.moveaxis(shapes[..., axis], axis, 0).reshape(size, -1)[:, 0].tolist())
            for axis, size in enumerate(grid)
        )
        measured[name] = _DaskInput(source._replace(chunks=chunks), row_axes)
    return measured


def _shape(partition: Any) -> tuple[int, ...]:
    return tuple(partition.shape)


def _cut_alike(graph: Graph, inputs: dict[str, _DaskInput]) -> list[Key]:
    """Cut wherever any input is cut, so that a block is a slice of one partition of each."""
    _check_shapes(inputs)
    edges = {
        name: [np.cumsum([0, *sizes]) for sizes in given.rows] for name, given in inputs.items()
    }
    cuts = [
        np.unique(np.concatenate(along)).tolist() for along in zip(*edges.values(), strict=True)
    ]
    blocks, keys = [], {name: given.keys for name, given in inputs.items()}
    for number, spans in enumerate(itertools.product(*map(itertools.pairwise, cuts))):
        found = {name: _find(spans, starts) for name, starts in edges.items()}
        layouts = {
            name: _Layout(given.row_axes, given.source.by_index, found[name][1])
            for name, given in inputs.items()
        }
        index, slices = found["y_true"]
        place = f"partition {np.ravel_multi_index(index, keys['y_true'].shape)}"
        if any(cut.start for cut in slices):
            place += f" of y_true, counting from its row {slices[0].start}"
        needs = [keys[name][index] for name, (index, _) in found.items()]
        blocks.append(graph.add(_block, *needs, layouts=layouts, number=number, place=place))
    return blocks


def _check_shapes(inputs: dict[str, _DaskInput]) -> None:
    shapes = {
        name: tuple(int(sum(sizes)) for sizes in given.rows) for name, given in inputs.items()
    }
    truth = shapes["y_true"]
    for name, shape in shapes.items():
        if len(shape) == len(truth) == 1:
            check_same_rows(name, shape[0], "y_true", truth[0])
        elif shape != truth:
            raise ValueError(
                f"{name} has rows of shape {shape}, but y_true's rows have {truth}. An axis of "
                "classes or labels must be the last, or be named by class_axis"
            )
    check_not_empty("y_true", math.prod(truth))


def _find(
    spans: tuple[tuple[int, int], ...], edges: list[Any]
) -> tuple[tuple[int, ...], tuple[slice, ...]]:
    """The partition that holds these rows, and where in it they lie."""
    index, slices = [], []
    for (start, stop), starts in zip(spans, edges, strict=True):
        index.append(int(starts.searchsorted(start, "right")) - 1)
        slices.append(slice(start - int(starts[index[-1]]), stop - int(starts[index[-1]])))
    return tuple(index), tuple(slices)


class _Layout(NamedTuple):
    """How a task takes its rows from one input's partition."""

    row_axes: tuple[int, ...]
    by_index: bool
    slices: tuple[slice, ...] | None = None

    def take(self, partition: Any) -> Any:
        if self.slices is None:
            return partition
        where = dict(zip(self.row_axes, self.slices, strict=True))
        index = tuple(where.get(axis, slice(None)) for axis in range(partition.ndim))
        return getattr(partition, "iloc", partition)[index]


def _block(*partitions: Any, layouts: dict[str, _Layout], number: int, place: str) -> Block:
    parts = zip(layouts.items(), partitions, strict=True)
    inputs = {name: layout.take(partition) for (name, layout), partition in parts}
    shapes = {tuple(inputs[name].shape[axis] for axis in layouts[name].row_axes) for name in inputs}
    if len(shapes) > 1:
        if layouts["y_true"].slices is None:
            raise _Misaligned
        raise ValueError(
            f"in {place}: the inputs' partitions lack the sizes that Dask has for them"
        )
    if layouts["y_true"].by_index:
        _check_index_settles(inputs)
    # Whether the indexes agree is decided over all the blocks, since one alone can mislead.
    bare = {
        name: rows.set_axis(range(len(rows))) if hasattr(rows, "iloc") else rows
        for name, rows in inputs.items()
    }
    return Block(bare, number, place, compare_indexes(inputs))


def _indexes(block: Block) -> IndexPairs:
    return block.indexes


def _check_index_settles(inputs: dict[str, Any]) -> None:
    first = inputs["y_true"].index
    for name, rows in inputs.items():
        if not (rows.index.is_unique and rows.index.equals(first)):
            raise ValueError(
                f"{name} was shuffled apart from the other inputs, and its index does not settle "
                f"the order of its rows. {PERSIST}"
            )
