"""scikit-learn's tests of the 35 functions, run on ours, and of their callers, under the patch."""

import json
import os
import subprocess
import sys
from pathlib import Path

import sklearn

# Each test that we do not pass, with the reason: wording, or a row of docs/differences.md.
EXPECTED_FAILURES = {
    "test_classification_report_zero_division_warning": "wording",
    "test_fscore_warnings": "wording",
    "test_precision_warnings": "wording",
    "test_prf_warnings": "wording",
    "test_recall_warnings": "wording",
    "test_brier_score_loss_warnings": "unsorted labels are refused",
    "test_d2_brier_score_with_labels": "unsorted labels are refused",
    "test_d2_log_loss_score_label_order": "unsorted labels are refused",
    "test_log_loss_warnings": "unsorted labels are refused",
    "test_classification_report_labels_target_names_unequal_length": "such names are refused",
    "test_confusion_matrix_dtype": "integer weights whose sum overflows are refused",
    "test_confusion_matrix_at_thresholds_implicit_bytes_pos_label": "bytes labels are accepted",
}


def run_their_tests(tmp_path, swap_in_by, *files):
    """The exit status, the names of the tests that failed in our code, and how many passed."""
    files = [str(Path(sklearn.__file__).parent / name) for name in files]
    report = tmp_path / "outcomes.json"
    options = ["-q", "--tb=short", "-c", os.devnull, "-p", "swap_in", "-p", "no:cacheprovider"]
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {"SWAP_IN_REPORT": str(report), "SWAP_IN_BY": swap_in_by, "MPLBACKEND": "agg"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *files],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **settings},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    print(run.stdout, run.stderr)
    outcomes = json.loads(report.read_text())
    failed = {name.partition("[")[0] for name, outcome in outcomes.items() if outcome == "failed"}
    passed = list(outcomes.values()).count("passed")
    print(f"{passed} of {len(outcomes)} that entered our code passed")
    return run.returncode, failed, passed


def test_only_the_listed_tests_fail(tmp_path):
    files = "metrics/tests/test_classification.py", "metrics/tests/test_ranking.py"
    _, failed, passed = run_their_tests(tmp_path, "hand", *files)
    assert failed == set(EXPECTED_FAILURES)
    assert passed > 400


def test_scorers_and_displays_under_the_patch(tmp_path):
    files = "metrics/tests/test_score_objects.py", "metrics/_plot/tests"
    status, failed, passed = run_their_tests(tmp_path, "patch", *files)
    assert (status, failed) == (0, set())
    assert passed > 400
