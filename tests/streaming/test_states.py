"""Saved accumulators: they open whole, now and in later releases, or say why not."""

import io
import pickle
import shutil
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import scoresweep as ss
from tests.streaming.batches import KINDS, assert_same, fed, heard

pytestmark = pytest.mark.usefixtures("tiny_limits")
STORED = Path(__file__).parents[1] / "stored"


def loaded(state, limit="1GB", **options):
    acc = ss.Accumulator(limit, **options)
    acc.load_state_dict(state)
    return acc


@pytest.mark.parametrize("kind", KINDS)
def test_a_checkpoint_with_spilled_rows_through_torch(kind):
    torch = pytest.importorskip("torch")
    (rows, options), file = KINDS[kind], io.BytesIO()
    torch.save({"metrics": fed(rows.part(slice(20, None)), "8kB", **options).state_dict()}, file)
    file.seek(0)
    acc = ss.Accumulator(**options)
    acc.update(**rows._asdict())  # which the state replaces
    acc.load_state_dict(torch.load(file)["metrics"])
    acc.update(**rows.part(slice(20))._asdict())
    assert_same(acc.evaluate(), ss.evaluate(**rows._asdict(), **options))


def test_a_state_is_a_copy_and_may_be_empty():
    acc = ss.Accumulator()
    empty = acc.state_dict()
    acc.update([0, 1], [0.2, 0.6])
    state = acc.state_dict()
    acc.update([0, 1], [0.9, 0.1])
    assert (state["format_version"], loaded(state).evaluate("roc_auc")["roc_auc"]) == (2, 1)
    acc.load_state_dict(empty)
    with pytest.raises(ValueError, match="nothing to score"):
        acc.evaluate()


@pytest.mark.parametrize("threshold", [np.float32(0.1), 0.1, Fraction(1, 10), Decimal("0.1")])
def test_a_pickle_keeps_the_types_of_settings(threshold):
    y, score = [b"no", b"yes", b"?"], np.array([0.05, 0.1, 0.3], "f4")
    options = {
        "threshold": threshold,
        "pos_label": b"yes",
        "ignore_label": b"?",
        "metrics": "recall",
    }
    acc = pickle.loads(pickle.dumps(ss.Accumulator(**options)))
    acc.update(y, score)
    assert type(acc.evaluate().threshold) is type(threshold)
    assert acc.evaluate() == ss.evaluate(y, score, **options)


def test_a_pickle_opens_where_its_spill_dir_is_gone(tmp_path):
    (rows, options), folder = KINDS["classes"], tmp_path / "scratch"
    folder.mkdir()
    with fed(rows, "8kB", folder, **options) as acc:
        stored, want = pickle.dumps(acc), acc.evaluate()
    shutil.rmtree(folder)
    assert b"scoresweep._" not in stored
    assert pickle.loads(stored).evaluate() == want


def flipped(block):
    return block[:5] + bytes([block[5] ^ 1]) + block[6:]


