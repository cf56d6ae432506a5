"""The memory and the temporary folder of one run, and its end on a signal."""

import os
import shutil
import signal
import tempfile
import threading
from contextlib import ExitStack
from typing import IO, Any, Self

from scoresweep._extras import load
from scoresweep._threads import thread_count

LEAST_MEMORY_LIMIT = 100_000  # an Accumulator's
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

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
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

    def copy(self, stream: IO[bytes]) -> str:
        """The path of a temporary file that holds the rest of the stream."""
        with tempfile.NamedTemporaryFile(dir=self.folder(), delete=False) as file:
            shutil.copyfileobj(stream, file)
        return file.name

    def connect(self) -> Any:
        """A connection of its own to the run's one DuckDB database."""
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
        return connection
