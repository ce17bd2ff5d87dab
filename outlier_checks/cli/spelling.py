"""How a file spells its numbers and dates, and which option reads a value that was not understood."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from outlier_checks.cli.sql import literal
from outlier_checks.errors import ParameterError

_GROUP_MARKS = {",": ",", ".": r"\.", " ": "[ \u00a0\u202f]", "'": "['\u2019]"}
_CONVENTIONS = [(".", ""), (",", ""), (".", ","), (",", "."), (".", " "), (",", " "), (".", "'"), (",", "'")]
_CURRENCY = "[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr|Rs"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NEGATIVE = r"^\((.*)\)$|^(.*\d)-$"
_DRESSED = re.compile(
    rf"[-+(<>~=\u2212'\"]*\s*(?P<before>{_CURRENCY})?\s*[-+(]?"
    r"(?P<digits>(?i:[.,]?\d(?:[\d.,'\u2019\s]*\d)?\.?(?:e[-+]?\d+)?|nan|inf(?:inity)?))"
    r"\s*(?P<after>[^\d\s()\"-]{1,10})?[-)\"]?"
)

ISO_TIME = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d?:\d\d.*)?")
LOCAL_TIME = re.compile(r"(?:\d\d?([/-])\d\d?\1(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)(?: \d\d?:\d\d.*)?")
NAMED_MONTH = re.compile(r"(?i)(?:\d\d?[ -]M[ -]|M \d\d?,? )\d{4}(?: \d\d?:\d\d.*)?".replace("M", _MONTH))


def _number_pattern(decimal: str, thousands: str) -> str:
    """Groups must be whole, so that 1,5 is never read as 15. Python and DuckDB both understand the pattern."""
    mark = _GROUP_MARKS.get(thousands)
    grouped = rf"|[1-9]\d{{0,2}}(?:{mark}\d{{2,3}})*{mark}\d{{3}}" if mark else ""
    return rf"(?i)[-+]?(?:(?:\d*{grouped})(?:[{decimal}]\d*)?(?:e[-+]?\d+)?|nan|inf(?:inity)?)"


_PATTERNS = {convention: re.compile(_number_pattern(*convention)) for convention in _CONVENTIONS}


@dataclass(frozen=True)
class Spelling:
    """The options that say how values are written. `decimal` is empty unless the user chose one."""

    decimal: str = ""
    thousands: str = ""
    strip: Sequence[str] = ()
    missing: Sequence[str] = ()
    date_format: str | None = None
    accounting: bool = False

    def __post_init__(self) -> None:
        if self.convention not in _CONVENTIONS:
            raise ParameterError("--decimal and --thousands cannot be the same character")

    @property
    def convention(self) -> tuple[str, str]:
        return self.decimal or ("," if self.thousands == "." else "."), self.thousands

    def cleaned(self, cell: str, *, verbatim: bool = False) -> str:
        """SQL for a cell without its padding, or null if it is missing."""
        trimmed, missing = f"trim({cell})", ", ".join(literal(word.strip()) for word in ("", *self.missing))
        return f"CASE WHEN {trimmed} NOT IN ({missing}) THEN {cell if verbatim else trimmed} END"

    def plain_number(self, cell: str) -> str:
        """SQL for a cell respelled the way that a cast expects."""
        cell = f"replace({cell}, '\u2212', '-')"
        if self.accounting:
            cell = f"regexp_replace({cell}, '{_NEGATIVE}', '-\\1\\2')"
        if self.strip:
            cell = f"regexp_replace({cell}, {literal(self._affixes)}, '\\1', 'g')"
        decimal, thousands = self.convention
        if (decimal, thousands) == (".", ""):
            return cell
        ungrouped = f"regexp_replace({cell}, {literal(_GROUP_MARKS[thousands])}, '', 'g')" if thousands else cell
        pattern = literal(_number_pattern(decimal, thousands))
        return f"CASE WHEN regexp_full_match({cell}, {pattern}) THEN replace({ungrouped}, ',', '.') END"

    def mostly_numbers(self, values: Collection[str]) -> bool:
        """Whether at least half of these distinct values are numbers, however they are spelled."""
        found = [match for value in values if (match := _dressed_number(self._stripped(value)))]
        units = Counter(match["after"] for match in found if match["after"])
        # Measurements share a unit. Labels such as 12A and 3rd do not.
        shared = max((count for count in units.values() if count > 1 or len(values) == 1), default=0)
        return 2 * (len(found) - units.total() + shared) >= len(values)

    def advice(self, strays: Sequence[str], sample: Collection[str], *, is_first: bool) -> str:
        """What is wrong with the first of the values that are not numbers, and the options that read them all."""
        numbers = {value: match for value in (*strays, *sample) if (match := _dressed_number(self._stripped(value)))}
        words = [value for value in strays if value not in numbers]
        affixes = sorted({affix for match in numbers.values() for affix in match.group("before", "after") if affix})
        digits = [match["digits"] for match in numbers.values()]
        fitting = [pair for pair, pattern in _PATTERNS.items() if all(map(pattern.fullmatch, digits))]
        if not fitting:
            return "is one of several spellings of numbers in this column. Correct the file"

        options = [_option("--strip", affixes), _option("--missing", words)]
        if not self.accounting and any(re.match(_NEGATIVE, value) for value in numbers):
            options.append("--accounting")
        cause = "has a sign or unit" if affixes or "--accounting" in options else "is not a plain number"
        if self.convention not in fitting:
            if {(",", ""), (".", ",")} <= set(fitting):
                cause = "has a comma that may mark decimals or thousands"
                options.append("--decimal ',' or --thousands ','")
            else:
                decimal, thousands = fitting[0]
                cause = "has a thousands separator" if thousands else "has a decimal comma"
                cause = cause if (decimal, thousands) != (".", "") else "has a decimal point"
                options += [f"--decimal '{decimal}'", thousands and f"--thousands {thousands!r}"]
        fix = " ".join(filter(None, options))
        if strays[0] in words:
            header = " If it is the column's name, give its line with --header." * is_first
            return f"is not a number.{header} If it stands for a missing value, pass {fix}"
        return f"{cause}. Pass {fix}" if fix else f"{cause}. Correct the file"

    @property
    def _affixes(self) -> str:
        affix = "|".join(re.escape(text.strip()) for text in sorted(self.strip, key=len, reverse=True))
        return f"^([-+]?)(?:{affix})[ \u00a0\u202f]*|[ \u00a0\u202f]*(?:{affix})$"

    def _stripped(self, value: str) -> str:
        return re.sub(self._affixes, r"\1", value) if self.strip else value


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, and so no column's name."""
    number = _dressed_number(cell)
    is_number = number and not any(map(str.isalpha, number["after"] or "")) and any(map(str.isdigit, cell))
    return bool(is_number or any(pattern.fullmatch(cell) for pattern in (ISO_TIME, LOCAL_TIME, NAMED_MONTH)))


def missing_option(words: Sequence[str]) -> str:
    return _option("--missing", words)


def _dressed_number(value: str) -> re.Match[str] | None:
    match = _DRESSED.fullmatch(value)
    return match if match and any(pattern.fullmatch(match["digits"]) for pattern in _PATTERNS.values()) else None


def _option(flag: str, values: Sequence[str]) -> str:
    """Ready to paste into a shell. After a space, a value with a leading dash would be taken for a flag."""
    return " ".join(f"{flag}{'=' if value[0] == '-' else ' '}{shlex.quote(value[:60])}" for value in values[:4])
