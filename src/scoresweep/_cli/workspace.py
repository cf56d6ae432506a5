"""The memory and the temporary folder of one run, and its end on a signal."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, Self

from scoresweep._extras import load
from scoresweep._threads import thread_count

_SIGNALS = [n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
_DUCKDB_BYTES_PER_THREAD = 1 << 27  # a JSON reader's buffers, or a join's partitions
_DUCKDB_LEAST_BYTES = 1 << 28


class Workspace(ExitStack):
    """Readers get a quarter of the memory limit, and scoring gets the rest."""

    def __init__(self, memory_limit: int) -> None:
        super().__init__()
        self.reading_bytes = memory_limit // 4
        self.scoring_bytes = memory_limit - self.reading_bytes
        self._folder: str | None = None
        self._database: Any = None
        self._spills = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self.callback(signal.signal, number, signal.signal(number, self._stop))
        self.callback(self._remove_folder)
        return self

    def _stop(self, number: int, _: object) -> None:
        """Exit at once, since a reader can swallow KeyboardInterrupt or turn it into an error."""
        self._remove_folder()
        os._exit(128 + number)

    def _remove_folder(self) -> None:
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)

    def folder(self) -> str:
        """Made on first use, so that most runs need no writable disk."""
        if self._folder is None:
            self._folder = tempfile.mkdtemp(prefix="scoresweep-")
        return self._folder

    @contextmanager
    def copy(self, stream: IO[bytes]) -> Iterator[str]:
        """A path to the rest of the stream. A file with no name cannot outlive a killed run."""
        if os.path.isdir("/dev/fd"):
            with tempfile.TemporaryFile() as file:
                shutil.copyfileobj(stream, file)
                file.flush()
                yield f"/dev/fd/{file.fileno()}"
        else:
            with tempfile.NamedTemporaryFile(dir=self.folder(), delete=False) as named:
                shutil.copyfileobj(stream, named)
            yield named.name

    def connect(self, spills: bool = False) -> Any:
        """A new connection to the run's one DuckDB database."""
        if self._database is None:
            memory = max(self.reading_bytes, _DUCKDB_LEAST_BYTES)
            config = {
                "autoinstall_known_extensions": False,
                "memory_limit": f"{memory}B",
                "threads": min(thread_count(), memory // _DUCKDB_BYTES_PER_THREAD),
                "temp_directory": "",  # or it would spill into the working folder
            }
            self._database = self.enter_context(load("duckdb", "cli").connect(config=config))
        connection = self._database.cursor()
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        if spills and not self._spills:
            self._spills = True
            connection.execute("SET temp_directory = ?", [self.folder()])
        return connection
