"""Any container as a NumPy array, with no copy where its layout allows.

Other libraries are looked up in `sys.modules`: if one is not loaded, nothing can be its object.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import OptionError

LARGEST_EXACT_FLOAT = 2**53
ONE_COLUMN = "pass the positive class's column, such as y_score[:, 1]"


def is_from(module: str, class_name: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_sparse(value: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return bool(module and module.issparse(value))


def as_array(name: str, value: ArrayLike) -> Array:
    """An array of at least one dimension. Missing values arrive as NaN or as objects."""
    array = value if type(value) is np.ndarray else _convert(name, value)
    if array.ndim == 0:
        raise OptionError(f"{name} must be an array with one entry a row, not {_brief(value)}")
    if array.dtype.kind == "V" and "float" in array.dtype.name:
        return array.astype(np.float32)  # bfloat16 and its kin, as JAX hands them over
    return array


def _convert(name: str, value: Any) -> Array:
    if isinstance(value, (list, tuple)):
        return _from_sequence(name, value)
    if is_from("torch", "Tensor", value):
        return _from_tensor(value)
    if is_sparse(value):
        raise OptionError(f"{name} is sparse, which only a multilabel indicator matrix may be")
    if is_from("numpy.ma", "MaskedArray", value) and np.any(value.mask):
        raise ValueError(f"{name} has a masked entry at {first_place(np.atleast_1d(value.mask))}")
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        return _from_sequence(name, value)
    if is_from("pandas", "DataFrame", value) and len(set(value.dtypes)) > 1:
        return np.asarray(value.astype(object))  # a common dtype could round large integers
    return np.asarray(_without_dictionary(value))


def _without_dictionary(value: Any) -> Any:
    """Arrow's own conversion of a dictionary array can turn a null into a value."""
    arrow_type = getattr(value, "type", None)
    if is_from("pyarrow", "DictionaryType", arrow_type):
        return value.cast(value.type.value_type)
    return value


def _from_sequence(name: str, value: Sequence[Any]) -> Array:
    if len(value) and is_from("torch", "Tensor", value[0]):
        value = [_from_tensor(item) if is_from("torch", "Tensor", item) else item for item in value]
    starts_with_text = len(value) and isinstance(value[0], (str, bytes))
    try:
        array = np.asarray(value, dtype=object if starts_with_text else None)
    except ValueError:
        raise ValueError(f"{name} has rows of unequal lengths") from None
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


def as_column(name: str, array: Array) -> Array:
    """A 1-D view of a vector, or of a matrix of one column."""
    if array.ndim == 1:
        return array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    raise ValueError(f"{name} must hold one value a row, but has shape {array.shape}")


def check_matrix(name: str, array: Any) -> None:
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(f"{name} must be a matrix of rows by labels, but has shape {array.shape}")


def check_not_empty(name: str, rows: int) -> None:
    if rows == 0:
        raise ValueError(f"{name} is empty: there is nothing to score")


def check_same_rows(name: str, rows: int, other_name: str, other_rows: int) -> None:
    if rows != other_rows:
        raise ValueError(f"{name} has {rows} rows, but {other_name} has {other_rows}")


def check_same_shape(name: str, array: Any, other_name: str, other: Any) -> None:
    if array.shape != other.shape:
        raise ValueError(f"{name} has shape {array.shape}, but {other_name} has {other.shape}")


def flatten_like(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    """As a vector, given the truth's shape. A single column may stand for a vector."""
    if array.shape != shape:
        if array.shape[1:] not in ((), (1,)) or shape[1:] not in ((), (1,)):
            raise ValueError(f"{name} has shape {array.shape}, but y_true has {shape}")
        check_same_rows(name, len(array), "y_true", shape[0])
    return array.reshape(-1)


def first_place(bad: Array) -> str:
    """Where the first true entry is, in words."""
    place = np.unravel_index(np.argmax(bad), bad.shape)
    if len(place) > 2:
        return f"index {tuple(map(int, place))}"
    return f"row {place[0]}" + (f", column {place[1]}" if len(place) == 2 else "")


def reject(name: str, values: Array, bad: Array, rule: str) -> None:
    """Raise for the first bad entry, if there is one."""
    if bad.any():
        value = values.flat[np.argmax(bad)]
        value = value.item() if isinstance(value, np.generic) else value
        found = f"a missing value ({_spell(value)})" if is_missing(value) else _brief(value)
        raise ValueError(f"{name} has {found} at {first_place(bad)}: {rule}")


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return (value != value) is True or (isinstance(value, np.floating) and bool(np.isnan(value)))


def changed_while_read() -> RuntimeError:
    """For when a kernel met a bad value that a second look does not find."""
    return RuntimeError("an input array was changed while it was being read")


def _spell(missing: object) -> str:
    return "NaN" if isinstance(missing, (float, np.floating)) else repr(missing)


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"a {type(value).__name__}"
