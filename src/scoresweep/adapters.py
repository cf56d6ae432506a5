"""Our metrics inside scikit-learn, LightGBM, XGBoost and PyTorch.

The catalogue says which of a model's outputs each metric needs, and whether higher is better.
"""

from collections.abc import Callable
from typing import Any

from scoresweep._adapters.boosters import LightgbmMetric, XgboostMetric
from scoresweep._adapters.outputs import AdapterCall
from scoresweep._adapters.patch import SklearnPatch
from scoresweep._adapters.scorer import Scorer
from scoresweep._catalogue.metric import Metric
from scoresweep._catalogue.names import Metrics, read_metric
from scoresweep._types import ArrayLike, Label, ZeroDivision

__all__ = ["lightgbm_metric", "patch_sklearn", "sklearn_scorer", "torch_metric", "xgboost_metric"]


def patch_sklearn() -> "SklearnPatch":
    """Make scikit-learn compute its classification and ranking metrics with our functions.

    It reaches `sklearn.metrics` however it was imported, and so every scorer, display and library
    that uses it, and the workers of ``n_jobs``. Calls under array API dispatch stay with
    scikit-learn. Input that scoresweep refuses is an error, unless scikit-learn's answer is NaN.

    Returns
    -------
    object
        Its ``undo()`` restores scikit-learn, however often it was patched. In a ``with`` block it
        ends with the block, unless another patch is still active. Print it to see what it replaced.

    Raises
    ------
    RuntimeError
        If this scikit-learn differs from version 1.9 in what the patch needs. Nothing is changed.

    Examples
    --------
    >>> from sklearn.metrics import roc_auc_score
    >>> from scoresweep import adapters
    >>> with adapters.patch_sklearn():
    ...     roc_auc_score([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    0.75
    """
    return SklearnPatch()


def sklearn_scorer(
    metrics: Metrics,
    *,
    threshold: float | ArrayLike | None = None,
    pos_label: Label | None = None,
    zero_division: ZeroDivision = "warn",
) -> Callable[..., Any]:
    """Make a scorer for scikit-learn's ``scoring`` argument.

    Metrics of hard labels use the estimator's ``predict``. Metrics of a ranking use
    ``decision_function`` or ``predict_proba``, and those of probabilities use ``predict_proba``.
    A metric for which lower is better is negated, since scikit-learn seeks the highest score.

    Parameters
    ----------
    metrics : str, Metric or list of them
        Names such as "roc_auc" or "recall@fpr=0.01". For a list, the scorer returns a dict by
        name, and all the metrics of scores share one prediction and one sweep.
    threshold : float or list of float, optional
        Take the hard labels from ``predict_proba(X) >= threshold`` instead of ``predict``. A
        multilabel task may have one threshold per label.
    pos_label : label, optional
        The positive class. By default 1 or True, if the classes lie within {0, 1} or {-1, 1}.
        Metrics that treat both classes alike, such as "roc_auc", never need it.
    zero_division : "warn", 0, 1 or NaN
        As in `scoresweep.evaluate`, but a value that the model leaves undefined is never NaN. By
        default it is no better than guessing, which is 0 for precision or MCC.

    Returns
    -------
    callable
        It takes ``(estimator, X, y_true, sample_weight=None)``, and can be pickled. Under metadata
        routing it asks for ``sample_weight``, unless its ``set_score_request`` says otherwise.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from scoresweep import adapters
    >>> X, y = [[0], [1], [2], [3]], [0, 1, 0, 1]
    >>> adapters.sklearn_scorer("roc_auc")(LogisticRegression().fit(X, y), X, y)
    0.75
    """
    options = {"threshold": threshold, "pos_label": pos_label, "zero_division": zero_division}
    return Scorer(AdapterCall.of(sklearn_scorer, metrics, options))


