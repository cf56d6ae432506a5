"""What the command says on standard error: one short, printable line at a time."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from scoresweep._display import printable
from scoresweep._messages import Keyword, Place, parts_of

_LONGEST_VALUE, _LONGEST_CAUSE, _MOST_LISTED = 60, 300, 20
WRONG_ENCODING = "pass --encoding with the file's own, such as cp1252 or utf-16"

# The library's words for what are flags here.
_FLAGS = {
    "pos_label=": "--pos-label ",
    "pos_label": "--pos-label",
    "ignore_label=": "--ignore-label ",
    "ignore_label": "--ignore-label",
    "from_logits=True": "--from-logits",
    "from_logits=False": "--no-from-logits",
    "The rows of y_score do not sum to one": "the scores of a row do not sum to one",
    "labels": "--labels",
    "groups": "the --by column",
    "y_true": "the --truth column",
    "y_pred": "the --pred column",
    "needs y_score": "needs --score or --proba",
    "y_score": "the model's output",
    "sample_weight": "the --weight column",
    "a threshold or predictions": "--threshold or --pred",
    "zero_division=np.nan": "--zero-division nan",
    "zero_division=0": "--zero-division 0",
    "task='multilabel'": "several --truth columns",
    "evaluate_labels": "--per-label",
    "list_metrics()": "In Python, scoresweep.list_metrics()",
    "spill_dir": "TMPDIR",
}


class Refusal(ValueError):
    """An error in the command's own words, which is printed as it stands."""


class FlagMistake(Refusal):
    """One that shows only once the library is asked."""


class BadCell(Exception):
    """What is wrong at one index of a column, or with all of it. Its reader adds the place."""

    def __init__(self, index: int | None, why: str) -> None:
        self.index, self.why = index, why


class Reread(Exception):
    """A late cell changes how the earlier ones are to be read, so the reading starts again."""


class Notice(UserWarning):
    """A warning in the command's own words, which is printed as it stands."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)


@contextmanager
def collected_warnings() -> Iterator[Callable[[], list[str]]]:
    """Gives a function that lists the warnings so far, each once."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield lambda: list(dict.fromkeys(worded(warning.message) for warning in caught))


def say(message: str) -> None:
    print(f"scoresweep: {printable(message)}", file=sys.stderr)


def worded(problem: BaseException | str) -> str:
    """An error or a warning, with flags in place of the library's arguments."""
    if isinstance(problem, (Refusal, Notice)):
        return str(problem)
    if isinstance(problem, MemoryError):
        return "out of memory. Lower --memory-limit, or see --help for the flags that hold all rows"
    if isinstance(problem, OSError) and problem.filename is not None:
        return f"{problem.filename}: {problem.strerror}"
    return "".join(map(in_flags, parts_of(problem)))


def in_flags(part: str) -> str:
    """One part of a message. The library's rows are not those of a file, so they are left out."""
    if isinstance(part, Keyword):
        return _FLAGS.get(part, part)
    return "" if isinstance(part, Place) else part


def shown(value: object) -> str:
    """A cell or a name, quoted and of bounded length."""
    return _clipped(repr(value))


def listed(values: Sequence[object]) -> str:
    more = len(values) - _MOST_LISTED
    return ", ".join(map(shown, values[:_MOST_LISTED])) + (f" and {more:,} more" * (more > 0))


def _clipped(text: str, longest: int = _LONGEST_VALUE) -> str:
    return text if len(text) <= longest else f"{text[: longest - 4]}...{text[-1]}"


@contextmanager
def naming(file: str, *errors: type[Exception]) -> Iterator[None]:
    """Put the file's name before a refusal, and before the first line of a reader's error."""
    unreadable: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except Refusal as error:
        raise Refusal(f"{file}: {error}") from None
    except UnicodeError:
        raise Refusal(f"{file}: the text is in another encoding: {WRONG_ENCODING}") from None
    except MemoryError:
        raise
    except unreadable as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise Refusal(f"{file}: cannot be read: {_clipped(cause, _LONGEST_CAUSE)}") from None
