"""Users' text as SQL that stays text, for the statements that take no parameters."""

import glob
from pathlib import Path


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def local_file(path: Path) -> str:
    """This one file: an absolute path is no URL, and an escaped one is no pattern."""
    return literal(glob.escape(str(path.absolute())))
