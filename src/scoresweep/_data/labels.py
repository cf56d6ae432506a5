"""Class labels of any type as integers that the kernels can read.

Bools, integers and whole floats are read where they lie. Anything else is hashed into codes.
"""

import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import as_column, concatenate_exactly, is_missing, reject
from scoresweep._data.containers import (
    arrow_behind,
    as_array,
    is_arrow_column,
    is_from,
    plain_arrow,
)
from scoresweep._data.options import check_label
from scoresweep._kernels.arrays import encoding, scanning
from scoresweep._kernels.arrays.columns import NOT_WHOLE, Column
from scoresweep._messages import Keyword, Message
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import OptionError

_WHOLE = "labels and keys must be whole numbers, strings or bytes, not continuous or missing"
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?")


class Labels(NamedTuple):
    """The labels themselves in `values` or, with `names`, positions in that sorted array."""

    name: str
    values: Array
    names: Array | None = None

    @property
    def kind(self) -> str:
        return "numbers" if self.names is None else kind_of(self.names)

    def with_values(self, values: Array) -> "Labels":
        return Labels(self.name, values, self.names)

    def flat(self) -> "Labels":
        return self if self.values.ndim == 1 else self.with_values(self.values.reshape(-1))

    def column(self) -> "Labels":
        if self.values.ndim == 1:
            return self
        return self.with_values(as_column(self.name, self.values))

    def decode(self, codes: Array) -> Array:
        """The labels that these int64 codes stand for."""
        if self.names is None:
            return codes.astype(self.values.dtype.type, copy=False)
        return self.names[codes]

    def code_of(self, label: Label) -> int | None:
        """What the kernels read for `label`; None if no row can hold it."""
        label = plain(label)
        if self.names is not None:
            names = self.names.tolist()
            return names.index(label) if label in names else None
        if not _is_whole(label):
            return None
        if self.values.dtype.kind == "u":
            return (int(label) + 2**63) % 2**64 - 2**63 if 0 <= label < 2**64 else None
        return int(label) if -(2**63) <= label < 2**63 else None

    def code_range(self) -> tuple[int, int]:
        """The lowest and highest code, after checking that every label is whole."""
        if self.names is not None:
            return 0, len(self.names) - 1
        column = Column(self.values)
        parts = map_chunks(lambda a, b: scanning.label_range(column, a, b), column.size, SCAN_ROWS)
        low, high = min(low for low, _ in parts), max(high for _, high in parts)
        if low == NOT_WHOLE:
            self.check_whole()
        return low, high

    def check_whole(self) -> None:
        if self.values.dtype.kind == "f":
            _check_whole(self.name, self.values)

    def encoded(self) -> "Labels":
        """The same labels as positions in the sorted array of those that occur."""
        if self.names is not None:
            return self
        self.check_whole()
        return _encode(self.name, self.values)

    def recoded(self, names: Array) -> "Labels":
        """Encoded labels as positions in `names`, which holds all of theirs."""
        assert self.names is not None
        places = positions(self.names, names)
        return Labels(self.name, translate(self.values, places), names)


def read_labels(name: str, value: ArrayLike) -> Labels:
    """Labels of any shape. Floats are checked for being whole when they are counted."""
    if type(value) is not np.ndarray and (found := native_encoding(value)):
        return with_sorted_names(name, *found)
    array = as_array(name, value)
    if array.dtype.kind in "iubf":
        if array.itemsize <= 8:
            return Labels(name, array)
        _check_whole(name, array)
        return Labels(name, array.astype(np.int64))
    if array.dtype.kind in "OUST":
        return _encode(name, array)
    raise OptionError(
        Message("{} must hold numbers, strings or bytes, not {}", Keyword(name), array.dtype)
    )


def read_label_list(labels: ArrayLike, kind: str | None) -> Array:
    """The `labels` argument: distinct labels of the data's kind, in the user's order."""
    given = read_labels("labels", labels).column()
    if len(given.values) == 0:
        raise ValueError("labels is empty: name at least one label")
    given.check_whole()
    listed = given.values.copy() if given.names is None else given.names[given.values]
    if kind is not None and given.kind != kind:
        raise OptionError(Message("labels holds {}, but {y_true} holds {}", given.kind, kind))
    first = np.zeros(len(listed), bool)
    first[np.unique(given.values, return_index=True)[1]] = True
    reject("labels", listed, ~first, "it repeats an earlier label")
    return listed


