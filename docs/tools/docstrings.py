"""Mend the parts of a NumPy-style docstring that Griffe, mkdocstrings' parser, would misread."""

import re

import griffe

SEE_ALSO = re.compile(r"(?<=See Also\n--------\n).*?(?=\n\n|\Z)", re.DOTALL)
FIELDS = re.compile(r"(?:Parameters|Attributes|Returns)\n-+\n.*?(?=\n\n|\Z)", re.DOTALL)


def with_links(section):
    def as_link(entry):
        return f"- [`{entry[1]}`][scoresweep.{entry[1].removeprefix('scoresweep.')}]: "

    return re.sub(r"(?m)^([\w.]+) : ", as_link, section[0])


def as_words(field):
    """Griffe takes a set's first choice for the default, and `array-like` for a subtraction."""
    line = re.sub(r"\{(.*)\}", r"one of \1", field[0]).replace("`", "")
    return line.replace("array-like", "array\N{NON-BREAKING HYPHEN}like")


def with_plain_types(section):
    return re.sub(r"(?m)^\S.*", as_words, section[0])


class MendDocstrings(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = FIELDS.sub(with_plain_types, obj.docstring.value)
            obj.docstring.value = SEE_ALSO.sub(with_links, text)
