"""One metric's interval, and the test of two models."""

from typing import Any, Literal

import numpy as np

from scoresweep._api.estimates import estimate_all, make_comparison, make_interval, warn_of
from scoresweep._api.means import difference_of_means, reports_by_group
from scoresweep._api.reports import run_plan
from scoresweep._catalogue.metric import Metric
from scoresweep._catalogue.names import read_metric
from scoresweep._data.options import check_choice
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.areas import place_ahead
from scoresweep._intervals.delong import sweep_ahead
from scoresweep._intervals.estimate import (
    RESAMPLES,
    Alternative,
    Estimate,
    Request,
    WeightsAre,
    check_alternative,
    read_request,
)
from scoresweep._intervals.model import Model
from scoresweep._intervals.reading import read_models
from scoresweep._public import public
from scoresweep._results.intervals import Comparison, Interval
from scoresweep._types import ArrayLike, Label, ZeroDivision
from scoresweep.exceptions import OptionError


@public
def confidence_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: str | Metric = "roc_auc",
    method: Literal["auto", "influence", "delong", "wilson", "bootstrap"] = "auto",
    level: float = 0.95,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    weights_are: WeightsAre = "sampling",
    clusters: ArrayLike | None = None,
    n_resamples: int = RESAMPLES,
    rng: Any = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
) -> Interval:
    """Estimate how far a metric may lie from its value on the whole population.

    Parameters
    ----------
    y_true : array-like
        The true class of each row, in an array of any shape. For a multilabel task, a dense or
        sparse matrix of 0 and 1, with a column for each label.
    y_score : array-like
        The scores, shaped as for `evaluate`. For a metric of predicted labels, pass those labels,
        or scores and a `threshold`, or multiclass scores.
    metric : str or Metric, default "roc_auc"
        A name that `evaluate` knows, other than a metric of the top rows such as "ndcg@10".
    method : {"auto", "influence", "delong", "wilson", "bootstrap"}
        "auto" takes the first of these three that fits. "wilson" [1]_ fits a share of rows, such
        as accuracy or recall, without clusters or sampling weights. "influence" [2]_ [3]_ fits the
        smooth metrics, such as the areas, the losses and those of counts, and needs no resampling.
        "bootstrap" [4]_ [7]_ fits all. "delong" [5]_ [6]_ gives the numbers of R's pROC for
        "roc_auc", which are too narrow when a class has few rows.
    level : float in (0, 1), default 0.95
        The confidence level.
    threshold, labels, pos_label, sample_weight, weights_are, clusters, rng, ignore_label, task
        As in `evaluate`.
    class_axis, from_logits, zero_division, n_resamples
        As in `evaluate`.

    Returns
    -------
    Interval
        With `value`, `low`, `high`, `stderr` and `method`.

    Raises
    ------
    ValueError
        If the data cannot support an interval, as when it has only one positive.

    See Also
    --------
    evaluate : With a `level`, an interval for each of many metrics.
    compare : Whether two models really differ.

    References
    ----------
    .. [1] Wilson, E. B. (1927). Probable inference, the law of succession, and statistical
       inference. Journal of the American Statistical Association 22(158), 209-212.
    .. [2] Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. CBMS-NSF
       Regional Conference Series in Applied Mathematics 38. SIAM.
    .. [3] Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance
       components. Biometrics Bulletin 2(6), 110-114.
    .. [4] Hanley, J. A. and MacGibbon, B. (2006). Creating non-parametric bootstrap samples using
       Poisson frequencies. Computer Methods and Programs in Biomedicine 83(1), 57-62.
    .. [5] DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under
       two or more correlated receiver operating characteristic curves: a nonparametric approach.
       Biometrics 44(3), 837-845.
    .. [6] Obuchowski, N. A. (1997). Nonparametric analysis of clustered ROC curve data. Biometrics
       53(2), 567-578.
    .. [7] Zhou, X.-H. and Qin, G. (2005). Improved confidence intervals for the sensitivity at a
       fixed level of specificity of a continuous-scale diagnostic test. Statistics in Medicine
       24(3), 465-477.

    Examples
    --------
    >>> ss.confidence_interval([1] * 50, [1] * 40 + [0] * 10, metric="recall")
    recall: 95% interval by wilson
    value   0.8000
    low     0.6696
    high    0.8950
    stderr  0.0566
    """
    check_choice("method", method, ("auto", "influence", "delong", "wilson", "bootstrap"))
    request = read_request(level, weights_are, rng, method, n_resamples)
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    name, outputs = read_metric(metric).name, {"y_score": y_score}
    models = read_models(y_true, outputs, metric, settings, sample_weight, weights_are, clusters)
    if method == "delong":
        sweep_ahead(models[0])
    return make_interval(name, _estimate(models, name, request), request.level)