def check_same_kind(first: Labels, second: Labels) -> None:
    if first.kind != second.kind and first.values.size and second.values.size:
        raise OptionError(
            Message(
                "{} holds {} and {} holds {}: labels of mixed types never match",
                Keyword(first.name),
                first.kind,
                Keyword(second.name),
                second.kind,
            )
        )


def check_label_kind(name: str, label: Label, labels: Labels) -> None:
    check_label(name, label)
    if labels.values.size and _kind_of_label(label) != labels.kind:
        raise OptionError(
            Message(
                "{}={!r} cannot match {}, which holds {}",
                Keyword(name),
                label,
                Keyword(labels.name),
                labels.kind,
            )
        )


def label_array(labels: list[Label]) -> Array:
    """Labels of one kind, in a numeric dtype if one holds them exactly, and else as objects."""
    if labels and _kind_of_label(labels[0]) != "numbers":
        return np.array(labels, object)
    narrow = np.array(labels, None if labels else np.int64)
    exact = narrow.dtype.kind != "O" and narrow.tolist() == labels
    return narrow if exact else np.array([int(label) for label in labels], object)


def kind_of(labels: Array) -> str:
    return _kind_of_label(labels[0]) if len(labels) else "numbers"


def plain(label: Label) -> Label:
    """As a Python object, because NumPy scalars round large integers when they compare."""
    return label.item() if isinstance(label, np.generic) else label


def spelling(label: Label) -> Any:
    """Equal for labels that differ only in case, spaces, Unicode form or a number's digits."""
    if not isinstance(label, (str, bytes)):
        return label
    text = label.decode("latin-1") if isinstance(label, bytes) else label
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return Decimal(text) if _NUMBER.fullmatch(text) else {"false": 0, "true": 1}.get(text, text)


def union(first: Array, second: Array) -> Array:
    """The labels of both, sorted."""
    if not len(first) or not len(second):
        return np.unique(first if len(first) else second)
    if kind_of(first) != kind_of(second):
        raise OptionError(
            f"labels of mixed types never match: {describe(first)}, {describe(second)}"
        )
    return np.unique(concatenate_exactly([first, second]))


def positions(labels: Array | Sequence[Label], among: Array) -> Array:
    """Where each label stands in `among`, or -1."""
    are_integers = isinstance(labels, np.ndarray) and labels.dtype.kind == among.dtype.kind == "i"
    if are_integers and len(among) > 64:
        order = among.argsort(kind="stable")
        found = order.take(among.searchsorted(labels, sorter=order), mode="clip")
        return np.where(among[found] == labels, found, -1)
    places = {label: place for place, label in enumerate(among.tolist())}
    listed = labels.tolist() if isinstance(labels, np.ndarray) else map(plain, labels)
    return np.array([places.get(label, -1) for label in listed], np.int64)


def translate(codes: Array, table: Array, low: int = 0) -> Array:
    """`table[codes - low]`, or the codes themselves where that changes nothing."""
    if low == 0 and codes.dtype.kind in "iu" and np.array_equal(table, np.arange(len(table))):
        return codes
    table = table.astype(np.int8 if table.max(initial=0) < 128 else np.int32)
    flat, out = codes.reshape(-1), np.empty(codes.size, table.dtype)

    def fill(start: int, stop: int) -> None:
        table.take(flat[start:stop].astype(np.intp) - low, out=out[start:stop], mode="clip")

    map_chunks(fill, len(flat), CACHED_ITEMS)
    return out.reshape(codes.shape)


def describe(labels: Array | Sequence[Label]) -> str:
    """A few labels, for a message."""
    texts = (repr(plain(label)) for label in labels[:10])
    shown = ", ".join(text if len(text) <= 60 else f"{text[:56]}...{text[-1]}" for text in texts)
    return f"[{shown}{', ...' if len(labels) > 10 else ''}]"


def _check_whole(name: str, values: Array) -> None:
    whole = (np.abs(values) < np.float64(2**63)) & (values == np.trunc(values))
    reject(name, values, ~whole, _WHOLE)


