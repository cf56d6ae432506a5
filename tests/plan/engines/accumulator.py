"""Batch by batch."""

import numpy as np

import scoresweep as ss

STREAMED = "task", "ignore_label", "from_logits", "zero_division"
OUT_OF_REACH = {task: {".*": "binary scores only"} for task in ("multiclass", "multilabel")}
TAKES_LABELS = True


def score(case, names):
    with ss.Accumulator(**case.options(*STREAMED)) as acc:
        for rows in np.array_split(np.arange(len(case.y)), 5):
            part = case.part(rows)
            acc.update(part.y, part.score, part.weights)
        return acc.evaluate(names, threshold=case.threshold)
