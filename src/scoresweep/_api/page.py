"""A page that reports on one model or several."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scoresweep._api.findings import Findings
from scoresweep._api.page_sections import sections_of
from scoresweep._catalogue.names import Metrics
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, WeightsAre
from scoresweep._public import public
from scoresweep._results.page import Page, Section, paragraph
from scoresweep._types import ArrayLike, Label, ZeroDivision
from scoresweep._warnings import overheard


@public
def write_report(
    path: str | os.PathLike[str],
    y_true: ArrayLike,
    y_score: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    *,
    y_pred: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    groups: ArrayLike | None = None,
    metrics: Metrics | None = None,
    level: float | None = 0.95,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
    clusters: ArrayLike | None = None,
    weights_are: WeightsAre = "sampling",
    n_resamples: int = RESAMPLES,
    rng: Any = None,
) -> None:
    """Write one page of metrics, intervals and plots, for any task and any number of models.

    The page holds all that it shows, and fetches nothing. It repeats any warnings. If the call
    fails, a file that was at `path` stays as it was.

    Parameters
    ----------
    path : str or path
        A name that ends in ".html", which needs the ``plot`` extra, or in ".md" for the tables
        alone.
    y_score, y_pred : array-like, or a dict from models' names to array-like
        As in `evaluate`. Each model of a dict is tested against the first. Beside a dict, leave
        the other argument out.
    groups : array-like with one key per row, or a dict or data frame of such columns, optional
        The page then also has each group's metrics, and the gaps between the groups.
    metrics : str, Metric or list of them, optional
        By default those of `evaluate`, but with a level not "ks", whose interval needs the
        bootstrap.
    level : float in (0, 1) or None, default 0.95
        The confidence level. None leaves out the intervals and the tests.
    y_true, threshold, labels, pos_label, sample_weight, ignore_label, task, class_axis
        As in `evaluate`.
    from_logits, zero_division, clusters, weights_are, n_resamples, rng
        As in `evaluate`.

    See Also
    --------
    compare_models : The page's first table, as an object.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> y, old, new = [0, 1] * 10, [0] * 12 + [0, 1] * 4, [0, 1] * 10
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "report.md")
    ...     ss.write_report(path, y, y_pred={"old": old, "new": new}, metrics="accuracy")
    ...     path.read_text().splitlines()[2]
    '## The models side by side'
    """
    page = Page(path)
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    sampling: dict[str, Any] = {"clusters": clusters, "weights_are": weights_are}
    sampling |= {"level": level, "n_resamples": n_resamples, "rng": rng}
    with overheard() as warnings:
        findings = Findings(
            y_true, y_score, y_pred, groups, metrics, settings, sample_weight, **sampling
        )
        write_page(page, findings, lambda: warnings)


def write_page(
    page: Page, findings: Findings, warnings: Callable[[], list[str]], head: Sequence[Section] = ()
) -> None:
    """`warnings` gives those so far, to which making the page can add."""
    sections = sections_of(findings, page.has_plots)
    warned = Section("Warnings", list(map(paragraph, dict.fromkeys(warnings()))))
    page.write([*head, warned, *sections])
