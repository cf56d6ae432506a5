"""The catalogue as users see it."""

from scoresweep._catalogue.names import CATALOGUE, Choice, example_name, read_name
from scoresweep._catalogue.records import OfSums


def listed_columns() -> dict[str, list[str]]:
    rows = []
    for metric in CATALOGUE:
        name = example_name(metric)
        low, high = metric.bounds
        facts = (
            _needs(read_name(name)),
            f"{low:g} to {high:g}",
            {True: "higher", False: "lower", None: "neither"}[metric.higher_is_better],
        )
        rows.append((name, *facts, metric.definition))
        rows += [(alias, *facts, f"Another name for {name}.") for alias in metric.aliases]
    titles = "name", "needs", "range", "direction", "definition"
    return dict(zip(titles, map(list, zip(*rows, strict=True)), strict=True))


def _needs(choice: Choice) -> str:
    if choice.of_predictions:
        return "predicted labels"
    if choice.needs_probabilities:
        return "probabilities"
    return "multiclass scores" if isinstance(choice.formula, OfSums) else "scores"
