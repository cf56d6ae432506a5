"""One model, or two that were scored on the same rows, with the values that need an interval."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.names import Choice
from scoresweep._catalogue.plan import Plan
from scoresweep._engines.resampled.model import Model
from scoresweep._engines.resampled.units import Units
from scoresweep._types import Array


class Study(NamedTuple):
    models: list[Model]
    values: list[dict[str, Any]]  # each model's

    @property
    def units(self) -> Units:
        return self.models[0].units

    @property
    def plan(self) -> Plan:
        return self.models[0].plan

    @property
    def is_paired(self) -> bool:
        return len(self.models) == 2

    def each_value(self, choice: Choice) -> Array:
        """Models by parts."""
        return np.array([np.reshape(own[choice.name], -1) for own in self.values], np.float64)

    def value(self, choice: Choice) -> Array:
        """The first model's metric, less the second's if there is one."""
        first, *others = self.each_value(choice)
        return np.asarray(first - sum(others))
