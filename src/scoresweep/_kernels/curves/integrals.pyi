from scoresweep._types import Array

ROC_AUC: int
PR_STEP: int
PR_TRAPEZOID: int
PR_INTERPOLATED: int
KS: int
POSITIVE_SPREAD: int
NEGATIVE_SPREAD: int
AREA_COUNT: int
SUM_COUNT: int

def sum_points(
    tp: Array,
    fp: Array,
    positives: float,
    negatives: float,
    weighted: bool,
    wanted: int,
    out: Array,
) -> None: ...
def finish_areas(
    stretches: Array, positives: float, negatives: float, weighted: bool
) -> list[float]: ...
def sum_squared_errors(
    tp: Array, fp: Array, probabilities: Array, scale: float
) -> tuple[float, float]: ...
def twice_discordant(
    stretches: Array,
    tp: float,
    fp: float,
    positives: float,
    negatives: float,
    weighted: bool,
    scale: float,
) -> float: ...
