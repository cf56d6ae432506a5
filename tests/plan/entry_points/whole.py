"""All the rows in one call."""

import scoresweep as ss


def score(case, metrics, **options):
    evaluate = ss.evaluate_groups if "groups" in options else ss.evaluate
    options |= case.all_options()
    return evaluate(case.y, case.score, sample_weight=case.weights, metrics=metrics, **options)
