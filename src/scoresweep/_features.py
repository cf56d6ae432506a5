"""The API beyond the drop-in. It loads on first use, which keeps the package's import quick."""

from scoresweep._evaluation.groups import evaluate_groups
from scoresweep._evaluation.whole import evaluate
from scoresweep._inference.api import compare, confidence_interval
from scoresweep._streaming.accumulator import Accumulator
from scoresweep._summaries.confusion import Confusion
from scoresweep._summaries.sweep import Sweep

__all__ = [
    "Accumulator",
    "Confusion",
    "Sweep",
    "compare",
    "confidence_interval",
    "evaluate",
    "evaluate_groups",
]
