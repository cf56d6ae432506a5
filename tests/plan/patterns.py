"""Regular expressions for the families of names."""

import re

from scoresweep._catalogue.metric import AVERAGES
from tests.plan import definitions


def any_of(names, average=""):
    """The pattern of these names, with that of an average in its place."""
    parts = [name.partition("@") for name in names]
    return f"({'|'.join(stem + average + re.escape(at + rest) for stem, at, rest in parts)})"


SUFFIX = f"_{any_of(AVERAGES)}"
AVERAGE = f"{SUFFIX}(@.*)?"
RATIO = any_of([*definitions.OF_COUNTS, *definitions.ALIASES])
OF_SUMS = [*definitions.OF_ROWS, *definitions.OF_FORECASTS]
OF_SCORES = any_of([*definitions.OF_SWEEP, *OF_SUMS], f"({SUFFIX})?")
TOP_ROWS = any_of(definitions.OF_TOP_ROWS, f"({SUFFIX})?")
