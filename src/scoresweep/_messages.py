"""Messages that know which of their words are the API's, and which row they speak of.

So the command can show its flags in place of arguments, and Dask can add the partition, without
searching the text.
"""

import string
from collections.abc import Iterator
from typing import Any, Self


class Keyword(str):
    """A word of the API, such as an argument's name."""


class Local(str):
    """A size or a shape, which is true only of the rows that were being read."""


class Place(Local):
    """Where an entry lies among those rows, as in " at row 3, column 1"."""

    position: tuple[int, ...]

    def __new__(cls, position: tuple[int, ...], lead: str = " at ") -> Self:
        row, *columns = position
        words = f"row {row}" + "".join(f", column {column}" for column in columns)
        place = super().__new__(cls, lead + (f"index {position}" if len(position) > 2 else words))
        place.position = position
        return place


class Message(str):
    """Like `template.format(*values)`, but a field that holds text is that text, as a `Keyword`.

    `Message("{pos_label} is not among {}", labels)` reads "pos_label is not among [1, 2]". A value
    may itself be a `Message`, a `Keyword` or a `Place`.
    """

    parts: tuple[str, ...]

    def __new__(cls, template: str, *values: Any) -> Self:
        parts = tuple(_parts(template, iter(values)))
        message = super().__new__(cls, "".join(parts))
        message.parts = parts
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        """As plain text, so that a pickled error names nothing private."""
        return str, ("".join(self.parts),)

    def __add__(self, other: str) -> "Message":
        return Message("{}{}", self, other)

    def __radd__(self, other: str) -> "Message":
        return Message("{}{}", other, self)


def _parts(template: str, values: Iterator[Any]) -> Iterator[str]:
    formatter = string.Formatter()
    for text, keyword, spec, conversion in formatter.parse(template):
        yield text
        if keyword:
            yield Keyword(keyword)
        elif keyword is not None:
            value = formatter.convert_field(next(values), conversion)
            yield from parts_of(value) if isinstance(value, str) else [format(value, spec or "")]


def parts_of(message: BaseException | str) -> tuple[str, ...]:
    """Of a message, or of the error or the warning that holds it."""
    if isinstance(message, str):
        return message.parts if isinstance(message, Message) else (message,)
    if message.args and isinstance(held := message.args[-1], Message):
        return str(message).removesuffix(held), *held.parts  # an OSError shows its number first
    return (str(message),)
