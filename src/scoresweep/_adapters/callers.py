"""What a booster's outputs are. Neither library tells a metric, and the numbers need not show it:
the margins of the first rounds can all lie between 0 and 1. So we ask the booster that is calling.
"""

import json
import sys
from typing import Any

from scoresweep._adapters.outputs import Kind

_CUSTOM_IN_LIGHTGBM = ("none", "null", "custom", "na")


def arguments_of_caller(package: str, method: str) -> dict[str, Any] | None:
    """Of a method of that package, such as "Booster.eval_set", if we were called from within it."""
    frame = sys._getframe().f_back
    while frame:
        if frame.f_code.co_qualname == method and frame.f_globals["__package__"] == package:
            return dict(frame.f_locals)
        frame = frame.f_back
    return None


def lightgbm_outputs() -> Kind:
    if not (arguments := arguments_of_caller("lightgbm", "Booster.__inner_eval")):
        return Kind.PROBABILITIES
    objective = str(arguments["self"].params.get("objective", "regression")).lower()
    is_raw = objective in _CUSTOM_IN_LIGHTGBM or "rank" in objective or "ndcg" in objective
    return Kind.DECISIONS if is_raw else Kind.PROBABILITIES


def xgboost_outputs() -> Kind:
    if not (arguments := arguments_of_caller("xgboost", "Booster.eval_set")):
        return Kind.PROBABILITIES
    objective = json.loads(arguments["self"].save_config())["learner"]["objective"]["name"]
    if arguments["output_margin"] or objective.startswith(("rank:", "binary:logitraw")):
        return Kind.DECISIONS
    return Kind.CLASSES if objective in ("multi:softmax", "binary:hinge") else Kind.PROBABILITIES


def xgboost_maximizes(name: str) -> bool:
    """Whether early stopping was told to raise this custom metric, which it watches by default."""
    arguments = arguments_of_caller("xgboost", "CallbackContainer.after_iteration")
    return any(
        getattr(callback, "maximize", False)
        and getattr(callback, "metric_name", "") in (None, name)
        for callback in (arguments["self"].callbacks if arguments else ())
    )
