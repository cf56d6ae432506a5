"""Matrices of rows by classes, viewed where they lie.

A matrix has two dimensions, or three if its rows come in planes that cannot be joined without a
copy, as the pixels of (N, C, H, W) scores do. The classes are always its last axis.
"""

import math
from itertools import pairwise

import numpy as np

from scoresweep._types import Array


def as_matrix(array: Array, class_axis: int) -> Array:
    moved = np.moveaxis(array, class_axis, -1) if array.ndim > 2 or class_axis == 0 else array
    *sizes, width = moved.shape
    axes = list(zip(sizes, moved.strides, strict=False))
    if not _joins(axes):
        for cut in range(1, len(axes)):
            if _joins(axes[:cut]) and _joins(axes[cut:]):
                return moved.reshape(math.prod(sizes[:cut]), math.prod(sizes[cut:]), width)
    return moved.reshape(math.prod(sizes), width)


def _joins(axes: list[tuple[int, int]]) -> bool:
    """Whether axes of these sizes and strides can be viewed as one."""
    long = [(size, stride) for size, stride in axes if size != 1]
    return all(outer == size * stride for (_, outer), (size, stride) in pairwise(long))


def matrix_shape(matrix: Array) -> tuple[int, int]:
    return math.prod(matrix.shape[:-1]), matrix.shape[-1]


def take_rows(matrix: Array, rows: slice | Array) -> Array:
    """Some rows, in two dimensions."""
    if matrix.ndim == 2:
        return matrix[rows]
    height = matrix.shape[1]
    if isinstance(rows, slice):
        start, stop, _ = rows.indices(len(matrix) * height)
        plane, first = divmod(start, height)
        if start < stop and first + stop - start <= height:
            block: Array = matrix[plane, first : first + stop - start]
            return block
        rows = np.arange(start, stop)
    return matrix[np.divmod(rows, height)]


def all_rows(matrix: Array) -> Array:
    """In two dimensions, at the price of a copy: for finding the row that an error names."""
    return matrix.reshape(-1, matrix.shape[-1]) if matrix.ndim == 3 else matrix
