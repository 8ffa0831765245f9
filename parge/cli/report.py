"""parge report."""

from argparse import Namespace

from parge.cli import FINISHED
from parge.cli.tables import show
from parge.report.terminal import all_tables
from parge.report.write import write_report
from parge.store.reading import read_findings


def report(arguments: Namespace) -> int:
    findings = read_findings(arguments.folder)
    page = write_report(findings, arguments.folder / "report")
    show(all_tables(findings))
    print(f"Report: {page}")
    return FINISHED
