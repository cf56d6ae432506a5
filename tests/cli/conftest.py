import numpy as np
import pandas as pd
import pytest

from scoresweep._cli import scoring
from scoresweep._cli.formats.source import ColumnRequest
from scoresweep._cli.main import main
from tests.shapes import scored


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *flags, name="in.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return main([name, *flags]), *capsys.readouterr()

    return run


@pytest.fixture
def frame():
    y, score = scored(5000)
    columns = {"truth": np.where(y, "spam", "ham"), "score": score.round(9), "b": score.round(1)}
    called = np.where(score > 0.5, "spam", "ham")
    return pd.DataFrame(
        columns | {"pred": called, "w": np.arange(5000) % 3, "g": np.arange(5000) % 23}
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Flags under which a small file is read in many blocks, and streamed."""
    monkeypatch.setattr(ColumnRequest, "block_bytes", 1 << 14)
    monkeypatch.setattr(scoring, "_HELD_SHARE", 1e-6)
    return ["--memory-limit", "100kB"]
