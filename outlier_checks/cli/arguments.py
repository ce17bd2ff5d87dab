"""The commands and their flags. Nothing here imports pandas, so that --help is instant."""

import codecs
from argparse import Action, ArgumentParser, ArgumentTypeError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from outlier_checks.errors import ParameterError

METHOD_NAMES = "auto, iqr, zscore, mad, percentile, grubbs, dixon, chi_square, esd, regression, mahalanobis, hampel"

_EXIT_CODES = "Exit code: 0 for a pass or warnings, 1 if the data fails, 2 for bad usage or input."
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ParameterError(f"{message}. See {self.prog} --help")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(parser.prog, version("outlier-checks"))
        parser.exit()


def parser() -> ArgumentParser:
    root = _Parser(
        "outlier-checks",
        description="Check a CSV or Parquet file for outliers.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, usage: str) -> ArgumentParser:
        child = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            usage=f"%(prog)s FILE {usage}[options]",
            epilog=_EXIT_CODES,
            allow_abbrev=False,
        )
        child.add_argument("file", type=Path, metavar="FILE", help="a CSV (also .gz) or Parquet file")
        child.add_argument("--json", action="store_true", help="print the result as JSON")
        return child

    scan = command("scan", "look for outliers in every column of numbers or dates", "")
    scan.add_argument("--baseline", type=Path, metavar="JSON", help="judge by a baseline that fit saved")
    scan.add_argument("--report", type=Path, metavar="HTML", help="also write a page with plots")
    _add_detection(scan)
    _add_tolerance(scan)

    fit = command("fit", "learn a baseline from accepted history", "-o JSON ")
    fit.add_argument("-o", "--output", type=Path, metavar="JSON", required=True, help="where to save the baseline")
    fit.add_argument("--batch-by", metavar="COLUMN", **_MANY, help="what tells the history's batches apart")
    _add_detection(fit)

    validate = command("validate", "run a saved Pandera schema, outlier checks included", "--schema YAML ")
    validate.add_argument("--schema", type=Path, metavar="YAML", required=True, help="a schema in YAML or JSON")

    for child in (scan, fit, validate):
        _add_reading(child)
    return root


def _add_detection(command: ArgumentParser) -> None:
    add = command.add_argument_group("what to check").add_argument
    add("--method", metavar="NAME", help=f"{METHOD_NAMES} (default: auto)")
    add("-p", "--param", metavar="NAME=VALUE", **_MANY, help="the method's settings, such as k=3 side=upper")
    add("--columns", metavar="COLUMN", **_MANY, help="only these columns")
    add("--groupby", metavar="COLUMN", **_MANY, help="give each group its own limits")
    add("--exclude", metavar="CODE", **_MANY, help="numbers or dates that stand for a missing value, such as -999")


def _add_tolerance(command: ArgumentParser) -> None:
    add = command.add_argument_group("when to fail").add_argument
    add("--mostly", type=float, metavar="SHARE", help="the share of a column that must not be outliers, such as 0.99")
    add("--max-count", type=int, metavar="N", help="the number of outliers tolerated in a column")
    add(
        "--if-not-assessed",
        choices=["warn", "pass", "fail"],
        default="warn",
        help="for a column or group with too few values (default: warn)",
    )
    add("--warn-only", action="store_true", help="report a failure as a warning, and exit 0")


def _add_reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("how to read the file").add_argument
    add("--delimiter", type=_character, metavar="CHAR", help="the field separator, or tab (default: detected)")
    add("--quote", type=partial(_character, empty=True), default='"', metavar="CHAR", help="'' for none (default: \")")
    add("--header", type=_line, metavar="LINE", help="the line with the column names (default: detected)")
    add("--no-header", dest="header", action="store_const", const=0, help="name the columns column1, column2, ...")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--decimal", choices=[".", ","], default="", metavar="CHAR", help="the decimal mark: . or ,")
    add("--thousands", choices=[",", ".", " ", "'"], default="", metavar="CHAR", help="one of , . ' or a space")
    add("--strip", metavar="TEXT", **_MANY, help="signs or units around numbers, such as $ or kg")
    add("--accounting", action="store_true", help="read (5) and 5- as negative")
    add("--missing", metavar="WORD", **_MANY, help="words that stand for a missing value, such as n/a")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--text", metavar="COLUMN", **_MANY, help="leave these columns as text")
    add("--memory-limit", metavar="SIZE", help="such as 2GB; the rest goes to TMPDIR (default: 80%% of memory)")


def _character(text: str, empty: bool = False) -> str:
    text = "\t" if text in ("tab", r"\t") else text
    if len(text) > 1 or not (text or empty):
        raise ArgumentTypeError(f"expected one character, not {text!r}")
    return text


def _line(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"expected a line number from 1, not {text!r}")
    return int(text)


def _encoding(name: str) -> str:
    with suppress(LookupError):
        return codecs.lookup(name).name
    raise ArgumentTypeError(f"unknown encoding {name!r}")
