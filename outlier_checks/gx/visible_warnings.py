"""Importing GX sends all warnings to `logging`, where they vanish unless the program has set it up."""

import logging
import re

_OURS = re.compile(r": (Outlier|NotAssessed|Schema)Warning: ")
_CAPTURED = logging.getLogger("py.warnings")


class _LastResort(logging.Handler):
    """Prints a gate's warning to standard error if no other handler will show it."""

    def emit(self, record: logging.LogRecord) -> None:
        handlers = _CAPTURED.handlers + logging.getLogger().handlers * _CAPTURED.propagate
        is_shown = not all(isinstance(handler, _LastResort | logging.NullHandler) for handler in handlers)
        if not is_shown and logging.lastResort and _OURS.search(record.getMessage()):
            logging.lastResort.handle(record)


def keep_warnings_visible() -> None:
    _CAPTURED.addHandler(_LastResort())