def _is_whole(label: Any) -> bool:
    if isinstance(label, int):
        return True
    is_real = isinstance(label, Number) and not isinstance(label, complex)
    return is_real and math.isfinite(label) and label == int(label)


def _kind_of_label(label: Label) -> str:
    return (
        "strings" if isinstance(label, str) else "bytes" if isinstance(label, bytes) else "numbers"
    )


def native_encoding(value: Any) -> tuple[Array, list[Any]] | None:
    """Codes and names from the container's own library, which spares making a string a row."""
    if (column := arrow_behind(value)) is not None:
        return _arrow_encoding(column)
    if is_from("pandas", "Series", value) or is_from("pandas", "Index", value):
        value = value.array if not isinstance(value.dtype, np.dtype) else None
    if is_from("pandas.api.extensions", "ExtensionArray", value) and value.dtype.kind in "OUS":
        if value.isna().any():
            return None
        if is_from("pandas.arrays", "ArrowExtensionArray", value):
            return _arrow_encoding(sys.modules["pyarrow"].array(value))
        codes, names = value.factorize()
        return codes, names.tolist()
    if is_from("polars", "Series", value):
        polars = sys.modules["polars"]
        if (
            value.dtype in (polars.String, polars.Categorical, polars.Enum)
            and not value.has_nulls()
        ):
            names = value.unique().cast(polars.String)
            return value.cast(polars.Enum(names)).to_physical().to_numpy(), names.to_list()
    if is_arrow_column(value):
        return _arrow_encoding(value)
    return None


def _arrow_encoding(value: Any) -> tuple[Array, list[Any]] | None:
    arrow, value = sys.modules["pyarrow"], plain_arrow(value)
    is_text = str(value.type).removeprefix("large_") in ("string", "binary")
    if not len(value) or value.null_count or not is_text:
        return None
    parts = map_chunks(lambda a, b: value[a:b].dictionary_encode().chunks, len(value), 1 << 17)
    coded = arrow.chunked_array([chunk for part in parts for chunk in part]).combine_chunks()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _encode(name: str, array: Array) -> Labels:
    flat = array.reshape(-1)
    codes = np.empty(len(flat), np.int32)
    chunks = [slice(start, start + CACHED_ITEMS) for start in range(0, len(flat), CACHED_ITEMS)]
    if array.dtype.kind in "OT" or array.itemsize == 0:
        known: dict[Any, int] = {}
        try:
            for chunk in chunks:
                encoding.encode_objects(flat[chunk].tolist(), known, codes[chunk])
        except TypeError:
            bad = [not isinstance(label, (str, bytes, Number, np.generic)) for label in flat]
            reject(name, array, np.reshape(bad, array.shape), "each row needs one label")
            raise
        return with_sorted_names(name, codes.reshape(array.shape), list(known))
    encoder = encoding.ByteEncoder(array.itemsize)
    for chunk in chunks:
        items = np.ascontiguousarray(flat[chunk]).view(np.uint8)
        encoder.encode(items.reshape(-1, array.itemsize), codes[chunk])
    found = np.frombuffer(encoder.distinct(), array.dtype)
    names, places = np.unique(found, return_inverse=True)
    names = names.astype(object if array.dtype.kind in "US" else array.dtype.type)
    return Labels(name, translate(codes, places).reshape(array.shape), names)


def with_sorted_names(name: str, codes: Array, found: list[Any]) -> Labels:
    found = [plain(label) for label in found]
    _check_names(name, codes, found)
    order = sorted(range(len(found)), key=found.__getitem__)
    names = label_array([found[code] for code in order])
    return Labels(name, translate(codes, np.argsort(order)), names)


def _check_names(name: str, codes: Array, found: list[Any]) -> None:
    def reject_names(bad: list[bool], rule: str) -> None:
        if any(bad):
            reject(name, np.fromiter(found, object)[codes], np.array(bad)[codes], rule)

    if set(map(type, found)) <= {str}:
        return
    reject_names([is_missing(label) for label in found], "every row needs a label")
    kinds = [_kind_of_label(label) for label in found]
    pairs = zip(found, kinds, strict=True)
    reject_names([kind == "numbers" and not _is_whole(label) for label, kind in pairs], _WHOLE)
    first = kinds[codes.flat[0]]
    reject_names(
        [kind != first for kind in kinds], f"labels are mixed, and the earlier ones are {first}"
    )