DAMAGE = {
    "a flipped bit": lambda own: {"blocks": [*own["blocks"][:-1], flipped(own["blocks"][-1])]},
    "a lost block": lambda own: {"blocks": own["blocks"][:-1]},
    "blocks of another type": lambda own: {"blocks": [None]},
    "no blocks": lambda own: {"blocks": None},
    "a changed number": lambda own: {"description": own["description"].replace("400", "401")},
    "a cut description": lambda own: {"description": own["description"][:-9]},
    "no description": lambda own: {"description": 3},
    "no version": lambda own: {"format_version": "one"},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_state_is_refused(damage):
    acc = fed(KINDS["classes"][0])
    state = acc.state_dict()
    with pytest.raises(ValueError, match="state is damaged"):
        acc.load_state_dict(state | DAMAGE[damage](state))
    assert acc.state_dict() == state


def test_what_is_not_a_state_of_this_release():
    acc = ss.Accumulator()
    with pytest.raises(ValueError, match=r"stored in format 3.* upgrade scoresweep"):
        acc.load_state_dict({"format_version": 3})
    with pytest.raises(ValueError, match="not an Accumulator's: it lacks 'format_version'"):
        acc.load_state_dict({"model": {}, "metrics": acc.state_dict()})
    with pytest.raises(TypeError, match="state must be the dict"):
        acc.load_state_dict(acc)


Y = np.arange(12) % 3
SCORE = (np.arange(36).reshape(12, 3) * 7 % 11 + 1) / 16
SHARES, MARKS = SCORE / SCORE.sum(axis=1, keepdims=True), (SCORE * 48 % 4 > 1).astype(int)
OF_SUMS = ["log_loss", "brier", "ece@4", "normalized_entropy"]
MULTILABEL = {"task": "multilabel", "threshold": [0.3, 0.4, 0.5], "zero_division": 0}

# Each sample's rows and options. Together they store every kind of record and of sum.
SAMPLES = {
    "binary": (
        {"y_true": Y, "y_score": SCORE[:, 0].astype("f4"), "sample_weight": np.arange(12) % 4},
        {"ignore_label": 2, "threshold": 0.3},
    ),
    "binary sums": (
        {"y_true": Y > 0, "y_score": SCORE[:, 0]},
        {"metrics": [*OF_SUMS, "calibration_ratio", "f1"], "threshold": 0.3},
    ),
    "logits": (
        {"y_true": np.array(list("abc"))[Y], "y_score": SCORE},
        {"labels": list("cab"), "from_logits": True},
    ),
    "multiclass sums": (
        {"y_true": Y, "y_score": SHARES},
        {"metrics": [*OF_SUMS, "accuracy@2", "recall_macro"]},
    ),
    "hard labels": ({"y_true": Y, "y_pred": Y[::-1]}, {}),
    "multilabel": ({"y_true": MARKS, "y_score": SCORE}, MULTILABEL),
    "multilabel sums": (
        {"y_true": MARKS, "y_score": SCORE},
        MULTILABEL | {"metrics": [*OF_SUMS, "accuracy", "f1_samples", "roc_auc_samples"]},
    ),
}


def make_samples():
    """What a new format's file in tests/stored must be a pickle of."""
    samples = {}
    for name, (rows, options) in SAMPLES.items():
        acc = ss.Accumulator(**options)
        acc.update(**rows)
        samples[name] = {"state": acc.state_dict(), "accumulator": acc}
    for name, (rows, options) in grouped_samples().items():
        samples[name] = ss.Accumulator(**options)
        samples[name].update(**rows)
    return samples


def grouped_samples():
    """Rows that are kept whole, with every kind of key."""
    pd, sparse = map(pytest.importorskip, ["pandas", "scipy.sparse"])
    keys = {
        "site": pd.Categorical.from_codes(Y % 2, ["south", "north"], ordered=True),
        "day": pd.Series(pd.to_datetime(np.arange(12) // 6, unit="D", utc=True)),
    }
    marks = sparse.csr_array(MARKS)
    return {
        "grades by group": (
            {"y_true": Y, "y_score": SCORE[:, 0], "groups": keys},
            {"metrics": "ndcg"},
        ),
        "sparse by group": (
            {"y_true": marks, "y_pred": marks[::-1], "groups": Y},
            {"zero_division": 0},
        ),
    }


@pytest.mark.parametrize("name", ["grades by group", "sparse by group"])
def test_stored_samples_with_groups_open(name):
    rows, options = grouped_samples()[name]
    acc = pickle.loads((STORED / "accumulators-2.pickle").read_bytes())[name]
    assert_same(acc.evaluate_groups(), ss.evaluate_groups(**rows, **options))


@pytest.mark.parametrize("name", ["binary sums", "hard labels"])
def test_stored_samples_keep_what_intervals_need(name):
    rows, options = SAMPLES[name]
    acc = pickle.loads((STORED / "accumulators-2.pickle").read_bytes())[name]["accumulator"]
    asked = {"metrics": "brier" if "y_score" in rows else "mcc", "level": 0.9}
    assert_same(acc.evaluate(**asked), ss.evaluate(**rows, **options | asked))


def test_predicted_labels_that_format_1_kept_as_a_matrix():
    acc = pickle.loads((STORED / "accumulators-1-predicted-labels.pickle").read_bytes())
    acc.update(MARKS, y_pred=MARKS[::-1])
    twice = np.tile(MARKS, (2, 1))
    options = {"task": "multilabel", "zero_division": 0, "metrics": ["accuracy", "f1_samples"]}
    assert_same(acc.evaluate(options["metrics"]), ss.evaluate(twice, y_pred=twice[::-1], **options))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", SAMPLES)
def test_stored_samples_open_and_take_more_rows(name, version):
    rows, options = SAMPLES[name]
    stored = pickle.loads((STORED / f"accumulators-{version}.pickle").read_bytes())[name]
    assert stored["state"]["format_version"] == version
    acc = loaded(stored["state"], **options)
    acc.merge(stored["accumulator"])
    acc.update(**rows)
    thrice = {key: np.concatenate([value] * 3) for key, value in rows.items()}
    assert_same(acc.evaluate(), ss.evaluate(**thrice, **options), exact=False)
    by_label = heard(acc.evaluate_labels)[0]
    want = heard(ss.evaluate_labels, **thrice, **options | {"metrics": list(by_label)})[0]
    assert_same(by_label, want, exact=False)


def spilling_samples():
    """Rows and options of which an accumulator of 8 kB keeps most on disk."""
    y, numbers = np.arange(900) % 3, np.arange(2700).reshape(900, 3) * 7919 % 1009 + 1
    shares = numbers / numbers.sum(axis=1, keepdims=True)
    return {
        "binary": ({"y_true": y == 0, "y_score": shares[:, 0]}, {"threshold": 0.3}),
        "weighted": ({"y_true": y == 0, "y_score": shares[:, 0], "sample_weight": y + 0.5}, {}),
        "multiclass": ({"y_true": y, "y_score": shares}, {}),
        "multilabel": ({"y_true": numbers % 2, "y_score": shares.astype("f4")}, MULTILABEL),
    }


@pytest.mark.parametrize("name", spilling_samples())
def test_stored_samples_of_spilled_rows_open(name):
    rows, options = spilling_samples()[name]
    stored = pickle.loads((STORED / "accumulators-1-spilled.pickle").read_bytes())[name]
    for acc in loaded(stored["state"], **options), stored["accumulator"]:
        assert_same(acc.evaluate(), ss.evaluate(**rows, **options), exact=name != "weighted")
