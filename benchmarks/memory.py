"""Resident memory, which also sees what compiled code allocates. Linux only."""

import ctypes
import re
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

STATUS = Path("/proc/self/status")


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+)", STATUS.read_text())[1]) * 1024


@contextmanager
def extra_peak():
    """How far memory rose above where it began; `bytes` stays None on other systems."""
    peak = SimpleNamespace(bytes=None)
    if not STATUS.exists():
        yield peak
        return
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # or pages that glibc kept from earlier calls would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = resident("VmRSS")
    yield peak
    peak.bytes = max(resident("VmHWM") - before, 0)
