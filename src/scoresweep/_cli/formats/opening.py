"""Choose a file's reader."""

import argparse

from scoresweep._cli.files import FORMATS, File
from scoresweep._cli.formats.columnar import ArrowSource, ParquetSource
from scoresweep._cli.formats.delimited import DelimitedSource
from scoresweep._cli.formats.json_lines import JsonSource
from scoresweep._cli.formats.source import ColumnRequest, TableFile
from scoresweep._cli.messages import Refusal
from scoresweep._cli.workspace import Workspace

_READERS = {
    "delimited": DelimitedSource,
    "json": JsonSource,
    "parquet": ParquetSource,
    "arrow": ArrowSource,
}
# The first bytes of each kind of file, since standard input and Hive's parts have no suffix.
_COMPRESSED = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_COMPRESSED |= {b"%c\x2a\x4d\x18" % frame: "zstd" for frame in range(0x50, 0x60)}  # skippable
_COMPRESSED |= {  # a first block, or at once the end
    b"BZh%d%b" % (level, mark): "bz2" for level in range(1, 10) for mark in (b"1AY", b"\x17rE")
}
_SIGNED = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\xff" * 4: "arrow", b'{"': "json"}
_ARCHIVES = (b"PK\3\4", b"7z\xbc\xaf", b"\xfd7zXZ\0", b"Rar!\x1a")
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


def open_source(
    file: File, wanted: list[str], options: argparse.Namespace, workspace: Workspace
) -> TableFile:
    request = ColumnRequest(file, None, wanted, options, workspace)
    request = request._replace(compression=_look_up(_COMPRESSED, _head(request)))
    head = _head(request)
    if head.startswith(b"\xd0\xcf\x11\xe0") or (head[:2] == b"PK" and file.suffix in _SPREADSHEETS):
        raise Refusal("this is a spreadsheet: save the sheet as CSV")
    if head.startswith(_ARCHIVES) or head[257:262] == b"ustar":
        raise Refusal("this is an archive, or a spreadsheet: unpack it, or save it as CSV")
    if not head:
        return TableFile(request)
    return _READERS[_look_up(_SIGNED, head) or FORMATS.get(file.suffix, "delimited")](request)


def _head(request: ColumnRequest) -> bytes:
    with request.open() as raw:
        return bytes(request.decompressed(raw).read(512))


def _look_up(kinds: dict[bytes, str], head: bytes) -> str | None:
    return next((kind for start, kind in kinds.items() if head.startswith(start)), None)
