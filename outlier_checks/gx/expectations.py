"""Each expectation states its method's parameters. base.py has the options that they share."""

from typing import Any, ClassVar

from great_expectations.core.metric_domain_types import MetricDomainTypes

from outlier_checks import stored_baseline
from outlier_checks.gx.base import (
    ColumnExpectation,
    Count,
    Flag,
    Names,
    Number,
    RuleExpectation,
    Text,
    TolerantExpectation,
)
from outlier_checks.methods import (
    ESD,
    IQR,
    MAD,
    Auto,
    ChiSquare,
    Dixon,
    Grubbs,
    Hampel,
    Mahalanobis,
    Method,
    Regression,
    ZScore,
)


class ExpectColumnToHaveNoOutliers(RuleExpectation):
    """No value is cut off from the rest (`Auto`) or, given a baseline or its path, from what is usual."""

    method_type = Auto
    sensitivity: Number = Auto.sensitivity
    baseline: Any = None

    @classmethod
    def _normalised(cls, values: dict[str, Any], method: Method) -> dict[str, Any]:
        baseline = values.get("baseline")
        stored = {} if baseline is None else {"baseline": stored_baseline.store(baseline, method)}
        return super()._normalised(values, method) | stored

    def __setattr__(self, name: str, value: Any) -> None:
        is_baseline = name == "baseline" and value is not None
        super().__setattr__(name, stored_baseline.store(value, super().method()) if is_baseline else value)

    def method(self) -> Method:
        # Not opened any earlier: GX silently drops an expectation that raises while its suite loads.
        return super().method() if self.baseline is None else stored_baseline.restore(self.baseline)


class ExpectColumnToHaveNoIqrOutliers(RuleExpectation):
    """No value is more than `k` interquartile ranges beyond the quartiles."""

    method_type = IQR
    k: Number = IQR.k
    quartiles: Text = IQR.quartiles


class ExpectColumnToHaveNoZscoreOutliers(RuleExpectation):
    """No value is more than `threshold` standard deviations from the mean."""

    method_type = ZScore
    threshold: Number = ZScore.threshold
    ddof: Count = ZScore.ddof


class ExpectColumnToHaveNoMadOutliers(RuleExpectation):
    """No value is more than `threshold` robust standard deviations from the median."""

    method_type = MAD
    threshold: Number = MAD.threshold


class ExpectColumnToPassGrubbsTest(ColumnExpectation):
    """Grubbs' p-value is at least `alpha`."""

    method_type = Grubbs
    alpha: Number = Grubbs.alpha


class ExpectColumnToPassDixonTest(ColumnExpectation):
    """Dixon's p-value is at least `alpha`."""

    method_type = Dixon
    alpha: Number = Dixon.alpha
    ratio: Text = Dixon.ratio


class ExpectColumnToPassChiSquareTest(ColumnExpectation):
    """The chi-square p-value of the most extreme value is at least `alpha`."""

    method_type = ChiSquare
    alpha: Number = ChiSquare.alpha
    variance: Number | None = None


class ExpectColumnToPassEsdTest(ColumnExpectation):
    """The generalised ESD test's p-value is at least `alpha`."""

    method_type = ESD
    alpha: Number = ESD.alpha
    max_outliers: Count = ESD.max_outliers


class ExpectColumnToHaveNoRegressionOutliers(RuleExpectation):
    """No value is far from a robust fit on the columns `on`."""

    method_type = Regression
    on: Names
    alpha: Number = Regression.alpha
    log: Flag = False


class ExpectColumnToHaveNoSpikes(RuleExpectation):
    """No value is far from its neighbours in the order of `order_by` (`Hampel`)."""

    method_type = Hampel
    order_by: Names
    window: Count = Hampel.window
    threshold: Number = Hampel.threshold


class ExpectMulticolumnValuesToHaveNoOutliers(TolerantExpectation):
    """No row is far from the others under a robust covariance of `column_list` (`Mahalanobis`)."""

    method_type = Mahalanobis
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "column_list", "row_condition", "condition_parser")
    domain_type: ClassVar[MetricDomainTypes] = MetricDomainTypes.MULTICOLUMN
    args_keys: ClassVar[tuple[str, ...]] = ("column_list",)

    column_list: list[str]
    alpha: Number = Mahalanobis.alpha
    log: Flag = False

    @classmethod
    def _build_method(cls, values: dict[str, Any]) -> Method:
        return super()._build_method(values | {"columns": values["column_list"]})
