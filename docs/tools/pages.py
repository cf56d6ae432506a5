"""MkDocs hooks that make the pages which have no file under docs/.

The pages are written to be read in the repository, so they link to files outside docs/, and hold no
directives. These hooks bring such files into the site, and add a page for each name that
api.md lists.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
FROM_ROOT = {"index.md": ROOT / "README.md"}
FROM_ROOT |= {name: ROOT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md")}
LISTED = re.findall(r"<!-- \w+: ([^>]+) -->", (DOCS / "api.md").read_text("utf-8"))
LOCAL_LINK = re.compile(r"(?<=\]\()[^)#:]+(?=[)#])")


def public_path(name):
    return "scoresweep." + name.removeprefix("scoresweep.")


PUBLIC = [public_path(name) for names in LISTED for name in names.split()]


def page_for(path):
    """Where a file of the repository is in the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    own = {source: name for name, source in FROM_ROOT.items()}
    return own.get(path, f"source/{path.relative_to(ROOT).as_posix()}.md")


def listing(path):
    language = "python" if path.suffix == ".py" else "text"
    text = path.read_text("utf-8")
    return f"# `{path.relative_to(ROOT).as_posix()}`\n\n````{language}\n{text}````\n"


def on_files(files, config):
    pages = {name: path.read_text("utf-8") for name, path in FROM_ROOT.items()}
    for source in *FROM_ROOT.values(), *DOCS.glob("*.md"):
        for target in LOCAL_LINK.findall(source.read_text("utf-8")):
            path = (source.parent / target).resolve()
            if page_for(path).startswith("source/"):
                pages[page_for(path)] = listing(path)
    pages |= {f"reference/{name}.md": f"---\ntitle: {name}\n---\n::: {name}\n" for name in PUBLIC}
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))


def link_to_docstring(match):
    path = public_path(match[1])
    is_public = path in PUBLIC or path.rpartition(".")[0] in PUBLIC
    return f"[{match[0]}][{path}]" if is_public else match[0]


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if "/" in name:
        return markdown
    folder = ROOT if name in FROM_ROOT else DOCS
    markdown = LOCAL_LINK.sub(lambda link: page_for((folder / link[0]).resolve()), markdown)
    if name == "api.md":
        markdown = re.sub(r"(?<!\[)`([\w.]+)`", link_to_docstring, markdown)
    return markdown
