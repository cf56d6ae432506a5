"""The sections of a report, as one page of HTML or as Markdown. All their text stays text."""

import os
import shutil
import uuid
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from scoresweep import __version__
from scoresweep._display import Printout, _literal, printable
from scoresweep._extras import load
from scoresweep.exceptions import OptionError

_TITLE = "Model evaluation"


class Plot(NamedTuple):
    title: str
    address: str  # which holds the image itself


class Section(NamedTuple):
    heading: str
    tables: Sequence[Printout] = ()  # one that has no rows is a paragraph
    plots: Sequence[Plot] = ()
    is_alarm: bool = False


def paragraph(text: str) -> Printout:
    return Printout(text, [], [])


class Page:
    """A file to write. Whatever can be found wrong with it is found before any long work."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, (str, os.PathLike)):
            raise OptionError(f"path must be a file's name, not a {type(path).__name__}")
        suffix, self._path = Path(path).suffix.lower(), Path(path).resolve()
        if suffix not in (".html", ".htm", ".md"):
            raise OptionError(f"path must end in .html or .md, but it is {os.fspath(path)!r}")
        if not self._path.parent.is_dir():
            raise FileNotFoundError(f"{path} cannot be written, because its folder does not exist")
        self.has_plots = suffix != ".md"
        for module in ("jinja2", "matplotlib") if self.has_plots else ():
            load(module, "plot")

    def write(self, sections: Iterable[Section]) -> None:
        """The file takes its name only once it is whole. Empty sections are left out."""
        filled = [section for section in sections if section.tables or section.plots]
        text = (_as_html if self.has_plots else _as_markdown)(filled)
        draft = self._path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.touch(exist_ok=False)
            if self._path.exists():
                shutil.copymode(self._path, draft)
            draft.write_text(text, "utf-8")
            draft.replace(self._path)
        except OSError as error:
            raise type(error)(error.errno, error.strerror, os.fspath(self._path)) from None
        finally:
            draft.unlink(missing_ok=True)


def _as_html(sections: list[Section]) -> str:
    jinja2 = load("jinja2", "plot")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    source = (resources.files(__package__) / "page.html.jinja").read_text("utf-8")
    template = environment.from_string(source)
    return str(template.render(title=_TITLE, sections=sections, version=__version__))


def _as_markdown(sections: list[Section]) -> str:
    parts = [f"# {_TITLE}"]
    for section in sections:
        parts.append(f"## {section.heading}")
        for table in section.tables:
            parts.append(_literal(table.title))
            if table.rows:  # a Markdown table must have a header
                parts.append(table._replace(header=table.header or ["name", "value"]).markdown())
            parts += map(_literal, table.notes)
    return "\n\n".join(filter(None, parts)) + "\n"
