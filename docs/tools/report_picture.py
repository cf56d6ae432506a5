"""Photograph the command's report on simulated scores. This needs Chromium."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

PICTURE = Path(__file__).resolve().parents[1] / "report.png"
ROWS = 20_000
COMMAND = (
    "predictions.csv --truth y --score champion new --by device "
    "--metrics roc_auc average_precision brier --require roc_auc>=0.8 --report report.html"
)
BROWSER = "chromium --headless --no-sandbox --hide-scrollbars --window-size=1000,1060"

rng = np.random.default_rng(0)
y, shared = rng.random(ROWS) < 0.2, rng.normal(size=ROWS)
columns = {"y": y.astype(int), "device": rng.choice(["desktop", "phone", "tablet"], ROWS)}
for model, separation in ("champion", 1.4), ("new", 1.6):
    noise = 0.8 * shared + 0.6 * rng.normal(size=ROWS)
    log_odds = separation * (separation * (y - 0.5) + noise) + np.log(0.2 / 0.8)
    columns[model] = 1 / (1 + np.exp(-log_odds))

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    pd.DataFrame(columns).to_csv("predictions.csv", index=False)
    subprocess.run([sys.executable, "-m", "scoresweep", *COMMAND.split()], check=True)
    subprocess.run([*BROWSER.split(), f"--screenshot={PICTURE}", "report.html"], check=True)
