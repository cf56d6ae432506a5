"""What this installation runs on."""

import os
import platform

import numpy as np

from scoresweep import __version__, _threads
from scoresweep._cores import usable_cores
from scoresweep._kernels import vector
from scoresweep._public import public

if _forced := os.environ.get("SCORESWEEP_SIMD"):
    vector.use(_forced)


@public
def show_config() -> None:
    """Print the versions, the number of threads and the instruction set in use.

    To turn the vector instructions off, set the environment variable ``SCORESWEEP_SIMD`` to
    ``portable`` before you import scoresweep.

    Examples
    --------
    >>> ss.show_config()
    scoresweep       ...
    """
    facts = {
        "scoresweep": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
        "threads": f"{_threads.thread_count()} of {usable_cores()} usable cores",
        "instruction set": f"{vector.in_use()} (available: {', '.join(vector.available())})",
    }
    for name, fact in facts.items():
        print(f"{name:17}{fact}")
