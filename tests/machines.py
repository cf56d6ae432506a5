"""Compare results between two machines: `write FILE` on one, and `check FILE` on the other."""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

import scoresweep as ss
from tests.shapes import labelled, scored, softmax, tagged


def make_inputs():
    """They travel in the file, since making them takes NumPy's own logarithms."""
    (y, score), (classes, matrix), (tags, tag_scores) = (
        scored(40_000),
        softmax(3000, 40),
        tagged(500, 30),
    )
    return {
        "binary": (y, score, {"threshold": 0.5}),
        "float32": (y, score.astype(np.float32), {"threshold": 0.5}),
        "ties": (y, score.round(2), {"threshold": 0.5}),
        "binary logits": (y, 20 * score - 10, {"threshold": 0.5, "from_logits": True}),
        "multiclass": (classes, matrix, {}),
        "multiclass logits": (classes, np.log(matrix).astype(np.float32), {"from_logits": True}),
        "multilabel": (
            tags,
            tag_scores,
            {"threshold": 0.5, "task": "multilabel", "from_logits": True},
        ),
        "labels": (*labelled(40_000), None),
    }


def results_of(inputs):
    found = {}
    for case, (y, given, options) in inputs.items():
        if options is None:
            found[case] = ss.Confusion(y, given)
            found[case, "kappa"] = ss.cohen_kappa_score(y, given, weights="quadratic")
            continue
        names = list(ss.list_metrics()["name"])
        found[case] = ss.evaluate(y, given, **options)
        found[case, "groups"] = ss.evaluate_groups(
            y, given, groups=np.arange(len(y)) % 7, **options
        )
        found[case, "labels"] = ss.evaluate_labels(
            y, given, metrics=[n for n in names if n != "accuracy@5"], **options
        )
        if given.ndim == 1:
            found[case, "every name"] = ss.evaluate(
                y, given, metrics=list(found[case, "labels"]), **options
            )
            found[case, "sweep"] = ss.Sweep(y, given)
            found[case, "interpolated"] = ss.pr_auc_score(y, given, method="interpolated")
    classes, matrix, _ = inputs["multiclass"]
    found["one against one"] = ss.roc_auc_score(classes, matrix, multi_class="ovo")
    found["ndcg_score"] = ss.ndcg_score(np.eye(matrix.shape[1])[classes], matrix)
    found["calibration"] = ss.evaluate(classes, matrix, metrics=["ece", "normalized_entropy"])
    return found


def numbers(result):
    if isinstance(result, ss.Sweep):
        return np.concatenate(result.roc_curve())
    if isinstance(result, ss.Confusion):
        return result.matrix
    return np.array(result if isinstance(result, float) else list(result.values()))


def main(action, path):
    warnings.simplefilter("ignore")
    if action == "write":
        inputs = make_inputs()
        Path(path).write_bytes(pickle.dumps((inputs, results_of(inputs))))
        return
    inputs, theirs = pickle.loads(Path(path).read_bytes())
    for case, ours in results_of(inputs).items():
        np.testing.assert_array_equal(numbers(ours), numbers(theirs[case]), str(case))
    print(f"All {sum(numbers(own).size for own in theirs.values()):,} numbers are equal.")


if __name__ == "__main__":
    main(*sys.argv[1:])
