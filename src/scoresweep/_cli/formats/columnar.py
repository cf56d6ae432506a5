"""Parquet and Arrow files, whose columns keep their types."""

from collections.abc import Generator, Iterator
from typing import Any

import pyarrow as pa

from scoresweep._cli.formats.source import ColumnRequest, FileBlock, TableFile
from scoresweep._cli.messages import Refusal
from scoresweep._extras import load

_SCANNED_BYTES = 1 << 20
_FIRST_ROWS = 256  # enough to learn how wide a row is, which a list's type does not say


class _Columnar(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        super().__init__(request)
        if request.compression:  # these formats are read from the end
            with request.open() as raw:
                self.read_from_copy(request.decompressed(raw))
        with self.request.open() as raw:
            self.names = self._names(raw)

    def _names(self, raw: Any) -> list[str]:
        raise NotImplementedError

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        """Record batches, each with the share of the file that has been read."""
        raise NotImplementedError

    def _rows_per_block(self, sample: Any) -> int:
        return max(int(self.request.block_bytes * len(sample) / (2 * sample.nbytes + 1)), 1)

    def blocks(self, places: list[int]) -> Generator[FileBlock, None, None]:
        first = 1
        with self.request.open() as raw:
            for batch, progress in self._batches(raw, places):
                columns = {place: batch.column(self.names[place]) for place in places}
                yield FileBlock(columns, range(first, first + len(batch)), progress)
                first += len(batch)


class ParquetSource(_Columnar):
    def _open(self, raw: Any, columns: int = 1) -> Any:
        # With a buffer and no reading ahead, a row group of any size is read a page at a time.
        return load("pyarrow.parquet", "cli").ParquetFile(
            raw,
            buffer_size=max(min(self.request.block_bytes // columns, 1 << 20), 1 << 12),
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _names(self, raw: Any) -> list[str]:
        return list(self._open(raw).schema_arrow.names)

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        file, names, done = self._open(raw, len(places)), [self.names[i] for i in places], 0
        _refuse_seam(raw, b"\0PAR1PAR1", _last_column_start(file.metadata))
        if not file.metadata.num_rows:
            return
        rows = self._rows_per_block(next(file.iter_batches(_FIRST_ROWS, columns=names)))
        for batch in file.iter_batches(min(rows, 1 << 20), columns=names):
            done += len(batch)
            yield batch, done / file.metadata.num_rows


class ArrowSource(_Columnar):
    """Arrow's file format, which is Feather, and its stream format."""

    def _open(self, raw: Any, places: list[int] | None = None) -> Any:
        start, is_file = raw.tell(), raw.read_at(6, 0) == b"ARROW1"
        raw.seek(start)
        options = pa.ipc.IpcReadOptions(included_fields=places)
        return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(raw, options=options)

    def _names(self, raw: Any) -> list[str]:
        return list(self._open(raw).schema.names)

    def _batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        for batch, progress in self._stored_batches(raw, sorted(places)):
            batch.validate(full=True)  # Arrow trusts the offsets and indices in these files
            rows = self._rows_per_block(batch)
            for start in range(0, len(batch), rows):
                yield batch.slice(start, rows), progress

    def _stored_batches(self, raw: Any, places: list[int]) -> Iterator[tuple[Any, float]]:
        while raw.tell() < raw.size():  # `cat` may have joined several streams
            reader = self._open(raw, places)
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                _refuse_seam(raw, b"\0ARROW1ARROW1", 0)
                count = reader.num_record_batches
                yield from ((reader.get_batch(i), (i + 1) / count) for i in range(count))
                return
            if reader.schema.names != [self.names[place] for place in places]:
                raise Refusal("it joins Arrow streams whose columns differ: pass each on its own")
            yield from ((batch, raw.tell() / raw.size()) for batch in reader)


def _last_column_start(metadata: Any) -> int:
    if not metadata.num_rows:
        return 0
    last = metadata.row_group(metadata.num_row_groups - 1).column(metadata.num_columns - 1)
    return int(last.data_page_offset)


def _refuse_seam(raw: Any, seam: bytes, start: int) -> None:
    """Where one file ends and another begins. Arrow would read the rows of only one of them."""
    for offset in range(start, raw.size(), _SCANNED_BYTES):
        if seam in raw.read_at(_SCANNED_BYTES + len(seam), offset):
            raise Refusal("it joins several files end to end: pass each on its own")
