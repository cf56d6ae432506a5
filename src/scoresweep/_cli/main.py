"""Run the command, and turn any error of the user's into one line."""

import argparse
import os
import sys
from collections.abc import Sequence

from scoresweep._cli import arguments
from scoresweep._cli.messages import FlagMistake, collected_warnings, say, worded
from scoresweep._cli.workspace import Workspace
from scoresweep._extras import load

BAD_INPUT, BAD_FLAGS, NOT_MET = 1, 2, 3


def main(argv: Sequence[str] | None = None) -> int:
    options = arguments.parse(argv)
    try:
        with Workspace(options.memory_limit) as workspace:
            return _run(options, workspace)
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        say(worded(error))
        return BAD_FLAGS if isinstance(error, FlagMistake) else BAD_INPUT


def _run(options: argparse.Namespace, workspace: Workspace) -> int:
    load("pyarrow", "cli")  # says what to install, before the modules below import it
    from scoresweep._cli.steps import run

    with collected_warnings() as heard:
        text, failures = run(options, workspace, heard)
    for message in heard():
        say(f"warning: {message}")
    _print(text)
    for failure in failures:
        say(failure)
    return NOT_MET if failures else 0


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would flush
