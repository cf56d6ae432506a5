"""From the names, patterns and folders on the command line to data files."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import unquote

from scoresweep._cli.messages import Refusal, naming
from scoresweep._cli.workspace import Workspace

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
}
# What Spark, Hadoop and Dask leave beside their parts.
_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|.*\.crc")
# Where Spark and Hive keep the parts of a job that has not finished.
_STAGING = re.compile(r"_temporary|_(task_)?tmp\..*|\.(spark|hive)-staging.*")
# What shows that the files below a folder also hold deleted rows.
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_DOCUMENTS = (".md", ".html", ".htm", ".pdf", ".png", ".jpg", ".svg", ".yaml", ".yml")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    name: str  # as the user wrote it
    path: str  # absolute, with no link in it

    @property
    def suffix(self) -> str:
        """The one that tells the format, which comes before that of a compression."""
        stem, suffix = os.path.splitext(self.name.lower())
        return os.path.splitext(stem)[1] if suffix in COMPRESSIONS else suffix

    @property
    def partitions(self) -> dict[str, str | None]:
        """The values in folder names such as country=fr."""
        folders = os.path.dirname(os.path.normpath(self.name)).split(os.sep)
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {key: None if value == _NO_PARTITION else value for key, value in pairs}


def find_files(patterns: list[str], workspace: Workspace) -> list[File]:
    """Each file once, however many patterns match it."""
    files: dict[str, File] = {}
    for pattern in dict.fromkeys(patterns):
        for name in _expand(pattern):
            file = _locate(name, workspace)
            files.setdefault(file.path, file)
    if not files:
        raise Refusal(f"{', '.join(patterns)}: there is no data file")
    _refuse_tables(files)
    return list(files.values())


def _locate(name: str, workspace: Workspace) -> File:
    """Readers go back to a file's start, so a pipe is copied to a file first."""
    if name == "-":
        return File("standard input", workspace.enter_context(workspace.copy(sys.stdin.buffer)))
    if os.path.isfile(name):
        return File(name, os.path.realpath(name))
    with naming(name), open(name, "rb") as pipe:
        return File(name, workspace.enter_context(workspace.copy(pipe)))


def _expand(pattern: str) -> list[str]:
    if pattern == "-":
        return [pattern]
    matches = [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise Refusal(f"no file matches {pattern!r}")
    names = (name for m in matches for name in (_data_files(m) if os.path.isdir(m) else [m]))
    return [name for name in names if not _is_leftover(Path(name))]


def _is_leftover(path: Path) -> bool:
    """The shell may have listed these, so they are skipped however they are named."""
    return bool(_MARKER.fullmatch(path.name)) or any(map(_STAGING.fullmatch, path.parent.parts))


def _data_files(top: str) -> Iterator[str]:
    """All but documents, and hidden files, whose names begin with a dot or an underscore."""
    for folder, folders, files in os.walk(top, onerror=_raise, followlinks=True):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and (name[0] != "_" or "=" in name)
        )
        for name in sorted(files):
            path, suffix = os.path.join(folder, name), File(name, name).suffix
            if name[0] in "._" or suffix in _DOCUMENTS:
                continue
            if suffix not in ("", *FORMATS) and not name.startswith("part"):
                raise Refusal(
                    f"{path} is not named like a file that can be read, but may hold rows: "
                    "move it away, or name the files with a pattern such as '*.csv'"
                )
            yield path


def _refuse_tables(paths: Iterable[str]) -> None:
    for folder in {above for path in paths for above in Path(path).parents}:
        for log, kind in _TABLE_LOGS.items():
            if glob.glob(log, root_dir=folder):
                raise Refusal(
                    f"{folder} is a table of {kind}, whose files also hold deleted rows: "
                    "export it as Parquet"
                )


def _raise(error: OSError) -> NoReturn:
    raise error
