"""The command's flags."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from scoresweep import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"scoresweep: {message} (see --help)\n")


class _Once(argparse.Action):
    """argparse would keep the last of a repeated flag, and drop the others without a word."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{flag} takes one column, but is given twice")
        setattr(options, self.dest, value)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="scoresweep",
        usage="%(prog)s FILE... --truth COL (--score COL... | --pred COL) [options]",
        description="Score the predictions in CSV, TSV, Parquet or JSON Lines files.",
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a file, perhaps gzipped, or a glob pattern")
    one: dict[str, Any] = {"metavar": "COL", "action": _Once}
    add("--truth", required=True, help="the column of true labels", **one)
    models = parser.add_mutually_exclusive_group(required=True)
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    models.add_argument("--score", metavar="COL", help="a column of scores for each model", **many)
    models.add_argument("--pred", help="the column of predicted labels", **one)
    add("--pos-label", metavar="X", help="the positive class (default: 1 or true)")
    add("--weight", help="the column of row weights", **one)
    add("--by", help="score each group of this column; holds the rows in memory", **one)
    add("--threshold", type=float, metavar="T", help="predict positive where score >= T")
    add("--metrics", metavar="NAME", help="such as roc_auc or f1_macro", **many)
    add(
        "--zero-division",
        choices=["warn", "0", "1", "nan"],
        default="warn",
        help="what one label's 0 / 0 counts as in an average; nan leaves the label out",
    )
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
    if options.zero_division != "warn":
        options.zero_division = float(options.zero_division)
    if options.metrics:
        options.metrics = [name for names in options.metrics for name in names.split(",") if name]
    return options
