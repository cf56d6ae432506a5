"""The two public functions, and the rule that picks their method."""

from typing import Any, Literal

from scoresweep._catalogue.names import CATALOGUE
from scoresweep._engines.resampled.bootstrap import bootstrap
from scoresweep._engines.resampled.delong import delong
from scoresweep._engines.resampled.estimate import Estimate
from scoresweep._engines.resampled.proportions import mcnemar, wilson
from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.options import check_choice, check_count, check_real
from scoresweep._inputs.settings import Settings, Task
from scoresweep._objects.intervals import Comparison, Interval
from scoresweep._public import public
from scoresweep._types import ArrayLike, Label, ZeroDivision
from scoresweep._warnings import warn

_CLOSED_FORMS = {"delong": delong, "wilson": wilson, "mcnemar": mcnemar}


@public
def confidence_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: str = "roc_auc",
    method: Literal["auto", "delong", "wilson", "bootstrap"] = "auto",
    level: float = 0.95,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    weights_are: Literal["sampling", "frequency"] = "sampling",
    clusters: ArrayLike | None = None,
    n_resamples: int = 2000,
    rng: Any = None,
    task: Task = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Interval:
    """Estimate how far a metric may lie from its value on the whole population.

    Parameters
    ----------
    y_true : array-like of any shape
        The true labels. Each element counts as a row.
    y_score : array-like shaped like `y_true`
        The scores or, for a metric of hard labels, the predicted labels.
    metric : str, default "roc_auc"
        Any binary metric that `evaluate` knows, or an averaged count-based one.
    method : {"auto", "delong", "wilson", "bootstrap"}
        "auto" takes DeLong for "roc_auc"; Wilson for a share of rows, such as accuracy or recall,
        unless there are clusters or sampling weights; and otherwise the bootstrap.
    level : float in (0, 1), default 0.95
        The confidence level.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    sample_weight : array-like shaped like `y_true`, optional
        How much each row counts; 0 or more.
    weights_are : {"sampling", "frequency"}
        "sampling" weights undo unequal sampling, and their scale does not matter. A "frequency"
        weight is a whole number of identical rows.
    clusters : array-like shaped like `y_true`, optional
        A key that rows share if they are not independent, such as a patient or a user.
    n_resamples : int, default 2000
        How many resamples the bootstrap draws.
    rng : int or numpy.random.Generator, optional
        The bootstrap's seed. The result does not depend on the number of threads.
    task : {"binary", "multiclass"}, optional
        By default the labels decide. Either value says that truth of several columns is a mask.
    from_logits : bool, default False
        Whether the scores are logits. The losses then take their sigmoid, and a threshold is a
        probability.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.

    Returns
    -------
    Interval
        With `value`, `low`, `high`, `stderr` and `method`.

    Examples
    --------
    >>> ss.confidence_interval([1] * 50, [1] * 40 + [0] * 10, metric="recall")
    recall: 95% interval by wilson
    value   0.8000
    low     0.6696
    high    0.8876
    stderr  0.0566
    """
    models = {"y_score": y_score}
    settings = Settings(task, None, from_logits, pos_label=pos_label, zero_division=zero_division)
    study = Study(y_true, models, metric, settings, sample_weight, weights_are, clusters)
    found, shared = _estimate(study, method, ("delong", "wilson"), level, n_resamples, rng)
    return Interval._of(value=found.value, stderr=found.stderr, **shared)


