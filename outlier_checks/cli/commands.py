"""`scan` and `fit`."""

import errno
import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import outlier_checks as oc
from outlier_checks.cli.outcome import Outcome
from outlier_checks.cli.progress import Progress
from outlier_checks.cli.settings import MethodChoice, codes
from outlier_checks.cli.source import Source, open_source
from outlier_checks.errors import ParameterError
from outlier_checks.formatting import counted
from outlier_checks.methods import Method, RowMethod
from outlier_checks.policy import Policy
from outlier_checks.reporting.summary import skipped_columns
from outlier_checks.table import Table


def scan(options: Namespace, progress: Progress) -> Outcome:
    _require_writable(options.report, options.file, options.baseline)
    if options.baseline and (options.method or options.param):
        raise ParameterError("a baseline has its own method, so leave out --method and --param")
    choice, exclude = MethodChoice(options), codes(options)
    baseline = oc.Baseline.load(options.baseline) if options.baseline else None

    with open_source(options, progress) as source:
        method = baseline or choice.for_file(source)
        policy = Policy(method, options.mostly, options.max_count, options.if_not_assessed)
        columns, groupby = source.named(options.columns), source.named(options.groupby)
        table = _table(source, method, columns, [str(key) for key in method.scope(tuple(groupby), exclude)[0]])
        progress.stage = f"checking {counted(source.height, 'row')}"
        columns = [] if choice.takes_columns else columns
        report = oc.scan(table, method, columns=columns or None, groupby=groupby, exclude=exclude)
        verdict = policy.decide(report.values())
        if options.report:
            progress.stage = f"writing {options.report.name}"
            report.to_html(options.report, title=f"Outliers in {options.file.name}")
        outcome = Outcome(
            str(report), {"rows": source.height, **report.to_dict()}, source.notes, failure=verdict.failure
        )

    if report.status == "not_assessed":
        first = next(iter(report.values()))
        outcome.error = f"no column could be assessed. {first.column}: {first.reason}"
        return outcome
    outcome.warnings += filter(None, [verdict.warning])
    if verdict.failure and options.warn_only:
        outcome.failure = None
        outcome.warnings.append(verdict.failure)
    elif verdict.failure:
        outcome.text = f"{verdict.failure}\n\n{outcome.text}"
    elif report.status == "outliers":
        outcome.text += "\n\nPassed: the outliers are within the tolerance."
    return outcome


def fit(options: Namespace, progress: Progress) -> Outcome:
    _require_writable(options.output, options.file)
    choice, exclude = MethodChoice(options), codes(options)
    with open_source(options, progress) as source:
        method = choice.for_file(source)
        columns, groupby, batch_by = map(source.named, (options.columns, options.groupby, options.batch_by))
        table = _table(source, method, columns, groupby, batch_by)
        progress.stage = f"learning from {counted(source.height, 'row')}"
        baseline = oc.Baseline.fit(
            table, method, columns=columns or None, batch_by=batch_by or None, groupby=groupby, exclude=exclude
        )
        skipped = {
            name: holds for name in table.names if name not in groupby + batch_by and (holds := table.unusable(name))
        }
    baseline.save(options.output)
    learned = [str(profile.name) for profile in baseline.profiles if profile.keys]
    unlearned = [f"{profile.name}: too few values to learn from" for profile in baseline.profiles if not profile.keys]
    text = f"Learned {counted(len(learned), 'column')} from {counted(source.height, 'row')}: {', '.join(learned)}"
    details = {"rows": source.height, "baseline": str(options.output), "columns": learned, "skipped": skipped}
    lines = [text, skipped_columns(skipped) if skipped else "", f"Saved {options.output}"]
    return Outcome("\n".join(line for line in lines if line), details, source.notes, unlearned)


def _table(
    source: Source, method: Method, columns: Sequence[str], groupby: Sequence[str], order: Sequence[str] = ()
) -> Table:
    """Only the columns that the job reads, so that a fault in another one cannot stop it."""
    judged = columns or [str(name) for name in method.default_columns(source.names)]
    if isinstance(method, RowMethod):
        order = [str(name) for name in method.ordering()]
        judged = [str(name) for column in judged for name in method.inputs(column)]
    names = source.named(list(dict.fromkeys([*judged, *groupby, *order])))
    return source.table(names, keys={*groupby, *order}, labels=set(groupby) - set(judged if columns else ()))


def _require_writable(output: Path | None, *inputs: Path | None) -> None:
    """Before the work, not after it."""
    if output is None:
        return
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise ParameterError(f"{output} is an input too, and would be overwritten. Choose another path")
    if output.is_dir() or not output.parent.is_dir():
        code = errno.EISDIR if output.is_dir() else errno.ENOENT
        raise ParameterError(f"cannot write {output}: {os.strerror(code)}")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ParameterError(f"cannot write {output}: {os.strerror(errno.EACCES)}")
