"""The metrics of how well probabilities match the rates that are observed."""

import functools

from scoresweep import _limits
from scoresweep._catalogue import calibration
from scoresweep._catalogue.metric import UNBOUNDED, Family, Parameter, Record
from scoresweep._catalogue.records import OfSums
from scoresweep._summaries.formulas import Ratio


def _ece(bins: int) -> OfSums:
    return OfSums(
        functools.partial(calibration.binned_errors, bins=bins), calibration.calibration_error
    )


RECORDS: list[Record | Family] = [
    Record(
        "ece",
        "Expected calibration error: the mean gap between predicted and observed rates in 15 bins.",
        _ece(15),
        higher_is_better=False,
    ),
    Family.of(
        "ece@{bins}",
        "The expected calibration error in any number of bins.",
        _ece,
        Parameter(1, _limits.BINS, "[]", example=20, whole=True),
        higher_is_better=False,
    ),
    Record(
        "calibration_ratio",
        "The sum of the probabilities, divided by the number of positives. It is best at 1.",
        OfSums(
            calibration.predicted_and_actual,
            lambda predicted, actual, weight: Ratio(predicted, actual).value(),
        ),
        bounds=UNBOUNDED,
        higher_is_better=None,
    ),
    Record(
        "normalized_entropy",
        "The log loss, divided by that of always predicting each class's share.",
        OfSums(calibration.losses_and_classes, calibration.normalized_entropy),
        bounds=UNBOUNDED,
        higher_is_better=False,
        symmetric=True,
    ),
    Record(
        "miscalibration",
        "How much of the Brier score an isotonic recalibration would remove.",
        calibration.MISCALIBRATION,
        higher_is_better=False,
        symmetric=True,
    ),
    Record(
        "discrimination",
        "How much better the recalibrated model's Brier score is than a constant prediction's.",
        calibration.DISCRIMINATION,
        bounds=(0, 0.25),
        symmetric=True,
    ),
]