@public
def compare(
    y_true: ArrayLike,
    y_score: ArrayLike,
    y_score_b: ArrayLike,
    *,
    metric: str = "roc_auc",
    method: Literal["auto", "delong", "mcnemar", "bootstrap"] = "auto",
    level: float = 0.95,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    weights_are: Literal["sampling", "frequency"] = "sampling",
    clusters: ArrayLike | None = None,
    n_resamples: int = 2000,
    rng: Any = None,
    task: Task = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Comparison:
    """Test whether two models, scored on the same rows, really differ.

    Parameters
    ----------
    y_true : array-like of any shape
        The true labels. Each element counts as a row.
    y_score, y_score_b : array-like shaped like `y_true`
        Each model's scores or, for a metric of hard labels, its predicted labels.
    metric : str, default "roc_auc"
        Any binary metric that `evaluate` knows, or an averaged count-based one.
    method : {"auto", "delong", "mcnemar", "bootstrap"}
        "auto" takes DeLong for "roc_auc"; McNemar for "accuracy", unless there are clusters or
        sampling weights; and otherwise the bootstrap.
    level : float in (0, 1), default 0.95
        The confidence level.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    sample_weight : array-like shaped like `y_true`, optional
        How much each row counts; 0 or more.
    weights_are : {"sampling", "frequency"}
        "sampling" weights undo unequal sampling, and their scale does not matter. A "frequency"
        weight is a whole number of identical rows.
    clusters : array-like shaped like `y_true`, optional
        A key that rows share if they are not independent, such as a patient or a user.
    n_resamples : int, default 2000
        How many resamples the bootstrap draws.
    rng : int or numpy.random.Generator, optional
        The bootstrap's seed. The result does not depend on the number of threads.
    task : {"binary", "multiclass"}, optional
        By default the labels decide. Either value says that truth of several columns is a mask.
    from_logits : bool, default False
        Whether the scores are logits. The losses then take their sigmoid, and a threshold is a
        probability.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.

    Returns
    -------
    Comparison
        With `difference` (first less second), `low`, `high`, `statistic`, `p_value` and `method`.

    Examples
    --------
    >>> y = [0, 1] * 10
    >>> test = ss.compare(y, y, [0] * 12 + y[12:], metric="accuracy")
    >>> test.difference, test.p_value, test.method
    (0.3, 0.03125, 'mcnemar')
    """
    models = {"y_score": y_score, "y_score_b": y_score_b}
    settings = Settings(task, None, from_logits, pos_label=pos_label, zero_division=zero_division)
    study = Study(y_true, models, metric, settings, sample_weight, weights_are, clusters)
    found, shared = _estimate(study, method, ("delong", "mcnemar"), level, n_resamples, rng)
    return Comparison._of(
        difference=found.value, statistic=found.statistic, p_value=found.p_value, **shared
    )


def _estimate(
    study: Study, method: str, offered: tuple[str, ...], level: float, n_resamples: int, rng: Any
) -> tuple[Estimate, dict[str, Any]]:
    """The estimate, and the fields that both kinds of result have."""
    check_choice("method", method, ("auto", *offered, "bootstrap"))
    level = check_real("level", level, 0, 1, "()")
    n_resamples = check_count("n_resamples", n_resamples, 2)
    if method == "auto":
        method = next((name for name in offered if not _misfit(name, study)), "bootstrap")
    if method == "bootstrap":
        found = bootstrap(study, level, n_resamples, rng)
    elif reason := _misfit(method, study):
        raise ValueError(f"method={method!r} {reason}: use method='bootstrap'")
    else:
        found = _CLOSED_FORMS[method](study, level)
    if found.high - found.low <= 1e-13 * abs(found.value) and (
        found.value or len(study.problems) == 1
    ):
        warn(
            "The interval has zero width, as after perfect separation or with constant scores. "
            "It understates the uncertainty."
        )
    shared = {"metric": study.choice.name, "method": method, "level": level}
    return found, shared | {"low": found.low, "high": found.high, "n_undefined": found.n_undefined}


def _misfit(method: str, study: Study) -> str | None:
    if study.choice.average or method not in study.choice.metric.closed_forms:
        fitting = [metric.name for metric in CATALOGUE if method in metric.closed_forms]
        return f"fits only {', '.join(fitting)}, not {study.choice.name}"
    if method != "delong" and (study.sampled or study.clusters is not None):
        return "takes neither clusters nor sampling weights"
    return None
