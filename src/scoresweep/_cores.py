"""How many cores this process may keep busy."""

import functools
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    if hasattr(os, "process_cpu_count"):  # from Python 3.13, and it honours PYTHON_CPU_COUNT
        cores = os.process_cpu_count()
    elif hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count()
    return int(min(cores or 1, quota()))


@functools.cache
def quota(root: Path = Path("/")) -> float:
    """A Linux container's CPU quota in cores, rounded up. It is infinite if there is none."""
    limits = [math.inf]
    for folder in _control_groups(root):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # versions 2 and 1
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                time, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                limits += [math.ceil(time / period)] if time > 0 else []
    return min(limits)


def _control_groups(root: Path) -> Iterator[Path]:
    """The process's own, and all above them, since any of them may set the quota."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            names, path = controllers.split(","), Path(name.lstrip("/"))
            if not controllers or "cpu" in names:
                # The kernel may list "cpuacct,cpu" for a folder that is called "cpu,cpuacct".
                for mount in {controllers, ",".join(sorted(names)), controllers and "cpu"}:
                    for group in path, *path.parents:
                        yield root / "sys/fs/cgroup" / mount / group
