"""A module for each entry point, whose `score` takes a case and some metrics to their values."""

import functools

from tests.plan.entry_points import accumulator, command, groups, partitioned, resampled, whole

# These also take `groups`, and the options of an interval.
SOURCES = {"memory": whole.score, "batches": accumulator.score, "dask": partitioned.score}
IN_GROUPS = {
    f"groups in {name}": functools.partial(groups.score, source) for name, source in SOURCES.items()
}
ENTRY_POINTS = SOURCES | IN_GROUPS | {"resampled": resampled.score, "command": command.score}
