"""Compile the kernels. Everything else about the package is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/scoresweep/_kernels")
CHECKED = os.environ.get("SCORESWEEP_BOUNDSCHECK") == "1"
# A fused multiply-add rounds differently, and results must not depend on the processor.
FLAGS = ["/O2", "/fp:precise"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

options = {
    "include_dirs": [str(KERNELS)],
    "depends": [str(header) for header in KERNELS.glob("*.h")],
    "extra_compile_args": ["-O1", "-g", "-ffp-contract=off"] if CHECKED else FLAGS,
}
kernels = Extension("*", [f"{KERNELS.as_posix()}/**/*.pyx"], **options)
# Cython's support for memory views is most of each module, so it is compiled once for them all.
shared = Extension("scoresweep._kernels._cython_support", [], **options)
directives = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
    "show_performance_hints": False,
}
setup(
    ext_modules=cythonize(
        [kernels, shared],
        shared_utility_qualified_name=shared.name,
        compiler_directives=directives,
        include_path=["src"],
        quiet=True,
        build_dir="build/checked" if CHECKED else "build/c",
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
