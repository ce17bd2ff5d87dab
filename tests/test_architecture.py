"""Imports point downward, as docs/architecture.md draws them."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "outlier_checks"
LAYERS = [
    {"errors", "parameters", "units", "sample", "limits", "table", "formatting"},
    {"methods", "engines"},
    {"findings", "causes", "wording", "detection", "report", "policy", "row_scoring", "side_by_side", "core"},
    {"baseline", "backtesting", "stored_baseline", "treatment", "replacements"},
    {"plots", "reporting"},
    {"pandera", "gx", "cli", "__main__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
APART = [{"methods", "engines"}, {"pandera", "gx"}]
ON_DEMAND = {("detection", "plots"), ("report", "reporting")}
"""Results draw themselves, through an import inside the method."""


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in names:
            if name.startswith("outlier_checks."):
                yield name.split(".")[1], node.col_offset > 0


def test_imports_point_downward():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other, is_deferred in imported_parts(path):
            upward = DEPTH[other] > DEPTH[part] and not (is_deferred and (part, other) in ON_DEMAND)
            if upward or {part, other} in APART:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {other}")
    assert not wrong


def loaded_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_the_core_loads_no_host_or_optional_engine():
    optional = {
        "pandera",
        "great_expectations",
        "matplotlib",
        "polars",
        "duckdb",
        "ibis",
        "pyspark",
        "sqlalchemy",
        "narwhals",
    }
    assert not optional & loaded_after("from outlier_checks import *; detect(range(20))")


@pytest.mark.parametrize(
    ("absent", "code", "extra"),
    [
        ("great_expectations", "import outlier_checks.gx", "gx"),
        ("matplotlib", "import outlier_checks as oc; oc.detect(range(20)).plot()", "plot"),
    ],
)
def test_a_missing_extra_names_the_install_command(absent, code, extra):
    script = f"import sys; sys.modules[{absent!r}] = None; {code}"
    failed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"pip install 'outlier-checks[{extra}]'" in failed.stderr
