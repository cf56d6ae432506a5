"""Every name, and a user's metric of each kind, in every task and entry point.

A new metric needs only its definition in definitions.py, and a new entry point its module in
entry_points/. What has no meaning is listed here, with the reason that the error must give.
"""

import functools
import re
import warnings
from itertools import permutations

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._catalogue.metric import AVERAGES
from scoresweep._catalogue.names import read_metric
from tests.plan import definitions
from tests.plan.cases import TASKS, TWISTS, make_case
from tests.plan.entry_points import ENTRY_POINTS, IN_GROUPS
from tests.plan.patterns import AVERAGE, OF_SUMS, RATIO, SUFFIX, TOP_ROWS, any_of
from tests.plan.user_metrics import USER_METRICS, as_metrics

BARE = list(ss.list_metrics()["name"])
NAMES = BARE + [read_metric(name).name_with(average) for name in BARE for average in AVERAGES]
RATES = ["recall", "precision", "specificity", "npv", "fpr", "fnr", "selection_rate"]
NAMES += USER_METRICS


NO_AVERAGES = {*definitions.OF_TABLE, *OF_SUMS, "lr_plus", "lr_minus"}
NO_AVERAGES -= {*definitions.SUMS_WITH_AVERAGES}
NOT_AN_AVERAGE = {any_of(NO_AVERAGES, SUFFIX): "is not an average over labels"}
NO_ROW_AVERAGE = {".*_samples(@.*)?": "needs task='multilabel'"}
NO_CLASS_RANKING = {"accuracy@5": "is multiclass only"}
NO_MEAN = {"threshold:(?!.*_micro).*": "would be a mean over labels"}
NO_DIRECTION = {f"(?!.*{SUFFIX})({TOP_ROWS})": "is ambiguous for a matrix of scores"}

# For each task, the patterns of the names that have no meaning. The first that matches applies.
MEANINGLESS = {
    "binary": NOT_AN_AVERAGE
    | NO_ROW_AVERAGE
    | NO_CLASS_RANKING
    | {any_of([*definitions.OF_SWEEP, *OF_SUMS], SUFFIX): "needs a matrix"},
    "multiclass": NOT_AN_AVERAGE
    | {f"({RATIO})_samples": "needs task='multilabel'"}
    | NO_MEAN
    | NO_DIRECTION
    | {f"{RATIO}|youden": "is binary, but", "calibration_ratio": "is binary, since"}
    | {"net_benefit@0.2": "is binary, so"},
    "multilabel": NOT_AN_AVERAGE
    | NO_MEAN
    | NO_DIRECTION
    | NO_CLASS_RANKING
    | {
        RATIO: "is binary, but",
        "balanced_accuracy|mcc|kappa|kappa_quadratic|youden": "needs one class in each row",
    },
    "each label": NOT_AN_AVERAGE
    | {"accuracy@5": "has no value for one label"}
    | {".*" + AVERAGE: "each label is scored on its own"},
}
# The bootstrap can rank the labels within a row, but not the rows of a resample.
OUT_OF_REACH = {"resampled": {f"(?!.*_samples){TOP_ROWS}": "have no intervals"}}
NO_WEIGHTS = {TOP_ROWS: "take no sample_weight"}
whole = ENTRY_POINTS["memory"]


def reason(name, refusals):
    return next((why for pattern, why in refusals.items() if re.fullmatch(pattern, name)), None)


def scorable(entry, task, weighted=False):
    refusals = MEANINGLESS[task] | OUT_OF_REACH.get(entry, {}) | (NO_WEIGHTS if weighted else {})
    return [name for name in NAMES if not reason(name, refusals)]


def heard(entry, case, names):
    with warnings.catch_warnings(record=True, action="always") as caught:
        values = entry(case, as_metrics(names))
    return values, [str(warning.message) for warning in caught]


@functools.cache
def defined(task, twist):
    return functools.cache(definitions.Definition(make_case(task, twist)).value)


