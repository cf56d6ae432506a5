"""From pytest-benchmark's timings to one table and one chart."""

import json
from collections import defaultdict

from matplotlib.figure import Figure

CHARTED = ("ROC AUC", "macro ROC AUC of 1,000 classes", "macro F1")
STYLES = {
    "scoresweep": {"color": "crimson", "linewidth": 2.5},
    "scoresweep, 1 thread": {"color": "crimson", "linestyle": "--"},
    "scikit-learn": {"color": "black", "linewidth": 2},
    "read once": {"color": "grey", "linestyle": ":"},
}
OTHERS = ["C0", "C1", "C2", "C4", "C5", "C8", "C9"]


def write(timings, folder):
    loaded, cases = json.loads(timings.read_text()), defaultdict(dict)
    for entry in loaded["benchmarks"]:
        info = entry["extra_info"]
        seconds = min(entry["stats"]["min"], info["first"]) if info["timed"] else info["first"]
        cases[info["case"], info["rows"]][info["contender"]] = seconds, info["peak"]
    cpu = loaded["machine_info"]["cpu"]
    text = f"{cpu.get('brand_raw')}, {cpu.get('count')} cores\n\n{_table(cases)}\n"
    (folder / "results.md").write_text(text)
    _chart(cases).savefig(folder / "scaling.png", dpi=100)
    print(f"{text}\nWritten to {folder}: results.md and scaling.png")


def _table(cases):
    lines = [
        "| case | rows | contender | best ms | speed against the case's first | extra MB |",
        "|---|--:|---|--:|--:|--:|",
    ]
    for (case, rows), contenders in cases.items():
        baseline, _ = next(iter(contenders.values()))
        for name, (seconds, peak) in contenders.items():
            memory = "" if peak is None else f"{peak / 1e6:,.0f}"
            cells = case, f"{rows:,}", name, f"{seconds * 1e3:,.3f}", f"{baseline / seconds:,.2f}"
            lines.append(f"| {' | '.join(cells)} | {memory} |")
    return "\n".join(lines)


def _chart(cases):
    figure, styles = Figure(figsize=(13, 4.4), layout="constrained"), dict(STYLES)
    handles = {}
    for ax, charted in zip(figure.subplots(1, len(CHARTED), sharey=True), CHARTED, strict=True):
        series = defaultdict(dict)
        for (case, rows), contenders in cases.items():
            for name, (seconds, _) in contenders.items() if case == charted else ():
                series[name][rows] = seconds * 1e3
        for name, points in series.items():
            style = styles.setdefault(
                name, {"color": OTHERS[(len(styles) - 4) % 7], "linewidth": 1}
            )
            (handles[name],) = ax.loglog(list(points), list(points.values()), marker=".", **style)
        ax.set(title=charted, xlabel="rows", ylabel="milliseconds")
        ax.tick_params(which="minor", labelbottom=False)
        ax.grid(alpha=0.3)
    figure.legend(handles.values(), handles, loc="outside right center")
    return figure
