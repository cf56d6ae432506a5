"""Parquet and Arrow files, whose columns keep their types."""

from collections.abc import Collection, Generator, Iterator
from typing import Any

import pyarrow as pa

from scoresweep._cli.formats.source import ColumnRequest, FileBlock, TableFile
from scoresweep._extras import load

_FIRST_ROWS = 256  # enough to learn how wide a row is, which a list's type does not say


class _Columnar(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        if request.compression:  # these formats are read from the end
            with request.open() as raw:
                path = request.workspace.copy(request.decompressed(raw))
            request = request._replace(file=request.file._replace(path=path), compression=None)
        self._request = request
        with request.open() as raw:
            self.names = self._names(raw)

    def _names(self, raw: Any) -> list[str]:
        raise NotImplementedError

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        """Record batches, each with the share of the file that has been read."""
        raise NotImplementedError

    def _rows_per_block(self, sample: Any) -> int:
        return max(int(self._request.block_bytes * len(sample) / (2 * sample.nbytes + 1)), 1)

    def blocks(
        self, places: list[int], numeric: Collection[int]
    ) -> Generator[FileBlock, None, None]:
        first = 1
        with self._request.open() as raw:
            for batch, progress in self._batches(raw, places):
                columns = {place: batch.column(self.names[place]) for place in places}
                yield FileBlock(columns, range(first, first + len(batch)), progress)
                first += len(batch)


class ParquetSource(_Columnar):
    def _open(self, raw: Any, columns: int = 1) -> Any:
        # With a buffer and no reading ahead, a row group of any size is read a page at a time.
        return load("pyarrow.parquet", "cli").ParquetFile(
            raw,
            buffer_size=max(min(self._request.block_bytes // columns, 1 << 20), 1 << 12),
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _names(self, raw: Any) -> list[str]:
        return list(self._open(raw).schema_arrow.names)

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        file, names, done = self._open(raw, len(places)), [self.names[i] for i in places], 0
        if not file.metadata.num_rows:
            return
        rows = self._rows_per_block(next(file.iter_batches(_FIRST_ROWS, columns=names)))
        for batch in file.iter_batches(min(rows, 1 << 20), columns=names):
            done += len(batch)
            yield batch, done / file.metadata.num_rows


class ArrowSource(_Columnar):
    """Arrow's file format, which is Feather, and its stream format."""

    def _open(self, raw: Any, places: list[int] | None = None) -> Any:
        is_file = raw.read_at(6, 0) == b"ARROW1"
        raw.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=places)
        return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(raw, options=options)

    def _names(self, raw: Any) -> list[str]:
        return list(self._open(raw).schema.names)

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        reader = self._open(raw, sorted(places))
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            count = reader.num_record_batches
            stored = ((reader.get_batch(i), (i + 1) / count) for i in range(count))
        else:
            stored = ((batch, raw.tell() / raw.size()) for batch in reader)
        for batch, progress in stored:
            batch.validate(full=True)  # Arrow trusts the offsets and indices in these files
            rows = self._rows_per_block(batch)
            for start in range(0, len(batch), rows):
                yield batch.slice(start, rows), progress
