"""Keeps column names text in the headings and the table of contents of Data Docs.

GX writes them there as raw HTML, outside any expectation's renderers, and its templates cannot be overridden.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from great_expectations.render import RenderedSectionContent
from great_expectations.render.renderer.column_section_renderer import (
    ExpectationSuiteColumnSectionRenderer,
    ValidationResultsColumnSectionRenderer,
)

from outlier_checks.reporting.markup import joined

Render = Callable[..., RenderedSectionContent]


def escape_headings() -> None:
    renderer: Any
    for renderer in (ExpectationSuiteColumnSectionRenderer, ValidationResultsColumnSectionRenderer):
        renderer.render = _with_escaped_name(renderer.render)


def _with_escaped_name(render: Render) -> Render:
    @wraps(render)
    def escaping(*args: Any, **kwargs: Any) -> RenderedSectionContent:
        section = render(*args, **kwargs)
        section.section_name = str(joined([str(section.section_name)]))
        section.content_blocks[0].header.string_template["template"] = section.section_name
        return section

    return escaping
