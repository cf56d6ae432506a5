"""From the names, patterns and folders on the command line to data files."""

import glob
import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple, NoReturn
from urllib.parse import unquote

from scoresweep._cli.messages import Refusal, listed, naming, notify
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
    return list(files.values())


def _locate(name: str, workspace: Workspace) -> File:
    """Readers go back to a file's start, so a pipe is copied to a file first."""
    if name == "-":
        return File("standard input", workspace.copy(sys.stdin.buffer))
    if os.path.isfile(name):
        return File(name, os.path.realpath(name))
    with naming(name), open(name, "rb") as pipe:
        return File(name, workspace.copy(pipe))


def _expand(pattern: str) -> list[str]:
    if pattern == "-":
        return [pattern]
    matches = [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise Refusal(f"no file matches {pattern!r}")
    matches = [name for name in matches if not _MARKER.fullmatch(os.path.basename(name))]
    if files := [name for name in matches if not os.path.isdir(name)]:
        return files
    return [name for folder in matches for name in _data_files(folder)]


def _data_files(folder: str) -> list[str]:
    names = list(_walk(folder))
    data = [
        name
        for name in names
        if File(name, name).suffix in ("", *FORMATS) or os.path.basename(name).startswith("part")
    ]
    if others := sorted(set(names) - set(data)):
        others = [os.path.relpath(name, folder) for name in others]
        notify(f"{folder}: left out {listed(others)}, not being named like data files")
    return data


def _walk(top: str) -> Iterator[str]:
    """All but the hidden files, whose names begin with a dot or, for Hadoop, an underscore."""
    visited = set()
    for folder, folders, files in os.walk(top, onerror=_raise, followlinks=True):
        if "_delta_log" in folders:
            raise Refusal(
                f"{folder} is a Delta table, whose folder also holds deleted rows: "
                "export it as Parquet"
            )
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] not in "._" or "=" in name)
        yield from (os.path.join(folder, name) for name in sorted(files) if name[0] not in "._")


def _raise(error: OSError) -> NoReturn:
    raise error