@public
def compare(
    y_true: ArrayLike,
    y_score: ArrayLike,
    y_score_b: ArrayLike,
    *,
    metric: str | Metric = "roc_auc",
    method: Literal["auto", "influence", "delong", "mcnemar", "bootstrap"] = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    groups: ArrayLike | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    weights_are: WeightsAre = "sampling",
    clusters: ArrayLike | None = None,
    n_resamples: int = RESAMPLES,
    rng: Any = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
) -> Comparison:
    """Test whether two models, scored on the same rows, really differ.

    Parameters
    ----------
    y_score, y_score_b : array-like
        Each model's scores, shaped as for `evaluate`. For a metric of predicted labels, pass those
        labels, or scores and a `threshold`, or multiclass scores.
    metric : str or Metric, default "roc_auc"
        A name that `evaluate` knows. A metric of the top rows, such as "ndcg@10", needs `groups`.
    method : {"auto", "influence", "delong", "mcnemar", "bootstrap"}
        "auto" takes the first of these three that fits. "mcnemar" [1]_ [2]_ [8]_ fits accuracy,
        sensitivity, specificity and their complements, without clusters or sampling weights.
        "influence" [3]_ [4]_ fits the smooth metrics, such as the areas, the losses and those of
        counts, and needs no resampling. "bootstrap" [5]_ fits all. "delong" [6]_ [7]_ gives the
        numbers of R's pROC for "roc_auc", whose p is too small when a class has few rows.
    alternative : {"two-sided", "greater", "less"}
        Test for any difference, or only for the first model's metric being greater, or less. For
        a loss, the better model's is less. The interval has two ends in each case.
    groups : array-like with one key per row, or a dict or data frame of such columns, optional
        Compare the models' means over these groups, such as queries, by a paired t test on the
        groups where both values are defined. `groups` changes what is compared, whereas `clusters`
        changes only the uncertainty of the metric of all the rows together.
    y_true, level, n_resamples
        As in `confidence_interval`.
    threshold, labels, pos_label, sample_weight, weights_are, clusters, rng, ignore_label, task
        As in `evaluate`.
    class_axis, from_logits, zero_division
        As in `evaluate`.

    Returns
    -------
    Comparison
        With `difference` (first less second), `low`, `high`, `statistic`, `p_value` and `method`.

    Raises
    ------
    ValueError
        If the data cannot support a test, as when it has only one row.

    See Also
    --------
    compare_models : Several models and metrics in one table.

    References
    ----------
    .. [1] McNemar, Q. (1947). Note on the sampling error of the difference between correlated
       proportions or percentages. Psychometrika 12(2), 153-157.
    .. [2] Agresti, A. and Min, Y. (2005). Simple improved confidence intervals for comparing
       matched proportions. Statistics in Medicine 24(5), 729-740.
    .. [3] Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. CBMS-NSF
       Regional Conference Series in Applied Mathematics 38. SIAM.
    .. [4] Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance
       components. Biometrics Bulletin 2(6), 110-114.
    .. [5] Hanley, J. A. and MacGibbon, B. (2006). Creating non-parametric bootstrap samples using
       Poisson frequencies. Computer Methods and Programs in Biomedicine 83(1), 57-62.
    .. [6] DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under
       two or more correlated receiver operating characteristic curves: a nonparametric approach.
       Biometrics 44(3), 837-845.
    .. [7] Obuchowski, N. A. (1997). Nonparametric analysis of clustered ROC curve data. Biometrics
       53(2), 567-578.
    .. [8] Edwards, A. L. (1948). Note on the "correction for continuity" in testing the
       significance of the difference between correlated proportions. Psychometrika 13(3), 185-187.

    Examples
    --------
    >>> y = [0, 1] * 10
    >>> test = ss.compare(y, y, [0] * 12 + y[12:], metric="accuracy")
    >>> test.difference, test.p_value, test.method
    (0.3, 0.03125, 'mcnemar')
    """
    check_choice("method", method, ("auto", "influence", "delong", "mcnemar", "bootstrap"))
    check_alternative(alternative)
    request = read_request(level, weights_are, rng, method, n_resamples)
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    name, outputs = read_metric(metric).name, {"y_score": y_score, "y_score_b": y_score_b}
    if groups is not None:
        if method != "auto":
            raise OptionError(f"groups are compared by a paired t test, so drop method={method!r}")
        a, b = reports_by_group(y_true, outputs, metric, settings, sample_weight, groups, clusters)
        found, n_groups = difference_of_means(a, b, name, request.level)
        if found.lack:
            raise ValueError(f"{name} has no test: {found.lack}")
        warn_of({name: found}, request)
        return make_comparison(name, found, request.level, alternative, n_groups=n_groups)
    models = read_models(y_true, outputs, metric, settings, sample_weight, weights_are, clusters)
    if method != "bootstrap":
        place_ahead(models)
    return make_comparison(name, _estimate(models, name, request), request.level, alternative)


def _estimate(models: list[Model], name: str, request: Request) -> Estimate:
    values = [run_plan(model.plan, model) for model in models]
    found = estimate_all(models, values, request)[name]
    if np.isnan(found.value):
        limit = ", or no threshold meets the limit" if models[0].plan.metrics[0].has_limit else ""
        raise ValueError(
            f"{name} is undefined: the truth or the predictions lack a class{limit}"
            + (f". Also, {found.lack}" if found.lack else "")
        )
    if found.lack:
        raise ValueError(f"{name} has no interval: {found.lack}")
    warn_of({name: found}, request)
    return found
