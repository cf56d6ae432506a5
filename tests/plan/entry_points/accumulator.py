"""Batch by batch."""

import pickle

import numpy as np

import scoresweep as ss


def score(case, metrics, groups=None, **options):
    """In two shards, one of which is pickled and merged into the other."""
    first, second = (ss.Accumulator(**case.all_options()) for _ in range(2))
    for number, rows in enumerate(np.array_split(np.arange(len(case.y)), 5)):
        part, keys = case.part(rows), {} if groups is None else {"groups": groups[rows]}
        (first if number < 2 else second).update(part.y, part.score, part.weights, **keys)
    first.merge(pickle.loads(pickle.dumps(second)))
    return (first.evaluate if groups is None else first.evaluate_groups)(metrics, **options)
