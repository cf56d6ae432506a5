"""Photograph the page of a report on simulated scores. This needs Chromium."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import scoresweep as ss

PICTURE = Path(__file__).resolve().parents[1] / "report.png"
ROWS = 20_000
BROWSER = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --user-data-dir=profile "
    "--hide-scrollbars --window-size=1000,1100"
)
if hasattr(os, "geteuid") and os.geteuid() == 0:
    BROWSER += " --no-sandbox"  # without which it does not start as root

rng = np.random.default_rng(0)
y, shared = rng.random(ROWS) < 0.2, rng.normal(size=ROWS)
device, models = rng.choice(["desktop", "phone", "tablet"], ROWS, p=[0.5, 0.4, 0.1]), {}
for model, separation in ("old", 1.4), ("new", 1.6):
    noise = 0.8 * shared + np.where(device == "tablet", 1.0, 0.6) * rng.normal(size=ROWS)
    log_odds = separation * (separation * (y - 0.5) + noise) + np.log(0.2 / 0.8)
    models[model] = 1 / (1 + np.exp(-log_odds))

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    metrics = ["roc_auc", "average_precision", "brier"]
    ss.write_report("report.html", y, models, groups={"device": device}, metrics=metrics)
    subprocess.run([*BROWSER.split(), f"--screenshot={PICTURE}", "report.html"], check=True)
