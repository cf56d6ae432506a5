import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, *args):
    command = [sys.executable, "-W", "error::RuntimeWarning", EXAMPLES / name, *args]
    return subprocess.check_output(command, text=True)


def test_the_spam_filters_known_values():
    worked_example = runpy.run_path(EXAMPLES / "spam_filter.py")["worked_example"]
    assert worked_example(smooth=False).tolist() == [0, 0]
    assert worked_example(smooth=True) == pytest.approx([24 / 3125, 1 / 80], rel=1e-14)


def test_accuracy_flatters_the_filter_that_passes_everything():
    out = run("spam_filter.py")
    rows = {line[:16].strip(): line[16:].split() for line in out.splitlines()}
    accuracy, recall, _, auc, _ = map(float, rows["pass everything"])
    assert (accuracy > 0.9, recall, auc) == (True, 0, 0.5)
    assert float(rows["smoothed"][3]) > float(rows["unsmoothed"][3]) > 0.5
    assert "generated messages" in out


def test_the_spam_filter_reads_a_file(tmp_path):
    path = tmp_path / "messages.tsv"
    path.write_text("spam\tfree money\r\n\r\nHam\tsee you soon\r\n" * 30, "utf-8-sig")
    assert "held out of 60" in run("spam_filter.py", path)


def test_threshold_and_comparison(tmp_path):
    assert "p, Holm-adjusted" in run("threshold_and_comparison.py", tmp_path / "out.png")
    assert (tmp_path / "out.png").stat().st_size > 10_000


def test_segmentation():
    assert "10,321,920 rows" in run("segmentation.py")


def test_the_personal_recommender_is_better():
    *_, difference, p_values, _ = run("recommender.py").splitlines()
    assert float(difference.split()[4]) > 0.2
    assert float(p_values.split()[1].lstrip("<")) < 1e-10


def test_the_fraud_model_is_miscalibrated_and_raises_more_false_alarms_in_the_app():
    report, _, gaps = run("fraud_by_segment.py").partition("Each group against shop")
    ratios = {line.split()[0]: float(line.split()[-1]) for line in report.splitlines()[2:5]}
    assert ratios["web"] < 0.7 < ratios["shop"] < 1.3 < ratios["app"]
    rows = {tuple(line.split()[:2]): line.split()[2:] for line in gaps.splitlines()}
    _, ratio, low, _ = map(float, rows["app", "fpr"])
    assert ratio > 2
    assert low > 0


def test_demo():
    assert "roc_auc_score            0.921" in run("demo.py")


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface has another name")
def test_validation_on_two_processes():
    pytest.importorskip("torch")
    out = run("distributed_validation.py")
    assert "4,750 rows, multiclass, 100 classes, from logits" in out
    assert "equal to one call: True" in out
