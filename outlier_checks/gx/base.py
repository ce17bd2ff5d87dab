"""What every outlier expectation shares: its options, and running the core on the batch."""

import warnings
from dataclasses import fields
from typing import Any, ClassVar

from great_expectations.compatibility import pydantic
from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.core.suite_parameters import SuiteParameterDict, is_suite_parameter
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.expectation_configuration import parse_result_format
from great_expectations.expectations.model_field_types import ConditionParser
from great_expectations.expectations.row_conditions import RowConditionType

from outlier_checks.core import detect
from outlier_checks.errors import OutlierWarning
from outlier_checks.gx.batches import open_batch, spelled_as_in
from outlier_checks.gx.gating import META_KEY
from outlier_checks.gx.rendering import Rendering
from outlier_checks.gx.results import carried_columns, format_result
from outlier_checks.methods import Method
from outlier_checks.parameters import column_names, excluded_codes
from outlier_checks.policy import Policy

Number = float | SuiteParameterDict
Count = int | SuiteParameterDict
Flag = bool | SuiteParameterDict
Text = str | SuiteParameterDict
Names = str | list[str] | SuiteParameterDict

_POLICY = ("mostly", "max_count", "if_not_assessed")
_NAMING_COLUMNS = ("groupby", "on", "order_by", "column_list")


class OutlierExpectation(Rendering, BatchExpectation):
    """A subclass names its `method_type` and declares that method's parameters as fields.

    It asks GX for no metric and reads the batch itself: GX's map metrics copy the whole frame to drop nulls, and
    cannot express per-group limits in SQL.
    """

    method_type: ClassVar[type[Method]]

    groupby: Names | None = None
    exclude: list[Any] | SuiteParameterDict = []  # noqa: RUF012 (pydantic copies it)
    if_not_assessed: Text = "warn"
    row_condition: RowConditionType = None
    condition_parser: ConditionParser | None = None
    catch_exceptions: bool = True

    @classmethod
    def is_abstract(cls) -> bool:
        return not hasattr(cls, "method_type")

    @pydantic.root_validator(pre=True)
    def _check_settings(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Runs before pydantic, which would turn True into 1.0. Suite parameters are checked once they are known."""
        known = {name: value for name, value in values.items() if not is_suite_parameter(value)}
        required = {name for name, field in cls.__fields__.items() if field.required}
        if required <= known.keys():
            method = cls._build_method(known)
            Policy(method, **{name: known[name] for name in _POLICY if name in known})
            values = values | cls._normalised(known, method)
        return values

    @classmethod
    def _build_method(cls, values: dict[str, Any]) -> Method:
        names = (field.name for field in fields(cls.method_type))
        return cls.method_type(**{name: values[name] for name in names if name in values})

    @classmethod
    def _normalised(cls, values: dict[str, Any], method: Method) -> dict[str, Any]:
        """The values that need another form to be saved as JSON."""
        names = {
            field: list(column_names(field, values[field]))
            for field in _NAMING_COLUMNS
            if not isinstance(values.get(field), str | None)
        }
        return names | ({"exclude": list(excluded_codes(values["exclude"]))} if "exclude" in values else {})

    def method(self) -> Method:
        """The method that this expectation runs."""
        return self._build_method(vars(self))

    def _validate(
        self, metrics: dict[str, Any], runtime_configuration: Any = None, execution_engine: Any = None
    ) -> dict[str, Any]:
        result_format = self._get_result_format(runtime_configuration)
        result_format = parse_result_format(dict(result_format) if isinstance(result_format, dict) else result_format)
        domain = {name: getattr(self, name) for name in ("batch_id", "row_condition", "condition_parser")}
        table = open_batch(execution_engine, domain, lambda table: carried_columns(table, result_format))

        respelled: dict[str, Any] = {
            field: [spelled_as_in(table, name) for name in column_names(field, getattr(self, field))]
            for field in _NAMING_COLUMNS
            if field in self.__fields__
        }
        method = self.copy(update=respelled).method()
        column = spelled_as_in(table, getattr(self, "column", None))
        detection = detect(table, method, column=column, groupby=respelled["groupby"], exclude=self.exclude)
        policy = Policy(method, **{name: getattr(self, name) for name in _POLICY if hasattr(self, name)})
        verdict = policy.decide([detection])
        if verdict.warning:
            warnings.warn(verdict.warning, OutlierWarning, stacklevel=2)
        # In meta, because GX empties the result for BOOLEAN_ONLY and `gate` still has to explain.
        meta = {META_KEY: {"failure": verdict.failure, "warning": verdict.warning}}
        return format_result(table, detection, verdict.failure is None, result_format) | {"meta": meta}


class ColumnExpectation(OutlierExpectation):
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "column", "row_condition", "condition_parser")
    domain_type: ClassVar[MetricDomainTypes] = MetricDomainTypes.COLUMN
    args_keys: ClassVar[tuple[str, ...]] = ("column",)

    column: pydantic.StrictStr
    side: Text = "both"


class TolerantExpectation(OutlierExpectation):
    """Without `mostly` or `max_count`, no outlier is tolerated."""

    mostly: Number | None = None
    max_count: Count | None = None


class RuleExpectation(ColumnExpectation, TolerantExpectation):
    pass
