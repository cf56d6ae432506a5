"""The results that a page shows, each computed when it is first asked for."""

from collections.abc import Mapping
from typing import Any

from scoresweep._api.estimates import optional_request
from scoresweep._api.groups import evaluate_groups
from scoresweep._api.labels import evaluate_labels
from scoresweep._api.models import compare_means, compare_models
from scoresweep._api.whole import evaluate
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import Metrics, read_metrics
from scoresweep._catalogue.plan import shared_metrics
from scoresweep._data.keys import read_keys
from scoresweep._data.settings import Settings
from scoresweep._intervals.estimate import RESAMPLES
from scoresweep._lazy import lazy
from scoresweep._results.group_report import GroupReport
from scoresweep._results.model_comparison import ModelComparison
from scoresweep._results.report import Report
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._types import ArrayLike
from scoresweep.exceptions import OptionError

# More groups than this are a sample, whose mean matters, and none gets an interval of its own.
MOST_GROUPS = 200


class Findings:
    """Results are by model, and a lone model's name is "". A caller that has one may assign it."""

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: Any,
        y_pred: Any,
        groups: ArrayLike | None,
        metrics: Metrics | None,
        settings: Settings,
        sample_weight: ArrayLike | None,
        *,
        level: float | None,
        clusters: ArrayLike | None = None,
        weights_are: str = "sampling",
        n_resamples: int = RESAMPLES,
        rng: Any = None,
    ) -> None:
        self._request = optional_request(level, clusters, weights_are, rng, n_resamples)
        self._truth, self._groups, self._weights = y_true, groups, sample_weight
        self._outputs, self.settings = _by_model(y_score, y_pred), settings
        self._options: dict[str, Any] = settings._asdict() | {"sample_weight": sample_weight}
        del self._options["in_batches"], self._options["bfloat16"]
        self._sampling: dict[str, Any] = {"level": level, "rng": 0 if rng is None else rng}
        self._sampling |= {"clusters": clusters, "weights_are": weights_are}
        self._sampling["n_resamples"] = n_resamples
        self.models, chosen = (
            list(self._outputs),
            None if metrics is None else read_metrics(metrics),
        )
        plans = []
        for problem in map(self.problem, self.models):
            plans.append(problem.plan(chosen))
            self.is_graded = plans[-1].takes_grades and problem.title() == "graded"
        self.inputs, self._metrics = plans[0].inputs, chosen or shared_metrics(plans)
        if level is not None and chosen is None:
            self._metrics = tuple(filter(is_quick, self._metrics))
        if any(plan.inputs.scores != self.inputs.scores for plan in plans):
            raise OptionError("the models' scores must all have the same shape")
        self._of_top_rows = [metric for metric in self._metrics if metric.takes_grades]

    def problem(self, model: Any) -> Problem:
        """Read anew, so that only one model's working arrays are held at a time."""
        y_score, y_pred = self._outputs[model]
        name = None if model == "" else f"{'y_pred' if y_score is None else 'y_score'}[{model!r}]"
        return read_problem(self._truth, y_score, y_pred, self._weights, self.settings, name)

    def has_curves(self, problem: Problem) -> bool:
        """Metrics of predicted labels take a matrix whose columns could not be ranked."""
        if self.is_graded or not problem.inputs.scores:
            return False
        return self.settings.from_logits is not None or problem.score_range.off_row is None

    def arguments(self, model: Any) -> dict[str, Any]:
        """Those that say what a model's rows are, for `evaluate` and its kin."""
        y_score, y_pred = self._outputs[model]
        return {"y_true": self._truth, "y_score": y_score, "y_pred": y_pred, **self._options}

    @lazy
    def is_sample(self) -> bool:
        """Whether the groups matter through their mean, and not each on its own."""
        if self._groups is None or self._of_top_rows:
            return self._groups is not None
        problem = self.problem(self.models[0])
        return read_keys("groups", self._groups, problem.shape, problem.kept).size > MOST_GROUPS

    @lazy
    def overall(self) -> dict[Any, Report] | ModelComparison:
        """The metrics of all the rows together, but for those of the top rows."""
        if not (metrics := [metric for metric in self._metrics if not metric.takes_grades]):
            return {}
        if self._request is None or len(self.models) == 1:
            return {
                model: evaluate(**self.arguments(model), metrics=metrics, **self._sampling)
                for model in self.models
            }
        outputs = {
            m: pred if score is None else score for m, (score, pred) in self._outputs.items()
        }
        return compare_models(
            self._truth, outputs, metrics=metrics, **self._options, **self._sampling
        )

    @lazy
    def top_rows(self) -> dict[Any, Report]:
        """These have no intervals. With groups, a bare name means the top of each group."""
        metrics = [m for m in self._of_top_rows if self._groups is None or m.averaging]
        models = self.models if metrics else []
        return {model: evaluate(**self.arguments(model), metrics=metrics) for model in models}

    @lazy
    def by_group(self) -> dict[Any, GroupReport]:
        if self._groups is None:
            return {}
        options = {"groups": self._groups, "metrics": self._metrics}
        options |= {} if self.is_sample else self._sampling
        return {model: evaluate_groups(**self.arguments(model), **options) for model in self.models}

    @lazy
    def means(self) -> ModelComparison | None:
        """Over the groups, which clusters could tie to one another."""
        if self._request is None or self._sampling["clusters"] is not None or not self.is_sample:
            return None
        names = [metric.name for metric in self._metrics if metric.has_mean]
        if not names:
            return None
        return compare_means(self.by_group, names, self.models[0], "two-sided", self._request)

    @lazy
    def by_label(self) -> dict[Any, GroupReport]:
        """What the averages over labels are averages of."""
        metrics = [
            metric.with_average(None)
            for metric in self._metrics
            if metric.averaging not in (None, "samples")
            or (metric.can_average and not metric.averaging and self.inputs.scores == "matrix")
        ]
        options: dict[str, Any] = {"metrics": metrics}
        options |= {} if self._of_top_rows else self._sampling
        models = self.models if metrics else []
        return {model: evaluate_labels(**self.arguments(model), **options) for model in models}


def is_quick(metric: Record) -> bool:
    """Whether its interval needs no bootstrap, which can take far longer than a whole page."""
    return bool(metric.closed_forms)


def _by_model(y_score: Any, y_pred: Any) -> dict[Any, tuple[Any, Any]]:
    """Each model's scores and predicted labels."""
    if not (isinstance(y_score, Mapping) or isinstance(y_pred, Mapping)):
        return {"": (y_score, y_pred)}
    if y_score is not None and y_pred is not None:
        raise OptionError("pass a dict of models as y_score or as y_pred, and leave the other out")
    if not (y_score or y_pred):
        raise OptionError("the dict of models is empty: give it at least one")
    if y_pred is None:
        return {model: (score, None) for model, score in y_score.items()}
    return {model: (None, pred) for model, pred in y_pred.items()}