def lightgbm_metric(
    metrics: Metrics,
    *,
    threshold: float | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
) -> Callable[..., Any]:
    """Make an evaluation metric for LightGBM, which tells early stopping its direction.

    Pass it as ``feval`` to ``lightgbm.train`` or ``lightgbm.cv``, or as ``eval_metric`` to the
    ``fit`` of LightGBM's scikit-learn classes. It uses the data's weights. If the data has query
    groups, a metric of the top rows, such as "ndcg@10", is the mean over the queries. A name that
    LightGBM has too gets a prefix, as in "scoresweep_ndcg@10".

    Parameters
    ----------
    metrics : str, Metric or list of them
        Names such as "roc_auc" or "recall@fpr=0.01".
    threshold : float, optional
        Predict the positive class where the probability is at least this. By default it must be
        above 0.5, as in the model's own ``predict``.
    from_logits : bool, optional
        Whether the model puts out logits, as under most custom objectives. By default its raw
        margins serve only the metrics that need no more than their order.
    zero_division : "warn", 0, 1 or NaN
        As in `scoresweep.evaluate`, but a value that the model leaves undefined is never NaN. By
        default it is no better than guessing, which is 0 for precision or MCC.

    Returns
    -------
    callable

    Examples
    --------
    >>> from scoresweep import adapters
    >>> adapters.lightgbm_metric("roc_auc")([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    ('roc_auc', 0.75, True)
    """
    options = {"threshold": threshold, "from_logits": from_logits, "zero_division": zero_division}
    return LightgbmMetric(AdapterCall.of(lightgbm_metric, metrics, options))


def xgboost_metric(
    metric: str | Metric,
    *,
    threshold: float | ArrayLike | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
) -> Callable[..., Any]:
    """Make an evaluation metric for XGBoost, as a loss, so that early stopping keeps the best.

    Pass it as ``custom_metric`` to ``xgboost.train`` or ``xgboost.cv``, or as ``eval_metric`` to
    XGBoost's scikit-learn classes. It uses the data's weights. If the data has query groups, a
    metric of the top rows, such as "ndcg@10", is the mean over the queries.

    A metric for which higher is better is negated, and named as "neg_roc_auc" is.

    Parameters
    ----------
    metric : str or Metric
        A name such as "ks" or "recall@fpr=0.01".
    threshold : float or list of float, optional
        Predict a positive where the probability is at least this. By default it must be above 0.5,
        as in the model's own ``predict``. A multilabel task may have one threshold per label.
    from_logits : bool, optional
        Whether the model puts out logits, as under most custom objectives. By default its raw
        margins serve only the metrics that need no more than their order.
    zero_division : "warn", 0, 1 or NaN
        As in `scoresweep.evaluate`, but a value that the model leaves undefined is never NaN. By
        default it is no better than guessing, which is 0 for precision or MCC.

    Returns
    -------
    callable

    Examples
    --------
    >>> from scoresweep import adapters
    >>> adapters.xgboost_metric("roc_auc")([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    -0.75
    """
    options = {"threshold": threshold, "from_logits": from_logits, "zero_division": zero_division}
    return XgboostMetric(AdapterCall.of(xgboost_metric, read_metric(metric), options))


def torch_metric(metrics: Metrics, **options: Any) -> Any:
    """Make a ``torchmetrics.Metric`` that gives the exact value of all the rows of all processes.

    It needs the ``torch`` extra. Its ``update`` and ``forward`` take ``(preds, target,
    sample_weight=None)``. `preds` holds scores or, for metrics of hard labels, integer classes.
    As in torchmetrics, a checkpoint holds the rows only after ``persistent(True)``.

    Parameters
    ----------
    metrics : str, Metric or list of them
        Names such as "roc_auc" or "f1_macro". One computes a float64 tensor on the CPU, and a list
        computes a dict of them. What the model leaves undefined is no better than guessing.
    **options
        Those of `scoresweep.Accumulator`, such as ``from_logits``, ``threshold``, ``class_axis``
        and ``ignore_label``, and torchmetrics' ``sync_on_compute`` and ``process_group``.

    Returns
    -------
    torchmetrics.Metric

    Examples
    --------
    >>> import torch
    >>> from scoresweep import adapters
    >>> metric = adapters.torch_metric("roc_auc")
    >>> metric.update(torch.tensor([0.2, 0.3, 0.6, 0.9]), torch.tensor([0, 1, 0, 1]))
    >>> metric.compute()
    tensor(0.7500, dtype=torch.float64)
    """
    from scoresweep._adapters.torch_metric import make_torch_metric  # which imports PyTorch

    return make_torch_metric(AdapterCall.of(torch_metric, metrics, options))
