"""Run the command, and turn any error of the user's into one line."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing

from scoresweep._catalogue.names import read_names
from scoresweep._catalogue.plan import Inputs, make_plan
from scoresweep._cli import arguments, figures, output
from scoresweep._cli.batches import read_batches
from scoresweep._cli.scoring import score
from scoresweep._display import printable
from scoresweep._inputs.options import read_size

# The library's words for what are flags here. Quoted text is the user's, and is left alone.
_FLAGS = {
    "pos_label=": "--pos-label ",
    "pos_label": "--pos-label",
    "y_true": "the --truth column",
    "y_score": "--score",
    "sample_weight": "the --weight column",
    "a threshold or predictions": "--threshold or --pred",
    "zero_division=np.": "--zero-division ",
    "zero_division=": "--zero-division ",
    "spill_dir": "TMPDIR",
}
_WORDS = re.compile("'[^']*'|" + "|".join(map(re.escape, _FLAGS)))


def main(argv: Sequence[str] | None = None) -> int:
    options = arguments.parse(argv)
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            text = _run(options)
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            _say(f"warning: {message}")
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would flush
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        _say(str(error) or type(error).__name__)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(options: argparse.Namespace) -> str:
    # Whatever can fail without the data should do so before a long read.
    limit = read_size("--memory-limit", options.memory_limit)
    if options.metrics is not None:
        has_labels = options.pred is not None or options.threshold is not None
        make_plan(
            read_names(options.metrics), Inputs("vector" if options.score else None, has_labels)
        )
    figure = figures.new_figure() if options.plot else None
    if options.score:
        options.score = list(dict.fromkeys(options.score))
    with closing(read_batches(options, limit // 4)) as batches:
        models = score(batches, options, limit - limit // 4)
    if figure is not None:
        figures.save(figure, {name: picture for name, _, picture in models}, options.plot)
    return output.as_json(models) if options.json else output.as_text(models)


def _say(message: str) -> None:
    message = _WORDS.sub(lambda match: _FLAGS.get(match[0], match[0]), message)
    print(f"scoresweep: {printable(message)}", file=sys.stderr)
