"""What the readers of all formats share."""

import argparse
import os
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from scoresweep._cli.files import File
from scoresweep._cli.workspace import Workspace
from scoresweep._threads import thread_count
from scoresweep._types import Array

T = TypeVar("T")


class FileBlock(NamedTuple):
    columns: dict[int, Any]  # Arrow arrays, by their place in the file
    rows: range | Array  # the number of each row, from 1 below the header
    progress: float  # the share of the file that has been read
    untyped: Collection[int] = ()  # the places whose text may stand for numbers
    decimal: str = "."  # the decimal mark of that text


class ColumnRequest(NamedTuple):
    file: File
    compression: str | None
    wanted: list[str]  # the names of the columns that the file should have
    options: argparse.Namespace
    workspace: Workspace

    def open(self) -> Any:
        """The file's bytes as they lie on the disk."""
        raw = pa.OSFile(os.fsencode(self.file.path))
        raw.seek(0)  # on some systems, all who open /dev/fd/3 share one position
        return raw

    def decompressed(self, raw: Any) -> Any:
        return pa.input_stream(raw, compression=self.compression)

    def as_utf8(self, raw: Any) -> Any:
        encoding = self.options.encoding or "utf-8"
        return pa.transcoding_input_stream(self.decompressed(raw), encoding, "utf-8")

    @property
    def block_bytes(self) -> int:
        """A few blocks are alive at once, each as text, parsed, and converted."""
        return min(max(self.workspace.reading_bytes // 16, 1 << 16), thread_count() << 22)


class TableFile(ExitStack):
    """One open file. It has no `names` if it holds nothing, as an empty part does."""

    may_group_digits = False  # with points, as where semicolons separate the fields

    def __init__(self, request: ColumnRequest) -> None:
        super().__init__()
        self.request = request
        self.names: list[str] = []

    def read_from_copy(self, stream: Any) -> None:
        path = self.enter_context(self.request.workspace.copy(stream))
        file = self.request.file._replace(path=path)
        self.request = self.request._replace(file=file, compression=None)

    def advice(self) -> str:
        """A sentence for when a column is not found."""
        return ""

    def blocks(self, places: list[int]) -> Generator[FileBlock, None, None]:
        raise NotImplementedError


class Header:
    """Finds a name as it is written or, failing that, ignoring case and outer spaces."""

    def __init__(self, names: list[str]) -> None:
        self._written, self._folded = defaultdict(list), defaultdict(list)
        for place, name in enumerate(names):
            self._written[name].append(place)
            self._folded[_folded(name)].append(place)

    def places(self, name: str) -> list[int]:
        return self._written.get(name) or self._folded.get(_folded(name), [])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name.strip()).casefold()


def in_order(jobs: Iterable[Callable[[], T]], threads: int) -> Generator[T, None, None]:
    """The results of the jobs, of which a few run ahead of the caller."""
    if thread_count() == 1:
        yield from (job() for job in jobs)
        return
    running: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            running.append(pool.submit(job))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
