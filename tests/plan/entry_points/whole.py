"""All the rows in one call."""

import scoresweep as ss

OUT_OF_REACH = {}
TAKES_LABELS = HOLDS_ROWS = True


def score(case, names):
    return ss.evaluate(
        case.y, case.score, sample_weight=case.weights, metrics=names, **case.all_options()
    )
