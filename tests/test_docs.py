"""Every example in the docs and the docstrings runs, and every link leads somewhere."""

import ast
import doctest
import importlib.util
import inspect
import pickle
import re
import runpy
import traceback
import typing
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import scoresweep as ss
import scoresweep.adapters
import scoresweep.dask
from scoresweep._types import Array

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
API = (ROOT / "docs/api.md").resolve()
PUBLIC = {name: getattr(ss, name) for name in ss.__all__}
for module in "dask", "adapters":
    own = getattr(scoresweep, module)
    PUBLIC |= {f"{module}.{name}": getattr(own, name) for name in own.__all__}
METHODS = {
    f"{name}.{own}": getattr(value, own)
    for name, value in PUBLIC.items()
    for own in vars(value)
    if inspect.isclass(value) and not own.startswith("_") and not issubclass(value, tuple)
}
DOCUMENTED = PUBLIC | METHODS
# Classes that only the library makes.
RESULTS = {name for name, v in PUBLIC.items() if inspect.isclass(v) and "__init__" not in vars(v)}


def lacks_libraries(examples):
    """PyTorch, and what builds on it, is not among the test dependencies."""
    needed = "torchmetrics", *re.findall(r"\b(?:import|from) (lightning|transformers)", examples)
    return "import torch" in examples and not all(map(importlib.util.find_spec, needed))


def run_examples(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert not outcome.failed
    return outcome.attempted


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstrings(name):
    value = DOCUMENTED[name]
    text = inspect.getdoc(value)
    if lacks_libraries(text):
        pytest.skip("needs PyTorch")
    examples = run_examples(text, name, {"ss": ss})
    if name in RESULTS:
        return
    assert examples or name in METHODS
    described = ", ".join(re.findall(r"^\**([\w, ]+)(?: : |$)", text, re.MULTILINE)).split(", ")
    if callable(value):
        assert set(inspect.signature(value).parameters) - {"self"} <= set(described)


@pytest.mark.filterwarnings("ignore:::(lightning|torch)")  # advice on the machine and its versions
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    text = page.read_text("utf-8")
    blocks = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)
    blocks = [block for block in blocks if not lacks_libraries(block)]
    assert run_examples("\n".join(blocks), page.name, {}) >= len(blocks)
    plt.close("all")
    assert "```python" not in text, "write examples as pycon, so that they are run"
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists()
    for picture in re.findall(r"\]\(pictures/(.+?)\)", text):
        assert (tmp_path / picture).exists(), "a page's own examples draw its pictures"


def test_the_reference_names_everything():
    listed = re.findall(r"^\| `(?:scoresweep\.)?([\w.]+)` \|", API.read_text("utf-8"), re.MULTILINE)
    assert set(DOCUMENTED) - set(listed) == set()


def test_the_reference_is_that_of_the_docstrings():
    current = runpy.run_path(ROOT / "docs/tools/tables.py")["current_pages"]()
    assert API.read_text("utf-8") == current[API], "run python docs/tools/tables.py"


def test_the_readme_and_the_site_list_every_page():
    readme, site = ((ROOT / name).read_text("utf-8") for name in ("README.md", "mkdocs.yml"))
    for page in (ROOT / "docs").glob("*.md"):
        assert f"(docs/{page.name})" in readme
        assert f" {page.name}\n" in site


@pytest.mark.parametrize("name", [name for name in DOCUMENTED if callable(DOCUMENTED[name])])
def test_signatures_show_no_private_path(name):
    assert "scoresweep._" not in str(inspect.signature(DOCUMENTED[name]))


@pytest.mark.parametrize("options", [{"metrics": "no such"}, {"metrics": "roc_auc"}])
def test_errors_and_warnings_show_public_names(options):
    pytest.importorskip("sklearn.exceptions")
    with pytest.raises((ValueError, UserWarning)) as caught:
        ss.evaluate([1, 1], [0.2, 0.4], **options)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert traceback.format_exception_only(error)[0].startswith("scoresweep.exceptions.")
        assert type(error) is caught.type


def test_docstrings_read_whole_in_the_source():
    """An editor shows a docstring as it is written, so none may be put together at import."""
    kinds = ast.FunctionDef, ast.ClassDef
    trees = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "src").rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, kinds)]
    written = set(map(ast.get_docstring, nodes))
    assert [
        name for name, value in DOCUMENTED.items() if inspect.getdoc(value) not in written
    ] == []


@pytest.mark.parametrize(
    "name",
    [name for name, value in DOCUMENTED.items() if callable(value) and not inspect.isclass(value)],
)
def test_numbers_are_typed(name):
    """Only an object of an optional library, which we must not import to name, is typed Any."""
    function = DOCUMENTED[name]
    signature = inspect.signature(function)
    assert signature.return_annotation is not typing.Any or re.search(
        "plot|pandas|polars|torch", name
    )
    if signature.return_annotation == float | Array:
        forms = list(map(inspect.signature, typing.get_overloads(function)))
        assert forms[0].return_annotation is float
        assert all(list(form.parameters) == list(signature.parameters) for form in forms)
