"""The API beyond the drop-in. It loads on first use, which keeps the package's import quick."""

from scoresweep._api.accumulator import Accumulator
from scoresweep._api.groups import evaluate_groups
from scoresweep._api.intervals import compare, confidence_interval
from scoresweep._api.labels import evaluate_labels
from scoresweep._api.listing import list_metrics
from scoresweep._api.models import compare_models
from scoresweep._api.page import write_report
from scoresweep._api.whole import evaluate
from scoresweep._catalogue.metric import Metric
from scoresweep._results.confusion import Confusion
from scoresweep._results.group_report import GroupReport
from scoresweep._results.intervals import Comparison, Interval
from scoresweep._results.label_curves import LabelCurves
from scoresweep._results.model_comparison import ModelComparison
from scoresweep._results.operating import OperatingPoint
from scoresweep._results.report import Report
from scoresweep._results.sweep import Sweep
from scoresweep._results.table import Table

__all__ = [
    "Accumulator",
    "Comparison",
    "Confusion",
    "GroupReport",
    "Interval",
    "LabelCurves",
    "Metric",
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
    "write_report",
]
