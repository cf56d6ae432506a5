"""A module for each entry point.

Its `score` is a function from a case and some names to their values. `OUT_OF_REACH` lists, for each
task, the patterns of the names with a meaning that it cannot score, and the reason it must give.
"""

from tests.plan.entry_points import accumulator, command, groups, partitioned, resampled, whole

MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (whole, groups, accumulator, partitioned, resampled, command)
}
ENTRY_POINTS = {name: module.score for name, module in MODULES.items()}
