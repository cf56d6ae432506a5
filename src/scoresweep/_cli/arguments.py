"""The command's flags."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from scoresweep import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"scoresweep: {message} (see --help)\n")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="scoresweep",
        description="Score the predictions in CSV, TSV, Parquet or JSON Lines files.",
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a file, perhaps gzipped, or a glob pattern")
    add("--truth", required=True, metavar="COL", help="the column of true labels")
    models = parser.add_mutually_exclusive_group(required=True)
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    models.add_argument("--score", metavar="COL", help="a column of scores for each model", **many)
    models.add_argument("--pred", metavar="COL", help="the column of predicted labels")
    add("--pos-label", metavar="X", help="the positive class (default: 1 or true)")
    add("--weight", metavar="COL", help="the column of row weights")
    add("--by", metavar="COL", help="score each group of this column; holds the rows in memory")
    add("--threshold", type=float, metavar="T", help="predict positive where score >= T")
    add("--metrics", metavar="NAME", help="such as roc_auc or f1_macro", **many)
    add("--json", action="store_true", help="print JSON, with null for an undefined metric")
    add("--plot", metavar="FILE.png", help="draw the curves, or the confusion matrix")
    add("--memory-limit", default="1GB", metavar="SIZE", help="spill beyond this (default: 1GB)")
    add("--version", action="version", version=f"scoresweep {__version__}")
    add = parser.add_argument_group("reading CSV and TSV").add_argument
    add("--delimiter", metavar="CHAR", help=r"such as ';' or '\t' (default: detected)")
    add("--decimal", choices=[".", ","], default=".", metavar="CHAR", help="'.' (default) or ','")
    add("--encoding", metavar="NAME", help="utf-8 (default), utf-16 or latin-1")
    add("--skip", type=int, metavar="N", help="lines above the header (default: detected)")
    options = parser.parse_args(argv)
    if options.pred and options.threshold is not None:
        parser.error("--threshold goes with --score, not with --pred")
    if options.metrics:
        options.metrics = [name for names in options.metrics for name in names.split(",") if name]
    return options
