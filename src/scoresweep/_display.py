"""Tables for the terminal and the notebook."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

MOST_LINES = 20
_NUMBER = re.compile(r"([-+0-9.,e<\[\] ]|undefined|inf)*")
# An underscore within a word is plain text. The last two would make a link of an address.
_MARKUP = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


class Printout(NamedTuple):
    """Entries are plain text. The first column names the rows."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    left: int = 1  # how many of the first columns hold names, and are set to the left

    def text(self) -> str:
        grid = [[printable(entry) for entry in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(_width, column)) for column in zip(*grid, strict=True)]
        lines = [
            "  ".join(
                _padded(entry, width, place < self.left)
                for place, (entry, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in grid
        ]
        return "\n".join([printable(self.title), *lines, *map(printable, self.notes)])

    def markdown(self) -> str:
        """The table alone. Columns of numbers are set to the right."""
        grid = [list(map(_literal, row)) for row in (self.header, *self.rows)]
        is_number = [
            place >= self.left and all(_NUMBER.fullmatch(row[place]) for row in self.rows)
            for place in range(len(self.header))
        ]
        grid.insert(1, ["--:" if right else "---" for right in is_number])
        return "\n".join(f"| {' | '.join(row)} |" for row in grid)

    def html(self) -> str:
        from html import escape  # slow to import, and only notebooks need it

        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        head = f"<thead><tr>{tagged('th', self.header)}</tr></thead>" if self.header else ""
        body = "".join(
            f"<tr>{tagged('th', row[:1])}{tagged('td', row[1:])}</tr>" for row in self.rows
        )
        table = f"<table>{tagged('caption', [self.title])}{head}<tbody>{body}</tbody></table>"
        # The classes keep MathJax from reading a label's dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{tagged("p", self.notes)}</div>'


def _width(text: str) -> int:
    """The cells that a terminal gives it: two for a Chinese character, and none for an accent."""
    if text.isascii():
        return len(text)
    composed = unicodedata.normalize(
        "NFC", text
    )  # the letters of a Korean syllable share its cells
    spacing = (char for char in composed if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(1 + (unicodedata.east_asian_width(char) in ("W", "F")) for char in spacing)


def _padded(text: str, width: int, is_left: bool) -> str:
    spaces = " " * (width - _width(text))
    return text + spaces if is_left else spaces + text


def _literal(text: str) -> str:
    """With whatever Markdown would act on escaped."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def printable(text: str) -> str:
    """With control characters spelled out, so that a label cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def number(value: float) -> str:
    """A metric: four decimals, and more where they would hide the distance from 0 or 1."""
    if math.isnan(value):
        return "undefined"
    if 0 < abs(value) < 0.001:
        return f"{value:.3e}"
    return f"{value:.8f}" if 0.9999 < value < 1 else f"{value:.4f}"


def with_limits(value: float, low: float, high: float, spec: str = "") -> str:
    """A metric and its interval, each number in the format `spec` if there is one."""
    value_text, *limits = (format(x, spec) if spec else number(x) for x in (value, low, high))
    if math.isnan(value):
        return number(value)
    return f"{value_text} [{'undefined' if math.isnan(low) else ', '.join(limits)}]"


def p_number(p_value: float) -> str:
    """A p-value, which is never truly 0: it is only too small for a float."""
    if p_value < 1e-300:
        return "<1e-300"
    return f"{p_value:.4f}" if p_value >= 0.001 else number(p_value)


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    return f"{int(value):,}" if value == int(value) and abs(value) < 1e19 else f"{value:,.6g}"


def counted(count: float, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{amount(count)} {noun if count == 1 else plural}"
