"""The sections of a report, as one page of HTML or as Markdown. All their text stays text."""

import base64
import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from scoresweep import __version__
from scoresweep._display import Printout, _literal, printable

_TITLE = "Model evaluation"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 66rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; margin: 1rem 0 0 }
h2 { font-size: 1.2rem; margin: 1.8rem 0 .5rem; border-bottom: 2px solid #1f77b4 }
p, footer { color: #505a68; font-size: .9rem; margin: .5rem 0 }
footer { margin-top: 2rem }
/* A shadow at the right edge shows that there is more to scroll to. */
.table { overflow-x: auto; margin-bottom: 1rem;
  background: linear-gradient(#fff, #fff) right / 1rem 100% no-repeat local,
    linear-gradient(to left, #0005, #0000) right / 1rem 100% no-repeat }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: right; vertical-align: top }
th { border-bottom: 1px solid #98a2b0; vertical-align: bottom }
td { white-space: nowrap }
tbody tr:nth-child(even) { background: #1f4f8f0f }
small { color: #5c6675; font-size: .78rem }
.name { text-align: left; white-space: normal }
.wide table { font-size: .8rem }
.wide small { display: block; font-size: .7rem }
.prose td:last-child { overflow-wrap: anywhere }
.alarm h2 { color: #b3261e; border-color: #b3261e }
.plots { display: grid; gap: 1rem;
  grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)) }
img { width: 100% }
@media (max-width: 48rem) {
  table { font-size: .8rem }
  th, td { padding: .25rem .4rem }
  small { display: block; font-size: .7rem }
  .name:first-child { position: sticky; left: 0; max-width: 50vw; background: #fff }
  tr:nth-child(even) .name:first-child { background: #f2f5f8 }
}
@media print { img, tr { break-inside: avoid } .table { overflow: visible } }
"""
_MOST_NARROW_COLUMNS = 5  # beyond these, an interval goes below its value


class Section(NamedTuple):
    heading: str
    tables: Sequence[Printout] = ()
    plots: Sequence[tuple[str, bytes]] = ()  # the title and the SVG of each
    is_alarm: bool = False


def as_html(sections: list[Section]) -> str:
    body = "\n".join(map(_html_section, sections))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_TITLE}</title>
<style>{_STYLE}</style>
<h1>{_TITLE}</h1>
{body}
<footer>Made by scoresweep {__version__}.</footer>
</html>
"""


def _html_section(section: Section) -> str:
    parts = [f"<h2>{section.heading}</h2>", *map(_html_table, section.tables)]
    if section.plots:
        parts += ['<div class="plots">', *(_image(*plot) for plot in section.plots), "</div>"]
    kind = ' class="alarm"' * section.is_alarm
    return "\n".join([f"<section{kind}>", *parts, "</section>"])


def _image(title: str, svg: bytes) -> str:
    """Within an image, SVG can run no script, and its ids clash with no other plot's."""
    data = base64.b64encode(svg).decode()
    return f'<img alt="{_text(title)}" src="data:image/svg+xml;base64,{data}">'


def _html_table(table: Printout) -> str:
    def cell(tag: str, place: int, entry: str) -> str:
        text = _text(entry)
        if place < table.left:
            return f'<{tag} class="name">{text}</{tag}>'
        if tag == "th":  # a long name may then take two lines
            return f"<th>{text.replace('_', '_<wbr>') if len(entry) > 12 else text}</th>"
        return "<td>" + re.sub(r"\[.*\]$", r"<small>\g<0></small>", text) + "</td>"

    def row(tag: str, entries: Sequence[str]) -> str:
        return f"<tr>{''.join(cell(tag, *own) for own in enumerate(entries))}</tr>"

    parts = [f"<p>{_text(table.title)}</p>"] if table.title else []
    if table.rows:
        width = len(table.rows[0])
        kind = "table" + " prose" * (table.left == width) + " wide" * (width > _MOST_NARROW_COLUMNS)
        head = f"<thead>{row('th', table.header)}</thead>" if table.header else ""
        body = "\n".join(row("td", entries) for entries in table.rows)
        parts.append(f'<div class="{kind}"><table>{head}<tbody>{body}</tbody></table></div>')
    return "\n".join([*parts, *(f"<p>{_text(note)}</p>" for note in table.notes)])


def _text(text: str) -> str:
    return escape(printable(text))


def as_markdown(sections: list[Section]) -> str:
    parts = [f"# {_TITLE}"]
    for section in sections:
        parts.append(f"## {section.heading}")
        for table in section.tables:
            parts.append(_literal(table.title))
            if table.rows:  # a Markdown table must have a header
                parts.append(table._replace(header=table.header or ["name", "value"]).markdown())
            parts += map(_literal, table.notes)
    return "\n\n".join(filter(None, parts)) + "\n"
