"""The command's flags."""

import argparse
import codecs
import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from scoresweep import __version__
from scoresweep._cli.gate import read_requirement
from scoresweep._data.options import read_size
from scoresweep._display import printable
from scoresweep._limits import LEAST_MEMORY


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"scoresweep: {printable(message)} (see --help)\n")


class _Once(argparse.Action):
    """argparse would keep the last of a repeated flag, and drop the others without a word."""

    is_given = False

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if self.is_given and value != getattr(options, self.dest):
            parser.error(f"{flag} takes one value, but is given twice")
        self.is_given = True
        setattr(options, self.dest, value)


_MANY: dict[str, Any] = {"nargs": "+", "action": "extend"}
_COLUMNS: dict[str, Any] = {"metavar": "COL", **_MANY}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Besides the flags, the result says if the task is `multilabel`, and if it `has_lists`."""
    parser = _Parser(
        prog="scoresweep",
        usage="%(prog)s FILE... --truth COL (--score COL... | --proba COL... | --pred COL) "
        "[options]",
        description="Score the predictions in CSV, TSV, Parquet, Arrow or JSON Lines files.",
        epilog="The exit status is 1 for bad input, 2 for a mistake in the flags, and 3 if a "
        "requirement is not met. --memory-limit holds for all but these, which keep the needed "
        "columns in memory: --report, --plot of a matrix or with --by, and --level where the "
        "intervals need the rows, as for weights, the bootstrap or several models.",
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    parser.register("action", None, _Once)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a file, a folder, a glob pattern, or - for stdin")
    add("--version", action="version", version=f"scoresweep {__version__}")
    for add_flags in _add_columns, _add_scoring, _add_output, _add_reading:
        add_flags(parser)
    options = parser.parse_args(argv)
    if not options.files:
        _recover_files(options)
    for flag in "truth", "score", "proba", "pred":
        columns = getattr(options, flag) or []
        if len(set(columns)) < len(columns) and (flag != "score" or len(options.truth) > 1):
            parser.error(f"--{flag} names a column twice")
    for flag in "score", "proba", "by", "on":
        setattr(options, flag, list(dict.fromkeys(getattr(options, flag) or [])))
    options.has_decimal, options.decimal = bool(options.decimal), options.decimal or "."
    options.multilabel = len(options.truth) > 1
    outputs = options.score or options.proba
    options.has_lists = len(outputs) == 1 and bool(options.proba or options.multilabel)
    if mistake := _mistake(options):
        parser.error(mistake)
    for columns in options.score, options.proba, options.pred or []:
        if options.multilabel and set(columns) == set(options.truth):
            columns[:] = options.truth  # the same names in another order
    if options.labels is None and (options.multilabel or (options.proba and not options.has_lists)):
        options.labels = options.truth if options.multilabel else options.proba
    if options.zero_division != "warn":
        options.zero_division = float(options.zero_division)
    if options.metrics:
        options.metrics = [name for names in options.metrics for name in names.split(",") if name]
    return options


def _add_columns(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("columns")
    add = group.add_argument
    add("--truth", required=True, help="the true labels; several are multilabel", **_COLUMNS)
    output = group.add_mutually_exclusive_group(required=True).add_argument
    output("--score", help="binary scores, one column per model", **_COLUMNS)
    output("--proba", help="one column per class or label, or one column of lists", **_COLUMNS)
    output("--pred", help="predicted labels, one column per --truth column", **_COLUMNS)
    add("--weight", metavar="COL", help="the weight of each row")
    add("--by", help="score each group of these columns", **_COLUMNS)
    add("--truth-file", metavar="FILE", help="where the --truth columns are")
    add("--on", metavar="KEY", help="the columns that pair its rows with the predictions", **_MANY)


def _add_scoring(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scoring")
    add = group.add_argument
    add("--metrics", metavar="NAME", help="such as roc_auc, or module:name for yours", **_MANY)
    add("--threshold", type=float, metavar="T", help="predict positive where score >= T")
    add("--pos-label", metavar="X", help="the positive class (default: 1 or true)")
    add("--labels", metavar="X", help="the class of each --proba column, in order", **_MANY)
    add("--ignore-label", metavar="X", action="append", help="leave out this truth; may repeat")
    scale = group.add_mutually_exclusive_group().add_argument
    says: dict[str, Any] = {"dest": "from_logits", "action": "store_const"}
    scale("--from-logits", const=True, help="the scores are logits", **says)
    scale("--no-from-logits", const=False, help="rank --proba columns as they stand", **says)
    add("--per-label", action="store_true", help="score each label against the rest")
    add("--mean", action="store_true", help="give the means over the groups or labels")
    add("--level", type=_level, metavar="P", help="add confidence intervals, such as at 0.95")
    add("--drop-missing", action="store_true", help="leave out incomplete rows, and count them")
    add(
        "--zero-division",
        choices=["warn", "0", "1", "nan"],
        default="warn",
        help="what one label's 0 / 0 counts as in an average; nan leaves the label out",
    )
    add("--memory-limit", type=_size, default="1GB", metavar="SIZE", help="(default: 1GB)")


def _add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON, with null for an undefined metric")
    add("--plot", metavar="FILE.png", help="draw the curves, or the confusion matrix")
    add("--report", metavar="FILE.html", help="write a page to send, or with .md its tables")
    add(
        "--require",
        type=read_requirement,
        action="append",
        default=[],
        metavar="'NAME>=X'",
        help="exit with status 3 unless this holds; also <=; may be repeated. diff:NAME is the "
        "difference from the first model, and low: or high: before that is an end of the interval",
    )


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading text").add_argument
    add("--delimiter", type=_delimiter, metavar="CHAR", help=r"such as ' ' (default: , ; | or \t)")
    add("--decimal", choices=[".", ","], metavar="CHAR", help="'.' (default) or ','")
    add("--quote", type=_mark, metavar="CHAR", help='what encloses a cell, or none (default: ")')
    add("--escape", type=_mark, metavar="CHAR", help=r"what escapes a quote, such as '\'")
    add("--na", action="append", metavar="TEXT", help="marks a missing value; may be repeated")
    add("--encoding", type=_encoding, metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--row-names", action="store_true", help="each row begins with a name, as R writes it")
    add("--skip", type=_count, metavar="N", help="the number of lines above the header")


def _level(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"must lie between 0 and 1, as 0.95 does, not {text!r}")


def _size(text: str) -> int:
    with suppress(ValueError):
        if (size := read_size("--memory-limit", text)) >= LEAST_MEMORY:
            return size
    raise argparse.ArgumentTypeError(
        f"must be a size of at least 100kB, with a unit as in 256MB or 2GiB, not {text!r}"
    )


def _delimiter(text: str) -> str:
    if not text or "\n" in text or "\r" in text:
        raise argparse.ArgumentTypeError("cannot be empty or a line end")
    return text.replace(r"\t", "\t")


def _mark(text: str) -> str:
    if text != "none" and (len(text.encode()) > 1 or text.isspace()):
        raise argparse.ArgumentTypeError(f"must be one ASCII character or none, not {text!r}")
    return "" if text == "none" else text


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a known encoding") from None
    return codecs.lookup(text).name


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a number of lines, not {text!r}")
    return int(text)


def _recover_files(options: argparse.Namespace) -> None:
    """In `--truth y FILE`, argparse takes the file for a second column."""
    for columns in options.truth, options.pred, options.by:
        for place, name in enumerate(columns or []):
            if place and (name == "-" or os.path.exists(name) or glob.glob(name, recursive=True)):
                options.files, columns[place:] = columns[place:], []
                return


def _mistake(options: argparse.Namespace) -> str | None:
    outputs, truths = len(options.score or options.proba or options.pred), len(options.truth)
    labels = options.labels or []
    columns = truths if options.multilabel else 0 if options.has_lists else len(options.proba)
    mistakes = {
        "name a FILE that exists, before the flags": not options.files,
        "--threshold goes with --score, not with --pred": options.pred
        and options.threshold is not None,
        "--from-logits goes with --score or --proba": options.pred and options.from_logits,
        "--truth-file and --on go together": bool(options.truth_file) != bool(options.on),
        "only one input can be standard input": options.truth_file == "-" and "-" in options.files,
        "--pred takes one column per --truth column": options.pred and outputs != truths,
        "several --truth columns need as many columns of scores, or one column of lists": (
            options.multilabel and outputs not in (1, truths)
        ),
        f"--labels needs one label for each of the {columns} columns": labels
        and columns not in (0, len(labels)),
        "--plot has nothing to draw for multilabel --pred": options.plot
        and options.pred
        and options.multilabel,
        "--mean goes with --by or --per-label": options.mean
        and not (options.by or options.per_label),
        "low: and high: in --require need --level": options.level is None
        and any(requirement.end for requirement in options.require),
        "diff: in --require needs several models in --score": (
            (options.multilabel or len(options.score) < 2)
            and any(requirement.of_difference for requirement in options.require)
        ),
        "--per-label and --by cannot be combined": options.per_label and options.by,
        "--report takes a name that ends in .html or .md": options.report is not None
        and not options.report.lower().endswith((".html", ".htm", ".md")),
    }
    return next((message for message, applies in mistakes.items() if applies), None)
