"""Rewrite the parts of the manual that come from the code.

Those are the table of metric names, and each part of api.md that a `<!-- names: ... -->` comment
opens. Such a part lists the names, and each class's members, with the first lines of their
docstrings. `<!-- signatures: ... -->` adds their signatures, in which a set of keywords that the
page defines, as in `**reading: labels=None, ...`, is shown by its name.
"""

import inspect
import pkgutil
import re
import textwrap
from pathlib import Path

import scoresweep

DOCS = Path(__file__).resolve().parents[1]
PART = re.compile(r"(<!-- (names|signatures): ([^>]+) -->\n).*?(<!-- end -->)", re.DOTALL)
KEYWORD_SET = re.compile(r"^\*\*(\w+): (.+(?:\n    .+)*)", re.MULTILINE)
METRICS = re.compile(r"\| name \| needs .*?(?=\n\n)", re.DOTALL)


def find(name):
    return pkgutil.resolve_name("scoresweep." + name.removeprefix("scoresweep."))


def members(name):
    owner = find(name)
    if not inspect.isclass(owner) or issubclass(owner, tuple):
        return []
    return [f"{name}.{member}" for member in vars(owner) if member[0] != "_"]


def abbreviated(parameters, page):
    for name, listed in KEYWORD_SET.findall(page):
        keywords = set(re.split(r",\s+", listed))
        if keywords <= set(parameters):
            parameters = [each for each in parameters if each not in keywords] + [f"**{name}"]
    return parameters


def signature(name, page):
    """Its lines, if it has parameters. A class that only the library makes shows its attributes."""
    value = find(name)
    if inspect.isclass(value) and "__init__" not in vars(value):
        fields = ", ".join(each for each in inspect.get_annotations(value) if each[0] != "_")
        text = f"{name}, attributes: {fields}" if fields else ""
    elif callable(value):
        parameters = [
            each.replace(annotation=each.empty)
            for each in inspect.signature(value).parameters.values()
            if each.name != "self"
        ]
        texts = list(map(str, parameters))
        kinds = [each.kind for each in parameters]
        if inspect.Parameter.KEYWORD_ONLY in kinds:
            texts.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
        listed = ", ".join(abbreviated(texts, page)).replace("*, **", "**")
        text = f"{name}({listed})" if texts else ""
    else:
        text = ""
    return textwrap.wrap(text, 84, subsequent_indent="    ", break_on_hyphens=False)


def part(match):
    opening, kind, listed, closing = match.groups()
    names = [each for name in listed.split() for each in [name, *members(name)]]
    lines = ["", "| name | what it does |", "|---|---|"]
    lines += [f"| `{name}` | {inspect.getdoc(find(name)).splitlines()[0]} |" for name in names]
    if kind == "signatures":
        signatures = [line for name in names for line in signature(name, match.string)]
        lines += ["", "```text", *signatures, "```"]
    return opening + "\n".join(lines) + "\n\n" + closing


def current_pages():
    api, metrics = DOCS / "api.md", DOCS / "metrics.md"
    table = scoresweep.list_metrics().to_markdown().rstrip()
    return {
        api: PART.sub(part, api.read_text("utf-8")),
        metrics: METRICS.sub(lambda _: table, metrics.read_text("utf-8")),
    }


if __name__ == "__main__":
    for page, text in current_pages().items():
        page.write_text(text, "utf-8")
