"""Exact classifier metrics at compiled speed: a drop-in for `sklearn.metrics`, and more."""

__version__ = "0.2.0"

import typing as _typing

from scoresweep._config import show_config
from scoresweep._sklearn.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from scoresweep._sklearn.areas import average_precision_score, pr_auc_score, roc_auc_score
from scoresweep._sklearn.curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from scoresweep._sklearn.decisions import hinge_loss, top_k_accuracy_score
from scoresweep._sklearn.label_ranking import (
    coverage_error,
    dcg_score,
    label_ranking_average_precision_score,
    label_ranking_loss,
    ndcg_score,
)
from scoresweep._sklearn.per_label import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from scoresweep._sklearn.probabilities import (
    brier_score_loss,
    d2_brier_score,
    d2_log_loss_score,
    log_loss,
)
from scoresweep._sklearn.report import classification_report
from scoresweep._sklearn.tables import confusion_matrix, multilabel_confusion_matrix
from scoresweep._sklearn.thresholds import metric_at_thresholds
from scoresweep._summaries.curves import PrCurve, RocCurve
from scoresweep._threads import threads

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
    "PrCurve",
    "Report",
    "RocCurve",
    "Sweep",
    "Table",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "compare",
    "compare_models",
    "confidence_interval",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "coverage_error",
    "d2_brier_score",
    "d2_log_loss_score",
    "dcg_score",
    "det_curve",
    "evaluate",
    "evaluate_groups",
    "evaluate_labels",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "hinge_loss",
    "jaccard_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "list_metrics",
    "log_loss",
    "matthews_corrcoef",
    "metric_at_thresholds",
    "multilabel_confusion_matrix",
    "ndcg_score",
    "pr_auc_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "show_config",
    "specificity_score",
    "threads",
    "top_k_accuracy_score",
    "write_report",
    "zero_one_loss",
]

if _typing.TYPE_CHECKING:
    from scoresweep._api import (
        Accumulator,
        Comparison,
        Confusion,
        GroupReport,
        Interval,
        LabelCurves,
        Metric,
        ModelComparison,
        OperatingPoint,
        Report,
        Sweep,
        Table,
        compare,
        compare_models,
        confidence_interval,
        evaluate,
        evaluate_groups,
        evaluate_labels,
        list_metrics,
        write_report,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'scoresweep' has no attribute {name!r}")
        from scoresweep import _api

        return globals().setdefault(name, getattr(_api, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
