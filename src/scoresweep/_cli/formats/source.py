"""What the readers of all formats share."""

import argparse
import os
from collections.abc import Collection, Generator
from typing import Any, NamedTuple

import pyarrow as pa

from scoresweep._cli.files import File
from scoresweep._cli.messages import Refusal, shown
from scoresweep._cli.workspace import Workspace
from scoresweep._threads import thread_count
from scoresweep._types import Array


class FileBlock(NamedTuple):
    columns: dict[int, Any]  # Arrow arrays, by their place in the file
    rows: range | Array  # the number of each row, from 1 below the header
    progress: float  # the share of the file that has been read


class ColumnRequest(NamedTuple):
    file: File
    compression: str | None
    wanted: list[str]  # the names of the columns that the file should have
    options: argparse.Namespace
    workspace: Workspace

    def open(self) -> Any:
        """The file's bytes as they lie on the disk."""
        return pa.OSFile(os.fsencode(self.file.path))

    def decompressed(self, raw: Any) -> Any:
        return pa.input_stream(raw, compression=self.compression)

    @property
    def block_bytes(self) -> int:
        """A few blocks are alive at once, each as text, parsed, and converted."""
        return min(max(self.workspace.reading_bytes // 16, 1 << 16), thread_count() << 22)


class TableFile:
    """One file. It has no `names` if it holds nothing, as an empty part does."""

    names: list[str]
    decimal = "."

    def advice(self, name: str) -> str:
        """A sentence for when this column is not found."""
        return ""

    def blocks(
        self, places: list[int], numeric: Collection[int]
    ) -> Generator[FileBlock, None, None]:
        """The columns at these places. Those in `numeric` may come as numbers or as text."""
        raise NotImplementedError


def matching(names: list[str], name: str) -> list[int]:
    """The places of a name: as it is written or, failing that, ignoring case and outer spaces."""
    if name in names:
        return [place for place, own in enumerate(names) if own == name]
    folded = name.strip().casefold()
    return [place for place, own in enumerate(names) if own.strip().casefold() == folded]


def find(names: list[str], name: str, flag: str) -> int | None:
    places = matching(names, name)
    if len(places) > 1:
        raise Refusal(f"{flag} {shown(name)} matches {len(places)} columns: rename one")
    return places[0] if places else None
