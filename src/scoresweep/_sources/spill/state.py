"""An accumulator's saved state, in built-in types alone, which `torch.load` takes by default.

A state is a dict: the format's version, a description in JSON, the bytes of the arrays that it
refers to, and a checksum of both. Every later release must read it. To change what is stored, even
the terms of a metric of sums, raise FORMAT_VERSION, bring older descriptions up to date in
`read_state`, and add samples to tests/stored.
"""

import functools
import importlib
import json
import zlib
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from scoresweep._data.binary import BinaryClasses
from scoresweep._data.containers import is_from, is_sparse
from scoresweep._data.keys import Encoded, KeyType
from scoresweep._extras import load
from scoresweep._sources.memory.problem import Mask, ScoreRange
from scoresweep._sources.recipe import Recipe
from scoresweep._sources.row_batches import RowBatch
from scoresweep._sources.spill.entries import ScoreCounts
from scoresweep._sources.spill.extents import Extent, Seen
from scoresweep._sources.spill.kept_matrix import MatrixContents
from scoresweep._sources.spill.kept_rows import RowContents
from scoresweep._sources.spill.kept_vector import VectorContents
from scoresweep._sources.spill.matrix_batches import MatrixBatch
from scoresweep._sources.spill.storage import Contents
from scoresweep._sources.summary import Schema, Summary
from scoresweep._summaries.counts import Cells, Counts, LabelCounts
from scoresweep._summaries.sums import Sums
from scoresweep._summaries.variances import Moments

FORMAT_VERSION = 2
_KEYS = "format_version", "description", "blocks", "checksum"


class _Stored(NamedTuple):
    """How one class is stored: for each name in the format, the attribute that holds it today."""

    kind: Callable[..., Any]
    attributes: dict[str, str]


def _stored(kind: Callable[..., Any], fields: str, **attributes: str) -> _Stored:
    return _Stored(kind, {field: attributes.get(field, field) for field in fields.split()})


# The text here is the format, and never changes. When an attribute gets another name, add it as a
# keyword, as in `_stored(Counts, "tp fp fn tn", tp="hits")`.
_RECORDS = {
    "contents": _stored(Contents, "layout summary rows", layout="schema"),
    "layout": _stored(
        Schema,
        "scores has_pred multilabel columns has_positive has_groups names categories bfloat16",
    ),
    "summary": _stored(
        Summary,
        "layout rows total weighted mask is_empty sides spread counts sums cells graded",
        layout="schema",
        spread="score_range",
    ),
    "sides": _stored(BinaryClasses, "positive negative"),
    "spread": _stored(ScoreRange, "low high is_float off_row"),
    "label counts": _stored(LabelCounts, "labels counts"),
    "counts": _stored(Counts, "tp fp fn tn"),
    "sums": _stored(Sums, "parts moments"),
    "moments": _stored(Moments, "mean total second fourth"),
    "cells": _stored(Cells, "labels actual called amounts"),
    "vector": _stored(VectorContents, "seen extent runs"),
    "seen": _stored(Seen, "sides mask weightless"),
    "extent": _stored(Extent, "positives negatives ends weighted"),
    "entries": _stored(ScoreCounts, "scores positives negatives"),
    "matrix": _stored(MatrixContents, "size slabs", slabs="batches"),
    # Not its softmax, which another release may round otherwise: equal rows would no longer tie.
    "slab": _stored(MatrixBatch, "scores marks predicted classes weights"),
    "rows": _stored(RowContents, "types batches"),
    "batch": _stored(RowBatch, "truth scores pred weights keys"),
    "encoded": _stored(Encoded, "distinct places"),
    "key type": _stored(KeyType, "zone categories ordered"),
}
_NAMES = {stored.kind: name for name, stored in _RECORDS.items()}


def write_state(recipe: Recipe, contents: Contents | None) -> dict[str, Any]:
    blocks: list[bytes] = []
    description = json.dumps(_encode([recipe.fields(), contents], blocks), separators=(",", ":"))
    stored = FORMAT_VERSION, description, blocks, _checksum(description, blocks)
    return dict(zip(_KEYS, stored, strict=True))


