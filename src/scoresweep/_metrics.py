"""The private names by which old pickles find what they hold. None of them may ever change.

New pickles name public paths only. Old ones also name `_results.restore`, the two tuples of
`_summaries.curves`, and the functions of `_threads` and `_config`.
"""

import sys
from typing import Any

import scoresweep

_SCORER_MODULES = (
    "agreement areas curves decisions label_ranking per_label probabilities report tables "
    "thresholds"
)
sys.modules.update({f"{__name__}.{name}": scoresweep for name in _SCORER_MODULES.split()})


def restore(kind: str, version: int, state: dict[str, Any]) -> object:
    result = object.__new__(getattr(scoresweep, kind))
    result.__setstate__((version, state))
    return result
