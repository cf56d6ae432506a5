"""The API beyond the drop-in. It loads on first use, which keeps the package's import quick."""

from scoresweep._engines.groups import evaluate_groups
from scoresweep._engines.labels import evaluate_labels
from scoresweep._engines.resampled.api import compare, confidence_interval
from scoresweep._engines.resampled.many import compare_models
from scoresweep._engines.streamed.accumulator import Accumulator
from scoresweep._engines.whole import evaluate
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.group_report import GroupReport
from scoresweep._objects.intervals import Comparison, Interval
from scoresweep._objects.listing import list_metrics
from scoresweep._objects.model_comparison import ModelComparison
from scoresweep._objects.operating import OperatingPoint
from scoresweep._objects.report import Report
from scoresweep._objects.sweep import Sweep
from scoresweep._objects.table import Table

__all__ = [
    "Accumulator",
    "Comparison",
    "Confusion",
    "GroupReport",
    "Interval",
    "ModelComparison",
    "OperatingPoint",
    "Report",
    "Sweep",
    "Table",
    "compare",
    "compare_models",
    "confidence_interval",
    "evaluate",
    "evaluate_groups",
    "evaluate_labels",
    "list_metrics",
]