def read_state(state: Mapping[str, Any]) -> tuple[dict[str, Any], Contents | None]:
    """The `Recipe.fields`, and the contents. Nothing that the state names is imported or run."""
    if not isinstance(state, Mapping):
        raise TypeError(
            f"state must be the dict that state_dict gave, not a {type(state).__name__}"
        )
    version = state.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise ValueError(
            f"this state was stored in format {version}, but this scoresweep reads only up to "
            f"format {FORMAT_VERSION}: upgrade scoresweep"
        )
    if missing := [key for key in _KEYS if key not in state]:
        raise ValueError(f"state is damaged, or is not an Accumulator's: it lacks {missing[0]!r}")
    _, description, blocks, checksum = (state[key] for key in _KEYS)
    if type(version) is not int or version < 1:
        raise ValueError(f"state is damaged: its format_version is {version!r}")
    is_text = isinstance(description, str) and description.isascii()
    are_bytes = isinstance(blocks, (list, tuple)) and all(type(block) is bytes for block in blocks)
    if not (is_text and are_bytes and _checksum(description, blocks) == checksum):
        raise ValueError("state is damaged: it does not match its checksum")
    fields, contents = json.loads(description, object_hook=functools.partial(_decode, blocks))
    if contents and isinstance(rows := contents.rows, MatrixContents):
        if not contents.schema.scores:  # format 1 kept predicted labels alone as a matrix
            batches = (RowBatch(b.marks, None, b.predicted, b.weights) for b in rows.batches)
            contents = contents._replace(rows=RowContents({}, batches))
        elif fields["from_logits"]:
            with_softmax = map(MatrixBatch.with_softmax, rows.batches)
            contents = contents._replace(rows=rows._replace(batches=with_softmax))
    if version == 1 and contents and contents.summary:
        for (name, _), sums in (found := contents.summary.sums).items():
            if name.partition("@")[0] == "ece" and len(sums.parts) > 2:
                found[name, False] = _with_bins_together(sums)
    return fields, contents


def _with_bins_together(sums: Sums) -> Sums:
    """Format 1 has a part for each bin of a multilabel ece."""
    *bins, weight = sums.parts
    floats = max(map(len, bins))
    padded = [np.pad(part, [(0, floats - len(part)), (0, 0)]) for part in bins]
    return Sums((np.hstack(padded), weight))


def _checksum(description: str, blocks: list[bytes]) -> int:
    checksum = zlib.crc32(f"{description}{list(map(len, blocks))}".encode())
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    return checksum


def _encode(value: Any, blocks: list[bytes]) -> Any:
    """What JSON has no type for becomes an object with one key, which names the type."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, blocks) for item in items]

    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return {"objects": [value.shape, each(value.flat)]}
        if value.size:  # `torch.load` refuses empty bytes
            blocks.append(value.tobytes())
        return {"array": [value.shape, value.dtype.str, len(blocks) - 1 if value.size else None]}
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.array(value), blocks)}
    if isinstance(value, Mask):
        return {"mask": value.name}
    if value is None or isinstance(value, (int, float, str)):
        return value
    if name := _NAMES.get(type(value)):
        fields = _RECORDS[name].attributes.items()
        return {name: [[field, _encode(getattr(value, held), blocks)] for field, held in fields]}
    if isinstance(value, dict):
        return {"dict": each(map(list, value.items()))}
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if is_sparse(value):
        return {"sparse": each([value.data, value.indices, value.indptr, value.shape])}
    if isinstance(value, list) or hasattr(value, "__next__"):
        return each(value)
    for kind, (module, name, parts, _) in _OBJECTS.items():
        if is_from(module, name, value):
            return {kind: _encode(parts(value), blocks)}
    raise TypeError(f"{value!r} cannot be saved: use numbers, strings or dates as labels and keys")


def _decode(blocks: list[bytes], tagged: dict[str, Any]) -> Any:
    ((kind, value),) = tagged.items()
    if kind in _RECORDS:
        make, attributes = _RECORDS[kind]
        return make(**{attributes[field]: item for field, item in value if field in attributes})
    if kind == "objects":
        return np.fromiter(value[1], object).reshape(value[0])
    if kind == "array":
        shape, dtype, block = value
        return np.frombuffer(b"" if block is None else blocks[block], dtype).reshape(shape)
    return _OBJECTS[kind][-1](value) if kind in _OBJECTS else _PLAIN[kind](value)


_PLAIN: dict[str, Any] = {
    "scalar": lambda array: array[()],
    "mask": lambda name: Mask[name],
    "dict": dict,
    "tuple": tuple,
    "sparse": lambda parts: _sparse(tuple(parts[:3]), shape=parts[3]),
}
# For labels, keys and thresholds: the class, what is stored of a value, and how to make it again.
_OBJECTS: dict[str, tuple[str, str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "bytes": ("builtins", "bytes", bytes.hex, bytes.fromhex),
    "fraction": ("fractions", "Fraction", str, Fraction),
    "decimal": ("decimal", "Decimal", str, Decimal),
    "uuid": ("uuid", "UUID", str, UUID),
    "timestamp": ("pandas", "Timestamp", str, lambda text: _pandas().Timestamp(text)),
    "datetime": ("datetime", "datetime", str, datetime.fromisoformat),
    "date": ("datetime", "date", str, date.fromisoformat),
    "time": ("datetime", "time", str, time.fromisoformat),
    "interval": (
        "pandas",
        "Interval",
        attrgetter("left", "right", "closed"),
        lambda parts: _pandas().Interval(*parts),
    ),
    "period": (
        "pandas",
        "Period",
        attrgetter("ordinal", "freqstr"),
        lambda parts: _pandas().Period(ordinal=parts[0], freq=parts[1]),
    ),
}


def _pandas() -> Any:
    return load("pandas", "pandas")


def _sparse(*parts: Any, **options: Any) -> Any:
    return importlib.import_module("scipy.sparse").csr_array(*parts, **options)
