"""The API beyond the drop-in. It loads on first use, which keeps the package's import quick."""

from scoresweep._engines.groups import evaluate_groups
from scoresweep._engines.resampled.api import compare, confidence_interval
from scoresweep._engines.streamed.accumulator import Accumulator
from scoresweep._engines.whole import evaluate
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.sweep import Sweep

__all__ = [
    "Accumulator",
    "Confusion",
    "Sweep",
    "compare",
    "confidence_interval",
    "evaluate",
    "evaluate_groups",
]
