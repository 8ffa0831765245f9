"""The report's tables for a terminal or a log."""

from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from parge.report.formats.console import ConsoleTable
from parge.report.results import results_by_task
from parge.report.table import Table
from parge.report.tables.errors import error_table
from parge.report.wording import printable, provisional_mark
from parge.study.study_results import StudyResults
from parge.text import counted

if TYPE_CHECKING:
    from parge.report.analysis import Analysis

_MOST_DETAIL = 2000  # cells


def summary_tables(study: StudyResults) -> list[RenderableType]:
    """Mean (standard deviation) test error by data set and method, one table for each task."""
    return [ConsoleTable(error_table(results)) for results in results_by_task(study)]


def all_tables(analysis: "Analysis") -> list[RenderableType]:
    """The set-up comes first here and the findings last, so that the results are what stays on the screen."""
    tables = [table for table in analysis.setup_tables if table.key != "settings"]
    tables += [table for task in analysis.tasks for table in task.tables]
    shown: list[RenderableType] = [_shown(table) for table in tables]
    shown += [Text(mark, "yellow") for mark in (analysis.scope, provisional_mark(analysis.study)) if mark]
    for task in analysis.tasks:
        findings = Text(printable(" ".join(task.findings)))
        shown += [Text(f"Findings, {task.results.task}", "bold"), findings, Text()]
    return shown


def _shown(table: Table) -> RenderableType:
    if not table.detail or len(table.rows) * len(table.columns) <= _MOST_DETAIL:
        return ConsoleTable(table)
    where = f"Its {counted(len(table.rows), 'row')} are on the page, and in {table.key}.csv."
    return Text.assemble((table.title, "bold"), f"\n{where}\n")
