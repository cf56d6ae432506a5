"""The layers, the public surface and the imports."""

import ast
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import scoresweep as ss
from tests.metrics.catalogue import CATALOGUE, OURS_ALONE

SOURCE = Path(__file__).parents[1] / "src/scoresweep"
# From the top. A module may import from its own line and from those below.
LAYERS = [
    "__init__ __main__ _cli dask adapters",
    "_adapters",
    "_api",
    "_results",
    "_intervals",
    "_sources",
    "_sklearn",
    "_catalogue",
    "_summaries",
    "_data _config",
    "_kernels",
    "_threads _warnings _display _extras _public _lazy",
    "exceptions _messages _types _cores _limits _metrics __version__",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}


def imported(path):
    text = path.read_text("utf-8")
    if path.suffix in (".pyx", ".pxd"):
        return re.findall(r"from scoresweep\.(\w+)", text)
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.Constant) and re.fullmatch(r"scoresweep[.\w]+", str(node.value)):
            names.append(node.value)  # as `importlib.import_module` would take it
    return [name.split(".")[1] for name in names if name.startswith("scoresweep.")]


def test_an_import_by_string_is_seen(tmp_path):
    path = tmp_path / "module.py"
    path.write_text('importlib.import_module("scoresweep._api")')
    assert imported(path) == ["_api"]


def test_imports_point_down():
    paths = [path for path in SOURCE.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxd")]
    upward = [
        (str(path), name)
        for path in paths
        for name in imported(path)
        if DEPTH[name] < DEPTH[path.relative_to(SOURCE).parts[0].removesuffix(".py")]
    ]
    assert len(paths) > 50
    assert upward == []


def test_the_public_names_are_the_deliberate_ones():
    beyond = "Confusion Sweep evaluate evaluate_groups confidence_interval compare Accumulator"
    others = "auc metric_at_thresholds threads show_config"
    others += (
        " Report GroupReport Interval Comparison OperatingPoint Table evaluate_labels list_metrics"
    )
    others += " compare_models ModelComparison Metric LabelCurves RocCurve PrCurve write_report"
    assert set(ss.__all__) == {*CATALOGUE, *OURS_ALONE, *beyond.split(), *others.split()}
    modules = {module.name for module in pkgutil.iter_modules(ss.__path__) if module.name[0] != "_"}
    assert modules == {"adapters", "dask", "exceptions"}
    assert {name for name in dir(ss) if name[0] != "_"} - modules == set(ss.__all__)


def test_only_numpy_is_imported():
    script = (
        "import sys, numpy; before = set(sys.modules); import scoresweep as ss;"
        "ss.precision_score(['a'], ['b'], pos_label='a'); print(ss.evaluate([0, 1], [0.2, 0.7]));"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    out = subprocess.check_output([sys.executable, "-W", "ignore", "-c", script], text=True)
    loaded = set(out.splitlines()[-1].split()) - sys.stdlib_module_names
    assert {name for name in loaded if "cython" not in name} - {"numpy"} == {"scoresweep"}


def test_every_kernel_has_a_stub():
    kernels = SOURCE / "_kernels"
    sources, stubs = ({path.stem for path in kernels.rglob(end)} for end in ("*.pyx", "*.pyi"))
    assert sources == stubs
