"""Precision, recall and F1 of every label, as text or as a dict."""

from typing import Any, Literal, NamedTuple, overload

from scoresweep._catalogue.averaging import score
from scoresweep._catalogue.ratios import F1, PRECISION, RECALL
from scoresweep._data.containers import as_array
from scoresweep._data.labels import positions
from scoresweep._data.options import check_count, check_flag, check_zero_division
from scoresweep._data.pairs import IndicatorPair
from scoresweep._public import public
from scoresweep._sklearn.counted import Selection, count, in_sklearn_dtype, select
from scoresweep._types import Array, ArrayLike, Average, ZeroDivision

_COLUMNS = ("precision", "recall", "f1-score", "support")


class _Line(NamedTuple):
    name: str
    values: tuple[Any, ...]


@overload
@public
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    target_names: ArrayLike | None = ...,
    sample_weight: ArrayLike | None = ...,
    digits: int = ...,
    output_dict: Literal[False] = ...,
    zero_division: ZeroDivision = ...,
) -> str: ...
@overload
@public
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    target_names: ArrayLike | None = ...,
    sample_weight: ArrayLike | None = ...,
    digits: int = ...,
    output_dict: Literal[True],
    zero_division: ZeroDivision = ...,
) -> dict[str, Any]: ...
@overload
@public
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    target_names: ArrayLike | None = ...,
    sample_weight: ArrayLike | None = ...,
    digits: int = ...,
    output_dict: bool,
    zero_division: ZeroDivision = ...,
) -> str | dict[str, Any]: ...
@public
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """Make a table of each label's precision, recall, F1 score and support, with their averages.

    The support of a label is the number, or the total weight, of the rows that truly have it.

    Parameters
    ----------
    target_names : array-like, optional
        One name to show for each label, in the same order.
    digits : int, default 2
        The number of decimal places in the text.
    output_dict : bool, default False
        Pass True to get a dict of unrounded values instead of text. It is keyed by the table's
        lines, and then by its columns.
    y_true, y_pred, labels, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    str or dict

    See Also
    --------
    evaluate_labels : Any metrics per label, including those of scores.

    Examples
    --------
    >>> ss.classification_report([0, 1, 1], [0, 1, 0], output_dict=True)["1"]
    {'precision': 1.0, 'recall': 0.5, 'f1-score': 0.6666666666666666, 'support': 2.0}
    """
    digits = check_count("digits", digits, 0)
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    counted = count(y_true, y_pred, sample_weight)
    chosen = select(counted, labels, by_row=False)
    assert chosen.labels is not None
    names = _names(chosen.labels, target_names)
    support = in_sklearn_dtype(chosen.counts, counted, sample_weight).support

    def scores(selection: Selection, average: Average) -> list[Any]:
        _, counts, row_weights = selection
        return [
            score(f, counts, average, zero_division, row_weights) for f in (PRECISION, RECALL, F1)
        ]

    def summary(name: str, selection: Selection, average: Average) -> _Line:
        return _Line(name, (*scores(selection, average), support.sum()))

    lines = list(map(_Line, names, zip(*scores(chosen, None), support, strict=True)))
    # Over all the labels of single-label rows, every micro average equals the accuracy.
    complete = not isinstance(counted, IndicatorPair) and (
        labels is None or positions(counted.labels, chosen.labels).min() >= 0
    )
    summaries = [
        summary("accuracy" if complete else "micro avg", chosen, "micro"),
        summary("macro avg", chosen, "macro"),
        summary("weighted avg", chosen, "weighted"),
    ]
    if isinstance(counted, IndicatorPair):
        summaries.append(summary("samples avg", select(counted, labels, by_row=True), "samples"))
    return _as_dict(lines, summaries) if output_dict else _as_text(lines, summaries, digits)


def _names(labels: Array, target_names: ArrayLike | None) -> list[Any]:
    if target_names is None:
        return [str(label) for label in labels]
    # Dict views and sets have no array form, yet scikit-learn takes them.
    listed = list(target_names) if hasattr(target_names, "isdisjoint") else target_names
    names: list[Any] = as_array("target_names", listed).tolist()
    if len(names) != len(labels):
        raise ValueError(
            f"target_names has {len(names)} entries, but there are {len(labels)} labels. Pass "
            "labels, with one name for each of them"
        )
    return names


def _as_dict(lines: list[_Line], summaries: list[_Line]) -> dict[str, Any]:
    def entry(line: _Line) -> dict[str, float]:
        return dict(zip(_COLUMNS, map(float, line.values), strict=True))

    report: dict[str, Any] = {line.name: entry(line) for line in lines + summaries}
    if summaries[0].name == "accuracy":
        report["accuracy"] = float(summaries[0].values[0])
    return report


def _as_text(lines: list[_Line], summaries: list[_Line], digits: int) -> str:
    width = max(digits, *(len(str(line.name)) for line in lines + summaries))

    def row(name: str, entries: Any) -> str:
        return f"{name!s:>{width}} " + "".join(f" {entry:>9}" for entry in entries) + "\n"

    def render(line: _Line) -> str:
        entries = [*(f"{value:.{digits}f}" for value in line.values[:3]), line.values[3]]
        if line is summaries[0] and line.name == "accuracy":
            entries[:2] = "", ""
        return row(line.name, entries)

    blocks = [row("", _COLUMNS)], map(render, lines), map(render, summaries)
    return "\n".join("".join(block) for block in blocks)
