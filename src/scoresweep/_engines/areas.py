"""The named areas of a problem, whether it is swept whole or by group."""

from collections.abc import Callable

import numpy as np

from scoresweep._engines.problem import Problem
from scoresweep._inputs.binary import BinaryRows
from scoresweep._reduce.matrices import average_areas
from scoresweep._summaries.names import AREAS, Metric, wanted_areas
from scoresweep._types import Array

# sweep(rows, wanted) gives the areas, along the first axis, and the weight of the positives.
Sweeper = Callable[[BinaryRows, int], tuple[Array, Array]]


def area_values(problem: Problem, metrics: list[Metric], sweep: Sweeper) -> dict[str, Array]:
    """Each set of rows is swept once, for all the areas that need it."""
    areas = [metric for metric in metrics if metric.base in AREAS]
    binary = [metric for metric in areas if problem.is_one_sweep(metric)]
    pooled = [metric for metric in areas if metric.average == "micro"]
    by_column = [metric for metric in areas if metric not in binary + pooled]
    values: dict[str, Array] = {}
    for chosen in filter(None, (binary, pooled)):
        rows = problem.binary[0] if chosen is binary else problem.matrix[0].pooled()
        found, _ = sweep(rows, wanted_areas(chosen))
        values |= {metric.name: found[AREAS[metric.base]] for metric in chosen}
    if by_column:
        wanted = wanted_areas(by_column)
        columns = problem.matrix[0].each_column(lambda rows: sweep(rows, wanted))
        found, positives = (np.stack(part, axis=-1) for part in zip(*columns, strict=True))
        for metric in by_column:
            weights = positives if metric.average == "weighted" else None
            values[metric.name] = average_areas(found[AREAS[metric.base]], weights)
    return values
