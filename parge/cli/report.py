"""parge report."""

from argparse import Namespace

from parge.cli import FINISHED
from parge.cli.terminal import show
from parge.data.dataset import ALL_ROWS
from parge.errors import InputError
from parge.report.analysis import Analysis
from parge.report.measure import ERROR
from parge.report.options import ReportOptions, selected
from parge.report.terminal import all_tables
from parge.report.wording import selection_mark
from parge.report.write import write_report
from parge.store.reading import read_results


def report(arguments: Namespace) -> int:
    metric = ERROR if arguments.metric is None else arguments.metric
    options = ReportOptions(metric, arguments.control, arguments.importance)
    whole = read_results(arguments.folder)
    if whole.folds == ALL_ROWS:
        raise InputError(f"{arguments.folder} holds a fit, which has no test rows; `parge run` makes a study")
    study = selected(whole, arguments.methods, arguments.datasets, options)
    analysis = Analysis(study, options, selection_mark(study, whole))
    remarks: list[str] = []
    page = write_report(analysis, arguments.folder / "report", remarks.append)
    show(all_tables(analysis))
    print(*remarks, f"Report: {page}", sep="\n")
    return FINISHED
