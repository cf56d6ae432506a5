"""The command as a process."""

import gzip
import os
import signal
import subprocess
import sys
import sysconfig

import pytest

from tests.cli.samples import CLEAN, COLUMNS, LONG


@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "scoresweep"], [f"{sysconfig.get_path('scripts')}/scoresweep"]],
)
def test_as_a_program(command, tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    done = subprocess.run(
        [*command, tmp_path / "in.csv.gz", *COLUMNS], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[1].split() == ["roc_auc", "0.6667"]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    (tmp_path / "in.csv").write_text(CLEAN)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "scoresweep", tmp_path / "in.csv", *COLUMNS]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "% |" in shown
    assert "7 rows" in shown


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signal_stops_the_run_and_leaves_no_file(tmp_path, name, status):
    process = subprocess.Popen(
        [sys.executable, "-m", "scoresweep", "-", *COLUMNS],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(LONG.encode() * 10)  # more than a pipe holds, so the run has begun
    process.stdin.flush()
    process.send_signal(signal.Signals[name])
    assert process.communicate() == (None, b"")
    assert process.returncode == status
    assert not list(tmp_path.iterdir())


def test_a_plain_run_imports_no_slow_library(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    script = (
        "import sys; from scoresweep._cli.main import main; main(sys.argv[1:]);"
        "print({'pandas', 'duckdb', 'matplotlib', 'tqdm'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script, tmp_path / "in.csv", *COLUMNS])
    assert out.splitlines()[-1] == b"set()"
