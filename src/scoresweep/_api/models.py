"""Several models against a baseline, on several metrics."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from scoresweep._api.estimates import estimate_all, make_comparison, warn_of
from scoresweep._api.means import difference_of_means, report_of_means, reports_by_group
from scoresweep._api.whole import report_with_intervals
from scoresweep._catalogue.names import Metrics
from scoresweep._data.containers import frame_columns, is_frame
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import (
    RESAMPLES,
    Alternative,
    Estimate,
    Request,
    WeightsAre,
    check_alternative,
    read_request,
)
from scoresweep._intervals.reading import read_models
from scoresweep._public import public
from scoresweep._results.group_report import GroupReport
from scoresweep._results.intervals import Comparison
from scoresweep._results.model_comparison import ModelComparison
from scoresweep._results.report import Report
from scoresweep._types import Array, ArrayLike, Label, ZeroDivision
from scoresweep.exceptions import OptionError

# For each model but the baseline: each metric's test, and its number of groups.
_Tests: TypeAlias = dict[Any, Mapping[str, tuple[Estimate, int | None]]]


@public
def compare_models(
    y_true: ArrayLike,
    models: Mapping[Any, ArrayLike],
    *,
    metrics: Metrics | None = None,
    baseline: Any = None,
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
) -> ModelComparison:
    """Score several models on the same rows, and test each of them against a baseline.

    Each metric takes the method that `confidence_interval` and `compare` would choose. Testing
    many models makes a false alarm likelier, so within each metric the p-values are also adjusted
    by Holm's method [1]_. The intervals are not adjusted. Where the data cannot support an
    interval or a test it is NaN, and a warning gives the reason.

    Parameters
    ----------
    y_true : array-like
        The true class of each row, in an array of any shape. For a multilabel task, a dense or
        sparse matrix of 0 and 1, with a column for each label.
    models : dict or data frame
        From each model's name to its scores, shaped as for `evaluate`. If all the `metrics` are of
        predicted labels and there is no `threshold`, a model may give those labels instead.
    metrics : str, Metric or list of them, optional
        Names such as "roc_auc" or "f1_macro". By default, every headline metric that all the
        models' scores define.
    baseline : a name in `models`, optional
        The model that the others are compared with; by default the first.
    alternative : {"two-sided", "greater", "less"}
        Test for any difference, or only for a model's metric being greater than the baseline's,
        or less. For a loss, the better model's is less.
    level : float in (0, 1), default 0.95
        The confidence level.
    groups : array-like with one key per row, or a dict or data frame of such columns, optional
        As in `compare`. Each report then holds the model's means over the groups, with the
        intervals of `GroupReport.mean_interval`.
    n_resamples : int, default 2000
        How many resamples the bootstrap draws.
    threshold, labels, pos_label, sample_weight, weights_are, clusters, rng, ignore_label, task
        As in `evaluate`.
    class_axis, from_logits, zero_division
        As in `evaluate`.

    Returns
    -------
    ModelComparison
        With `reports` for all the models, and `comparisons` for all but the baseline.

    See Also
    --------
    compare : Two models and one metric, with a choice of methods, and their sources.

    References
    ----------
    .. [1] Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian
       Journal of Statistics 6(2), 65-70.

    Examples
    --------
    >>> y = [0, 1] * 10
    >>> models = {"old": [0] * 16 + y[16:], "new": y, "small": [0] * 12 + y[12:]}
    >>> ss.compare_models(y, models, metrics="accuracy").comparisons["new"]["accuracy"].p_adjusted
    0.015625
    """
    outputs = _read_outputs(models)
    baseline = next(iter(outputs)) if baseline is None else baseline
    if baseline not in list(outputs):
        raise OptionError(f"baseline={baseline!r} is not among the models, {list(outputs)}")
    check_alternative(alternative)
    request = read_request(level, weights_are, rng, n_resamples=n_resamples)
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    titled = {f"models[{name!r}]": output for name, output in outputs.items()}
    rows = y_true, titled, metrics, settings, sample_weight
    if groups is not None:
        by_group = dict(zip(outputs, reports_by_group(*rows, groups, clusters), strict=True))
        return compare_means(by_group, list(by_group[baseline]), baseline, alternative, request)
    named = dict(zip(outputs, read_models(*rows, weights_are, clusters), strict=True))
    reports = {name: report_with_intervals(model, request) for name, model in named.items()}
    tests = _Tests()
    for name in (name for name in named if name != baseline):
        values = [reports[name].to_dict(), reports[baseline].to_dict()]
        estimates = estimate_all([named[name], named[baseline]], values, request)
        tests[name] = {metric: (found, None) for metric, found in estimates.items()}
    return _comparison(reports, tests, baseline, alternative, request)


def compare_means(
    by_group: Mapping[Any, GroupReport],
    names: list[str],
    baseline: Any,
    alternative: str,
    request: Request,
) -> ModelComparison:
    """`by_group` has each model's report on the same groups."""
    reports = {model: report_of_means(by, names, request) for model, by in by_group.items()}
    tests: _Tests = {
        model: {n: difference_of_means(by, by_group[baseline], n, request.level) for n in names}
        for model, by in by_group.items()
        if model != baseline
    }
    return _comparison(reports, tests, baseline, alternative, request)


def _comparison(
    reports: dict[Any, Report], tests: _Tests, baseline: Any, alternative: str, request: Request
) -> ModelComparison:
    for by_metric in tests.values():
        warn_of({metric: found for metric, (found, _) in by_metric.items()}, request)
    comparisons: dict[Any, dict[str, Comparison]] = {name: {} for name in tests}
    for metric in reports[baseline]:
        each = [by_metric[metric] for by_metric in tests.values()]
        adjusted = holm(np.array([found.test.p_value(alternative) for found, _ in each])).tolist()
        for name, (found, n_groups), p_adjusted in zip(tests, each, adjusted, strict=True):
            comparisons[name][metric] = make_comparison(
                metric, found, request.level, alternative, p_adjusted, n_groups
            )
    return ModelComparison._of(baseline=baseline, _reports=reports, _comparisons=comparisons)


def _read_outputs(models: Any) -> dict[Any, ArrayLike]:
    if not (isinstance(models, Mapping) or is_frame(models)):
        raise OptionError(
            "models must be a dict from names to scores, or a data frame, not a "
            + type(models).__name__
        )
    pairs = frame_columns(models) if is_frame(models) else list(models.items())
    if len(outputs := dict(pairs)) < len(pairs):
        raise ValueError("models has two columns of the same name: rename one")
    if len(outputs) < 2:
        raise ValueError(f"models must hold at least 2 models, but it has {len(outputs)}")
    return outputs


def holm(p_values: Array) -> Array:
    """The adjusted p-values. A NaN is a test that was not made."""
    made = np.count_nonzero(~np.isnan(p_values))
    order, adjusted = np.argsort(p_values)[:made], np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(made, 0, -1)).clip(max=1)
    return adjusted
