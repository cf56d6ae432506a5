"""Regular expressions for the families of names."""

from scoresweep._catalogue.names import AVERAGES
from tests.plan import definitions


def any_of(names):
    return "(" + "|".join(name.partition("@")[0] for name in names) + ")"


RATIO = any_of([*definitions.OF_COUNTS, *definitions.ALIASES])
AREA = any_of(definitions.OF_SWEEP)
WHOLE = any_of([*definitions.OF_TABLE, *definitions.OF_ROWS])
AVERAGE = f"_{any_of(AVERAGES)}(@.*)?"
OF_SCORES = f"{AREA}({AVERAGE}|@.*)?|{any_of(definitions.OF_ROWS)}@.*|log_loss|brier"
