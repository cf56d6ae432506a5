"""Every example in the docs and the docstrings runs, and every link leads somewhere."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import scoresweep as ss
import scoresweep.dask

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC = {name: getattr(ss, name) for name in ss.__all__}
PUBLIC |= {f"dask.{name}": getattr(scoresweep.dask, name) for name in scoresweep.dask.__all__}
METHODS = {
    f"{name}.{own}": getattr(value, own)
    for name, value in PUBLIC.items()
    for own in vars(value)
    if inspect.isclass(value) and not own.startswith("_")
}
DOCUMENTED = PUBLIC | METHODS


def run_examples(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert not outcome.failed
    return outcome.attempted


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstrings(name):
    value = DOCUMENTED[name]
    text = inspect.getdoc(value)
    assert run_examples(text, name, {"ss": ss}) or name in METHODS
    described = ", ".join(re.findall(r"^([\w, ]+) : ", text, re.MULTILINE)).split(", ")
    if callable(value):
        assert set(inspect.signature(value).parameters) - {"self"} <= set(described)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    text = page.read_text("utf-8")
    blocks = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)
    assert run_examples("\n".join(blocks), page.name, {}) >= len(blocks)
    plt.close("all")
    assert "```python" not in text, "write examples as pycon, so that they are run"
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists()


def test_the_reference_names_everything():
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    assert [
        name for name in DOCUMENTED if not re.search(rf"\b{name.split('.')[-1]}\b", reference)
    ] == []
