"""What the package raises: found outliers, unusable data and badly written checks are kept apart."""

from collections.abc import Iterator
from contextlib import contextmanager


class OutlierError(AssertionError):
    """The data was judged and failed."""


class OutlierWarning(UserWarning):
    """The data failed at warning level, or some of it could not be assessed."""


class DataError(ValueError):
    """The data cannot be judged as it is."""


class ColumnTypeError(DataError, TypeError):
    """A column holds something other than numbers, dates or durations."""

    @classmethod
    def about(cls, column: object, holds: str) -> "ColumnTypeError":
        """The one wording for every engine, such as `holds="text"`."""
        subject = "the column" if column is None else f"column {column!r}"
        return cls(f"{subject} is {holds}, but outlier checks need numbers, dates or durations. Convert it first.")


class ParameterError(ValueError):
    """A method or a check was given a setting that makes no sense."""


class MissingExtraError(ImportError):
    """A feature needs an optional dependency that is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into an error that names the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this feature needs {error.name}, which is not installed: pip install 'outlier-checks[{extra}]'"
        ) from error
