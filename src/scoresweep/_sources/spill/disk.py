"""Temporary files that have no name, and so end with their process, however it ends."""

import errno
import os
import pickle
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from scoresweep._messages import Message
from scoresweep._threads import map_chunks

TASK_BYTES = 1 << 18
_HEADER = struct.Struct("<QI")  # a record's length and checksum
_SEEKING = threading.Lock()


class SpillFile:
    """A file of records that never change. It is closed when nothing refers to it any more."""

    def __init__(self, disk: "Disk") -> None:
        import tempfile  # slow to import

        self._disk, self.owner, self.size = disk, os.getpid(), 0
        with disk.writing():
            self._file = tempfile.TemporaryFile(buffering=0, prefix="scoresweep-", dir=disk.folder)  # noqa: SIM115

    def append(self, values: Iterable[Any]) -> list[int]:
        """Write a record of each value, and return their offsets."""
        records = [pickle.dumps(value, protocol=5) for value in values]
        sizes = (_HEADER.size + len(record) for record in records)
        *offsets, end = accumulate(sizes, initial=self.size)

        def write(first: int, last: int) -> None:
            parts = []
            for record, offset in zip(records[first:last], offsets[first:last], strict=True):
                parts += [_HEADER.pack(len(record), _checksum(record, offset)), record]
            self._write(b"".join(parts), offsets[first])

        with self._disk.writing():
            map_chunks(write, len(records), -(-len(records) * TASK_BYTES // (end - self.size)))
        self.size = end
        return offsets

    def read(self, offset: int) -> tuple[Any, int]:
        """The record at this offset, and the offset of the next."""
        length, checksum = _HEADER.unpack(self._read(_HEADER.size, offset))
        record = self._read(length, offset + _HEADER.size)
        if _checksum(record, offset) != checksum:
            raise self._disk.loss("it does not hold what was written")
        return pickle.loads(record), offset + _HEADER.size + length

    def _write(self, data: bytes, offset: int) -> None:
        rest = memoryview(data)
        while rest:
            written = _write_at(self._file, rest, offset)
            rest, offset = rest[written:], offset + written

    def _read(self, length: int, offset: int) -> bytes:
        if not 0 < length <= self.size - offset:
            raise self._disk.loss("it does not hold what was written")
        try:
            data = _read_at(self._file, length, offset)
        except OSError as error:
            raise self._disk.loss(error.strerror or str(error)) from error
        if len(data) < length:
            raise self._disk.loss("it has been cut short")
        return data

    def truncate(self, size: int) -> None:
        self.size = size
        with suppress(OSError):  # this only frees space, since later records overwrite the rest
            self._file.truncate(size)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    __del__ = close


class Disk:
    """The files of one owner, who writes to them from one thread at a time."""

    def __init__(self, folder: str | None, has_lost: bool = False) -> None:
        self.folder, self.has_lost = folder, has_lost
        self._files: WeakSet[SpillFile] = WeakSet()
        self._current: WeakValueDictionary[int, SpillFile] = WeakValueDictionary()

    def file(self, shelf: int) -> SpillFile:
        """The one to append to. Records that will be dropped together share a shelf."""
        file = self._current.get(shelf)
        if file is None or file.owner != os.getpid():  # a forked child only reads its parent's
            file = self._current[shelf] = SpillFile(self)
            self._files.add(file)
        return file

    def retire(self, shelf: int) -> None:
        """Send later records to a new file, so that this one can go with those it holds."""
        self._current.pop(shelf, None)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Take back what a failed step wrote, which its traceback would keep alive."""
        sizes, current = {file: file.size for file in self._files}, dict(self._current)
        try:
            yield
        except BaseException:
            self._current = WeakValueDictionary(current)
            for file in list(self._files):
                if file not in sizes:
                    self._files.remove(file)
                    file.close()
                elif file.owner == os.getpid():
                    file.truncate(sizes[file])
            raise

    def close(self) -> None:
        self._current.clear()
        while self._files:
            self._files.pop().close()

    @property
    def _where(self) -> str:
        return self.folder or "the system's temporary folder"

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kept = "" if self.has_lost else " Earlier batches are kept."
            raise OSError(
                error.errno,
                Message(
                    "cannot write temporary files in {}: {}.{} Free some space, or choose another "
                    "{spill_dir}",
                    self._where,
                    error.strerror or error,
                    kept,
                ),
            ) from error

    def loss(self, cause: str) -> OSError:
        self.has_lost = True
        return OSError(
            errno.EIO,
            f"a temporary file in {self._where} is damaged: {cause}. The batches in it are lost, "
            "so start again with reset or load_state_dict",
        )


def _checksum(record: bytes, offset: int) -> int:
    """With the offset, so that a good record in the wrong place fails too."""
    return zlib.crc32(record, offset & 0xFFFFFFFF)


# A forked child shares each file's position, so that is used only where there is no fork.


def _read_at(file: Any, length: int, offset: int) -> bytes:
    if hasattr(os, "pread"):
        return os.pread(file.fileno(), length, offset)
    with _SEEKING:
        file.seek(offset)
        return bytes(file.read(length))


def _write_at(file: Any, data: memoryview, offset: int) -> int:
    if hasattr(os, "pwrite"):
        return os.pwrite(file.fileno(), data, offset)
    with _SEEKING:
        file.seek(offset)
        return int(file.write(data))
