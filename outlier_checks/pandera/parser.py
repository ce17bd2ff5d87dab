"""Treatment as a Pandera Parser."""

from functools import partial
from typing import Any

from pandera.api.parsers import Parser

from outlier_checks.core import Columns, Exclude, open_in_memory, require_method
from outlier_checks.errors import ParameterError
from outlier_checks.methods import Method
from outlier_checks.pandera.backends.repairs import PARSER_NAME
from outlier_checks.parameters import one_of
from outlier_checks.treatment import ACTIONS, Action, treat


def treat_outliers(
    method: Method, action: Action, *, columns: Columns = None, groupby: Columns = None, exclude: Exclude = ()
) -> Parser:
    """A Parser that applies `treat` before the checks run.

    A Column's parser sees only that column, so `groupby` and "drop" need the parser on the DataFrameSchema.
    """
    require_method(method)
    one_of("action", action, ACTIONS)
    parse = partial(_parse, method=method, action=action, column=columns, groupby=groupby, exclude=exclude)
    return Parser(parse, name=PARSER_NAME)


def _parse(data: Any, method: Method, action: Action, **options: Any) -> Any:
    if action == "drop" and open_in_memory(data).is_single_column:
        raise ParameterError("a column's parser cannot drop rows: put it on the DataFrameSchema, with columns=")
    return treat(data, method, action, **options)
