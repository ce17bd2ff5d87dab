"""A status line for long work, on a terminal only."""

import shutil
import threading
import time
from typing import TextIO

_QUIET_SECONDS = 1.5
_REFRESH_SECONDS = 0.2


class Progress:
    """Shows `stage` and the time taken, and leaves nothing behind."""

    def __init__(self, stream: TextIO) -> None:
        self.stage = "starting"
        self._stream = stream
        self._done = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> "Progress":
        if self._stream.isatty():
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._painter.is_alive():
            self._painter.join()

    def _paint(self) -> None:
        started, shown = time.monotonic(), 0
        while not self._done.wait(_REFRESH_SECONDS if shown else _QUIET_SECONDS):
            line = f"[{time.monotonic() - started:.0f} s] {self.stage}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{shown}}", end="", file=self._stream, flush=True)
            shown = len(line)
        if shown:
            print(f"\r{'':{shown}}\r", end="", file=self._stream, flush=True)