@pytest.mark.parametrize("twist", TWISTS)
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_values_and_warnings(entry, task, twist):
    case = make_case(task, twist)
    names = scorable(entry, task, case.weights is not None)
    values, said = heard(ENTRY_POINTS[entry], case, names)
    want = {name: defined(task, twist)(name) for name in names}
    if entry == "command":  # JSON has no infinity, and gives null for it too
        shown = {name: value if np.isfinite(value) else np.nan for name, value in want.items()}
    else:
        shown = want
    assert dict(values) == pytest.approx(shown, rel=1e-11, abs=1e-14, nan_ok=True)
    assert list(values) == names

    undefined = [name for name in names if np.isnan(want[name])]
    about_nan = [text for text in said if "NaN is used" in text]
    if entry in (*IN_GROUPS, "resampled"):  # a table shows NaN, and the bootstrap raises
        assert about_nan == []
    else:
        assert [text.partition(":")[0] for text in about_nan] == [", ".join(undefined)] * bool(
            undefined
        )
    _, expected = heard(whole, case, names)
    causes = (
        set(re.findall(r"\S+ is 0 / 0 for [^;]*?(?=;|, which)", " ".join(t)))
        for t in (said, expected)
    )
    assert next(causes) == next(causes)
    if entry not in (*IN_GROUPS, "resampled"):
        assert said == expected


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_refusals(entry, task):
    case, limits = make_case(task, "plain"), OUT_OF_REACH.get(entry, {})
    refused = [name for name in NAMES if name not in scorable(entry, task)]
    assert refused
    score = functools.partial(whole, level=0.9) if entry == "resampled" else ENTRY_POINTS[entry]
    for name in refused[:: 9 if entry == "command" else 1]:
        meaningless, beyond = reason(name, MEANINGLESS[task]), reason(name, limits)
        with pytest.raises(
            ValueError, match="|".join(filter(None, [meaningless, beyond]))
        ) as caught:
            score(case, as_metrics([name]))
        if not beyond:
            with pytest.raises(ValueError) as expected:
                whole(case, as_metrics([name]))
            assert str(caught.value) == str(expected.value)


@pytest.mark.parametrize("twist", TWISTS)
@pytest.mark.parametrize("task", TASKS)
def test_each_label(task, twist):
    case = make_case(task, twist)
    definition = definitions.Definition(case)
    call = functools.partial(
        ss.evaluate_labels, case.y, case.score, sample_weight=case.weights, **case.all_options()
    )
    columns = [definition.column(label) for label in range(definition.width)]
    refusals = MEANINGLESS["each label"] | ({} if case.weights is None else NO_WEIGHTS)
    for name in NAMES:
        if why := reason(name, refusals):
            with pytest.raises(ValueError, match=why):
                call(metrics=as_metrics([name]))
            continue
        by = call(metrics=as_metrics([name]))
        assert by.groups.tolist() == list(range(definition.width))
        np.testing.assert_allclose(by[name], definition.each_label(name), rtol=1e-10, atol=1e-14)
        assert by.sizes.tolist() == [sum(entry[3] for entry in column) for column in columns]
        assert by.positives.tolist() == [sum(e[0] * e[3] for e in column) for column in columns]


@pytest.mark.parametrize("twist", ["plain", "ties", "weights", "absent label"])
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_any_rate_under_a_limit_on_any_other(entry, twist):
    case = make_case("binary", twist)
    case = case._replace(y=np.where(case.score == case.score.max(), 0, case.y))
    limited = [f"{a}@{b}={bound}" for a, b in permutations(RATES, 2) for bound in (0.05, 0.75)]
    names = [*limited, "ppv@tpr=0.5", *(f"threshold:{name}" for name in limited[1::2])]
    y, score, _, weights = zip(*definitions.Definition(case).column(1), strict=True)
    found, _ = heard(ENTRY_POINTS[entry], case, names)
    want = np.array([definitions.limited_rate(name)(y, score, weights) for name in names], float)
    want[np.isinf(want) & (entry == "command")] = np.nan
    assert dict(found) == pytest.approx(dict(zip(names, want, strict=True)), nan_ok=True)


def test_the_twists_reach_what_they_are_for():
    for task in TASKS:
        _, said = heard(whole, make_case(task, "weightless label"), scorable("memory", task, True))
        assert "NaN is used" in said[-1]
        assert "f1_macro is 0 / 0" not in said[0]
        assert not heard(whole, make_case(task, "absent label as 1"), ["f1_macro"])[1]
