"""Any container as a NumPy array, with no copy where its layout allows.

Other libraries are looked up in `sys.modules`: if one is not loaded, nothing can be its object.
"""

import importlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._data.arrays import LARGEST_EXACT_FLOAT, brief, exact_common_type, first_place
from scoresweep._kernels.arrays.lists import plain_numbers
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError, OptionError

_FRAMES = [
    ("pandas", "DataFrame"),
    ("polars", "DataFrame"),
    ("pyarrow", "Table"),
    ("pyarrow", "RecordBatch"),
]


def is_from(module: str, class_name: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_sparse(value: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return bool(module and type(value) is not np.ndarray and module.issparse(value))


def as_array(name: str, value: ArrayLike) -> Array:
    """An array of at least one dimension. Missing values arrive as NaN or as objects."""
    array = value if type(value) is np.ndarray else _convert(name, value)
    if array.ndim == 0:
        raise OptionError(
            Message(
                "{} must be an array with one entry per row, not {}", Keyword(name), brief(value)
            )
        )
    if array.dtype.kind == "V" and "float" in array.dtype.name:
        return array.astype(np.float32)  # bfloat16 and its kin, as JAX hands them over
    return array


def shape_of(name: str, value: Any) -> tuple[int, ...]:
    return tuple(value.shape if hasattr(value, "shape") else as_array(name, value).shape)


def _convert(name: str, value: Any) -> Array:
    if isinstance(value, (list, tuple)):
        return _from_sequence(name, value)
    if is_from("torch", "Tensor", value):
        return _from_tensor(value)
    if is_sparse(value):
        raise OptionError(
            Message(
                "{} is sparse, but only a multilabel indicator matrix may be sparse", Keyword(name)
            )
        )
    if is_from("numpy.ma", "MaskedArray", value) and np.any(value.mask):
        raise InputError(
            Message(
                "{} has a masked entry{}", Keyword(name), first_place(np.atleast_1d(value.mask))
            )
        )
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        return _from_sequence(name, value)
    if is_arrow_column(value):
        return _from_arrow(name, value)
    if is_from("polars", "Series", value):
        return _from_polars(name, value)
    if (column := arrow_behind(value)) is not None:
        return _from_arrow(name, column)
    if is_frame(value) and not _is_one_block(value):
        return _side_by_side(name, [column for _, column in frame_columns(value)])
    return np.asarray(value)


def is_arrow_column(value: object) -> bool:
    return is_from("pyarrow", "Array", value) or is_from("pyarrow", "ChunkedArray", value)


def arrow_behind(value: Any) -> Any:
    """The Arrow column that a pandas column wraps, or None."""
    if is_from("pandas", "ArrowDtype", getattr(value, "dtype", None)):
        return sys.modules["pyarrow"].array(getattr(value, "array", value))
    return None


def category_order(value: Any) -> list[Any] | None:
    """The categories of a column, if it declares that they have an order."""
    dtype: Any = getattr(value, "dtype", None)
    if is_from("pandas", "CategoricalDtype", dtype):
        return dtype.categories.tolist() if dtype.ordered else None
    if is_from("polars", "Enum", dtype):
        return list(dtype.categories)
    column = value if is_arrow_column(value) else arrow_behind(value)
    if column is None or not getattr(column.type, "ordered", False):
        return None
    whole = column.combine_chunks() if hasattr(column, "chunks") else column
    return list(whole.dictionary.to_pylist())


def is_frame(value: object) -> bool:
    return any(is_from(*kind, value) for kind in _FRAMES)


def column_names(frame: Any) -> list[Any]:
    return list(frame.column_names if _is_arrow_frame(frame) else frame.columns)


def frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """Each column with its name."""
    if is_from("pandas", "DataFrame", frame):
        return list(frame.items())
    columns = frame.columns if _is_arrow_frame(frame) else frame.get_columns()
    return list(zip(column_names(frame), columns, strict=True))


def _is_arrow_frame(frame: Any) -> bool:
    return type(frame).__module__.startswith("pyarrow")


def _is_one_block(frame: Any) -> bool:
    """Whether the frame's own conversion is exact, which a common dtype or a null may not be."""
    if _is_arrow_frame(frame):
        return False
    dtypes = set(frame.dtypes)
    if is_from("pandas", "DataFrame", frame):
        return len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)
    return len(dtypes) <= 1 and all(dtype.is_float() for dtype in dtypes)


def _side_by_side(name: str, columns: list[Any]) -> Array:
    arrays = [as_array(name, column) for column in columns]
    if len(arrays) == 1:
        return arrays[0] if arrays[0].ndim > 1 else arrays[0][:, None]
    if not arrays or any(array.ndim > 1 for array in arrays):
        raise InputError(
            Message("{} must have columns that each hold one value per row", Keyword(name))
        )
    numeric = all(array.dtype.kind in "biuf" for array in arrays)
    return np.array(arrays, exact_common_type(*arrays) if numeric else object).T


def plain_arrow(column: Any) -> Any:
    """As a chunked array with no encoding: Arrow's own conversion of one can hide a null."""
    arrow = sys.modules["pyarrow"]
    column = column if isinstance(column, arrow.ChunkedArray) else arrow.chunked_array([column])
    kind = column.type
    if isinstance(kind, arrow.BaseExtensionType):
        chunks, kind = [chunk.storage for chunk in column.chunks], kind.storage_type
    elif arrow.types.is_dictionary(kind):
        chunks = [plain_arrow(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        kind = plain_arrow(arrow.chunked_array([], kind.value_type)).type
    elif arrow.types.is_run_end_encoded(kind):
        return plain_arrow(importlib.import_module("pyarrow.compute").run_end_decode(column))
    elif str(kind) in ("string_view", "binary_view"):
        return column.cast("large_" + str(kind).removesuffix("_view"))
    else:
        return column
    pieces = [piece for chunk in chunks for piece in getattr(chunk, "chunks", [chunk])]
    return plain_arrow(arrow.chunked_array(pieces, kind))


def _from_arrow(name: str, column: Any) -> Array:
    types, column = sys.modules["pyarrow"].types, plain_arrow(column)
    if not types.is_nested(column.type):
        return np.asarray(column.chunk(0) if column.num_chunks == 1 else column)
    _reject_null_rows(name, column)
    if types.is_struct(column.type):
        return _side_by_side(name, column.flatten())
    if types.is_map(column.type) or types.is_union(column.type):
        return _from_sequence(name, column.to_pylist())
    lists = column.combine_chunks()
    return _as_rows(name, _from_arrow(name, lists.flatten()), np.asarray(lists.value_lengths()))


def _from_polars(name: str, column: Any) -> Array:
    polars, dtype = sys.modules["polars"], column.dtype
    if str(dtype) in ("Int128", "UInt128"):  # wider than any NumPy integer
        return np.array(column.to_list(), object)
    if not dtype.is_nested():
        return np.asarray(column)
    _reject_null_rows(name, column)
    if dtype == polars.Struct:
        return _side_by_side(name, column.struct.unnest().get_columns())
    lengths = column.list.len() if dtype == polars.List else np.full(len(column), dtype.size)
    return _as_rows(name, _from_polars(name, column.explode()), np.asarray(lengths))


def _reject_null_rows(name: str, column: Any) -> None:
    if (nulls := np.asarray(column.is_null())).any():
        raise InputError(
            Message("{} has a missing value (null){}", Keyword(name), first_place(nulls))
        )


def _as_rows(name: str, items: Array, lengths: Array) -> Array:
    """A column of lists as a matrix, from all their items and each list's length."""
    width = int(lengths.max(initial=0))
    if (lengths != width).any():
        raise InputError(Message("{} has rows of unequal lengths", Keyword(name)))
    return items[: len(lengths) * width].reshape(len(lengths), width, *items.shape[1:])


def _from_sequence(name: str, value: Sequence[Any]) -> Array:
    if (plain := plain_numbers(value)) is not None:
        return plain
    if len(value) and is_from("torch", "Tensor", value[0]):
        value = [_from_tensor(item) if is_from("torch", "Tensor", item) else item for item in value]
    starts_with_text = len(value) and isinstance(value[0], (str, bytes))
    try:
        array = np.asarray(value, dtype=object if starts_with_text else None)
    except ValueError:
        raise InputError(Message("{} has rows of unequal lengths", Keyword(name))) from None
    # NumPy quietly turns numbers among strings into strings, and rounds integers among floats.
    kind = array.dtype.kind
    if kind in "US" or (kind == "f" and _may_have_rounded(array)):
        return np.asarray(value, dtype=object)
    return array


def _may_have_rounded(array: Array) -> bool:
    size = np.abs(array)
    return array.itemsize == 8 and bool(((size >= LARGEST_EXACT_FLOAT) & (size < np.inf)).any())


def _from_tensor(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.itemsize < 4 and tensor.dtype != torch.float16:
        tensor = tensor.float()  # NumPy has no bfloat16, and float32 holds each of its values
    array: Array = tensor.numpy(force=True)
    return array
