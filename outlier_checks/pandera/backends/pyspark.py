"""Pandera's default backend for pyspark.sql, which takes one verdict and no rows."""

from pandera.api.base.checks import CheckResult

from outlier_checks.pandera.backends.base import Backend, Failure


class SparkBackend(Backend):
    def passed(self) -> CheckResult:
        return CheckResult(True, True, self.data, None)

    def failed(self, failure: Failure) -> CheckResult:
        return CheckResult(False, False, self.data, None)
