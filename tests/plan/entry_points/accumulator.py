"""Batch by batch."""

import pickle

import numpy as np

import scoresweep as ss
from tests.plan import definitions
from tests.plan.patterns import any_of

# A "samples" average ranks the labels of one row, and each batch holds its rows whole.
ACROSS_ROWS = any_of(definitions.OF_TOP_ROWS, "(_micro|_macro|_weighted)?")
OUT_OF_REACH = {
    task: {ACROSS_ROWS: "need all the rows at once"}
    for task in ("binary", "multiclass", "multilabel")
}
TAKES_LABELS = HOLDS_ROWS = True


def score(case, names):
    """In two shards, one of which is pickled and merged into the other."""
    first, second = (ss.Accumulator(**case.all_options()) for _ in range(2))
    for number, rows in enumerate(np.array_split(np.arange(len(case.y)), 5)):
        part = case.part(rows)
        (first if number < 2 else second).update(part.y, part.score, part.weights)
    first.merge(pickle.loads(pickle.dumps(second)))
    return first.evaluate(names)
