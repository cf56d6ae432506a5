"""Any metric as a scorer for scikit-learn, or as an evaluation metric for a booster.

The catalogue says which of a model's outputs each metric needs, and whether higher is better.
"""

import importlib
from collections.abc import Callable
from typing import Any

from scoresweep._adapters.boosters import LightgbmMetric, XgboostMetric, xgboost_name
from scoresweep._adapters.outputs import AdapterCall
from scoresweep._adapters.scorer import Scorer
from scoresweep._catalogue.metric import Metric
from scoresweep._catalogue.names import Metrics, read_metric
from scoresweep._data.options import check_count
from scoresweep._types import ArrayLike, Label, ZeroDivision

__all__ = ["lightgbm_metric", "sklearn_scorer", "xgboost_early_stopping", "xgboost_metric"]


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
        What one label's 0 / 0 counts as within an average, as in `scoresweep.evaluate`.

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
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Callable[..., Any]:
    """Make an evaluation metric for LightGBM, which tells early stopping its direction.

    Pass it as ``feval`` to ``lightgbm.train`` or ``lightgbm.cv``, or as ``eval_metric`` to the
    ``fit`` of LightGBM's scikit-learn classes. It uses the data's weights. If the data has query
    groups, a metric of the top rows, such as "ndcg@10", is the mean over the queries.

    Parameters
    ----------
    metrics : str, Metric or list of them
        Names such as "roc_auc" or "recall@fpr=0.01".
    threshold : float, optional
        Predict the positive class where the probability is at least this. By default it must be
        above 0.5, as in the model's own ``predict``.
    from_logits : bool, default False
        Whether LightGBM passes raw margins, as it does under a custom objective.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average, as in `scoresweep.evaluate`.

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
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Callable[..., Any]:
    """Make an evaluation metric for XGBoost. To stop early, add `xgboost_early_stopping`.

    Pass it as ``custom_metric`` to ``xgboost.train`` or ``xgboost.cv``, or as ``eval_metric`` to
    XGBoost's scikit-learn classes. It uses the data's weights. If the data has query groups, a
    metric of the top rows, such as "ndcg@10", is the mean over the queries.

    Do not use ``early_stopping_rounds`` with it. That option guesses the direction from the name,
    and takes most of these metrics for losses.

    Parameters
    ----------
    metric : str or Metric
        A name such as "ks" or "recall@fpr=0.01".
    threshold : float or list of float, optional
        Predict a positive where the probability is at least this. By default it must be above 0.5,
        as in the model's own ``predict``. A multilabel task may have one threshold per label.
    from_logits : bool, default False
        Whether XGBoost passes raw margins, as it does under a custom objective or
        "binary:logitraw".
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average, as in `scoresweep.evaluate`.

    Returns
    -------
    callable

    Examples
    --------
    >>> from scoresweep import adapters
    >>> adapters.xgboost_metric("roc_auc")([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    0.75
    """
    options = {"threshold": threshold, "from_logits": from_logits, "zero_division": zero_division}
    return XgboostMetric(AdapterCall.of(xgboost_metric, read_metric(metric), options))


def xgboost_early_stopping(metric: str | Metric, rounds: int, **options: Any) -> Any:
    """Make XGBoost's ``EarlyStopping`` callback for an `xgboost_metric`, in the right direction.

    Like every XGBoost callback it remembers its run, so make a new one for each fit.

    Parameters
    ----------
    metric : str or Metric
        The one that was given to `xgboost_metric`.
    rounds : int
        Stop after this many rounds without improvement.
    **options
        Passed on to ``xgboost.callback.EarlyStopping``: ``data_name``, ``save_best`` or
        ``min_delta``.

    Returns
    -------
    xgboost.callback.EarlyStopping

    Examples
    --------
    >>> from scoresweep import adapters
    >>> adapters.xgboost_early_stopping("ks", rounds=10).maximize
    True
    """
    maximize, rounds = read_metric(metric).direction(), check_count("rounds", rounds, 1)
    return importlib.import_module("xgboost.callback").EarlyStopping(
        rounds=rounds,
        metric_name=xgboost_name(read_metric(metric).name),
        maximize=maximize,
        **options,
    )
