"""How the expectations read in Data Docs.

GX escapes only a template's parameters, so everything else here is built as `Markup`.
"""

from collections.abc import Mapping
from typing import Any

from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.render import LegacyDiagnosticRendererType, LegacyRendererType, RenderedStringTemplateContent
from great_expectations.render.renderer.renderer import renderer
from great_expectations.render.renderer_configuration import RendererConfiguration, RendererValueType

from outlier_checks.formatting import counted, show, show_pvalue
from outlier_checks.gx.gating import META_KEY, crash_report
from outlier_checks.gx.headings import escape_headings
from outlier_checks.gx.sentences import sentence
from outlier_checks.reporting import summary
from outlier_checks.reporting.markup import Markup, joined, table, tag
from outlier_checks.reporting.strip import restored, strip
from outlier_checks.reporting.worst_rows import IN_UNITS, SHOWN, worst_rows

Blocks = list[RenderedStringTemplateContent]

_TABLE = "outlier-rows table table-sm table-bordered w-auto mt-2 mb-1"
_STYLE = Markup(".outlier-rows th, .outlier-rows td { padding: 0.2rem 0.6rem !important; font-size: 0.9rem }")
_SEVERITIES = {"warning": " A failure is only a warning.", "info": " A failure is only for information."}

escape_headings()


class Rendering:
    """Mixed into every expectation, ahead of GX's own renderers."""

    @classmethod
    def _sentence(cls: Any, configuration: ExpectationConfiguration, with_column: bool) -> tuple[str, dict[str, str]]:
        own = (cls.__fields__.keys() - BatchExpectation.__fields__.keys() - {"condition_parser"}) | {"row_condition"}
        defaults = {name: field.default for name, field in cls.__fields__.items() if name in own}
        template, params = sentence(cls.method_type.name, configuration.kwargs, defaults, with_column)
        return template + _SEVERITIES.get(configuration.severity, ""), params

    @classmethod
    def _prescriptive_template(cls, renderer_configuration: RendererConfiguration) -> RendererConfiguration:
        result = renderer_configuration.result
        configuration = renderer_configuration.configuration or (None if result is None else result.expectation_config)
        assert configuration is not None
        renderer_configuration.template_str, params = cls._sentence(configuration, True)
        for name, text in params.items():
            renderer_configuration.add_param(name, RendererValueType.STRING, text)
        return renderer_configuration

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None, **_: Any
    ) -> Blocks:
        runtime = runtime_configuration or {}
        with_column = runtime.get("include_column_name") is not False
        template, params = cls._sentence(configuration or result.expectation_config, with_column)
        content = {"template": template, "params": params, "styling": runtime.get("styling") or {}}
        return [RenderedStringTemplateContent(string_template=content)]

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_STATEMENT)
    def _diagnostic_unexpected_statement_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None, **_: Any
    ) -> Any:
        if crash := crash_report(result):
            message = tag("p", f"The check crashed: {crash['exception_message']}", class_="text-danger mt-2 mb-0")
            return [_block(message, _folded("Traceback", tag("pre", crash["exception_traceback"])))]
        verdict, details = (result.meta or {}).get(META_KEY, {}), _details(result)
        if not result.success:
            text, tone = verdict.get("failure") or details.get("explanation"), "text-danger"
        else:
            text = details.get("explanation") or verdict.get("warning")
            tone = "alert alert-warning px-2 py-1" if details.get("reason") or verdict.get("warning") else "text-muted"
        lines = [tag("div", line) for line in (text or "").splitlines()]
        return [_block(tag("div", *lines, class_=f"{tone} mt-2 mb-0"))] if lines else []

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_TABLE)
    def _diagnostic_unexpected_table_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None, **_: Any
    ) -> Any:
        details = _details(result)
        if not (rows := details.get("outliers", [])[:SHOWN]):
            return None
        columns = {name: [restored(row[name]) if name in IN_UNITS else row[name] for row in rows] for name in rows[0]}
        parts = [tag("style", _STYLE), worst_rows(columns, _is_multivariate(details), _TABLE)]
        if details["count"] > len(rows):
            parts.append(tag("small", f"The worst {len(rows)} of {details['count']:,} outliers.", class_="text-muted"))
        indexed = result.result.get("partial_unexpected_index_list") or []
        if indexed and isinstance(indexed[0], dict):
            header, cells = list(map(show, indexed[0])), [[show(cell, 15) for cell in row.values()] for row in indexed]
            parts.append(_folded("Outliers by index column", table(header, cells, [False] * len(header), _TABLE)))
        if query := result.result.get("unexpected_index_query"):
            parts.append(_folded("To retrieve all outliers", tag("code", str(query))))
        return [_block(*parts)]

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.OBSERVED_VALUE)
    def _diagnostic_observed_value_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None, **_: Any
    ) -> Any:
        if not (details := _details(result)):
            return "--"
        if details["status"] == "not_assessed":
            return "not assessed"
        lines = [summary.outliers_among(details["count"], details["n"], _is_multivariate(details))]
        if details["pvalue"] is not None:
            lines.append(show_pvalue(details["pvalue"]))
        worst = details["outliers"][0] if details["outliers"] else {}
        if fences := _fences(details):
            lines.append(f"fences: {fences}")
        elif fences := _fences(worst):
            lines.append(f"the worst one's fences: {fences}")
        if "group_count" in details:
            lines.append(counted(details["group_count"], "group"))
        headline, *rest = lines
        return _block(tag("strong", headline), *(tag("div", line) for line in rest), strip(details))


def _block(*parts: Markup | None) -> RenderedStringTemplateContent:
    return RenderedStringTemplateContent(string_template={"template": str(joined(parts)), "tag": "div"})


def _folded(title: str, content: Markup) -> Markup:
    return tag("details", tag("summary", title), content)


def _details(result: ExpectationValidationResult) -> Mapping[str, Any]:
    """Empty after a crash, and for BOOLEAN_ONLY."""
    return (result.result or {}).get("details") or {}


def _fences(record: Mapping[str, Any]) -> str:
    return summary.between(restored(record.get("lower")), restored(record.get("upper")))


def _is_multivariate(details: Mapping[str, Any]) -> bool:
    return details["method"]["name"] == "mahalanobis"
