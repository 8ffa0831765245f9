"""Every file of a report."""

from collections.abc import Callable, Iterator
from pathlib import Path

from parge.report.analysis import Analysis, TaskAnalysis
from parge.report.figures.boxes import box_plots
from parge.report.figures.confusion import confusion_plots
from parge.report.figures.critical_difference import critical_difference_plots
from parge.report.figures.curves import convergence_plots, error_curve_plots, loss_curve_plots
from parge.report.figures.distributions import distribution_plots
from parge.report.figures.importance import importance_plots
from parge.report.figures.scatter import scatter_plots
from parge.report.figures.style import report_style
from parge.report.figures.sweeps import sweep_plots
from parge.report.folder import replace_report
from parge.report.formats.latex import as_latex, latex_document
from parge.report.formats.markdown import as_markdown
from parge.report.formats.spreadsheet import as_csv, csv_text
from parge.report.page import Section, as_html
from parge.report.wording import unfinished_mark

_PAGE = "index.html"
_FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def write_report(analysis: Analysis, folder: Path, say: Callable[[str], None]) -> Path:
    """Write the page, the tables and the figures into `folder`, and return the page's path."""
    with report_style():
        sections = [section for section in _sections(analysis) if section.tables or section.plots]
    plots = [plot for section in sections for plot in section.plots]
    texts = {
        f"{table.key}.{suffix}": render(table)
        for section in sections
        for table in section.tables
        for suffix, render in _FORMATS.items()
    }
    mark = unfinished_mark(analysis.study)
    drawn = {plot.data.key: plot.data for plot in plots if plot.data}
    texts |= {f"{key}.csv": csv_text(data.header, data.rows, mark) for key, data in drawn.items()}
    groups = [*(task.tables for task in analysis.tasks), analysis.setup_tables]
    texts["tables.tex"] = latex_document(analysis.study.name, groups)
    texts[_PAGE] = as_html(analysis, sections)
    files = {f"{plot.key}.pdf": plot.pdf for plot in plots}
    files |= {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    replace_report(folder, files, say)
    return folder / _PAGE


def _sections(analysis: Analysis) -> Iterator[Section]:
    for task in analysis.tasks:
        yield from _task_sections(task)
    yield Section("boxes", "Evolved boxes", plots=list(box_plots(analysis.study)))
    yield Section("setup", "The study", analysis.setup_tables)


def _task_sections(task: TaskAnalysis) -> Iterator[Section]:
    results, name = task.results, task.results.task
    predictions = [
        *confusion_plots(task.predictions),
        *scatter_plots(task.predictions),
        *importance_plots(results, task.importances),
    ]
    curves = (convergence_plots,) if results.of_objectives else (error_curve_plots, loss_curve_plots)
    parts = {
        "scores": (task.score_tables, distribution_plots(results)),
        "tests": (task.test_tables, critical_difference_plots(task.comparison)),
        "sweeps": ([], sweep_plots(results)),
        "predictions": (task.prediction_tables, predictions),
        "training": (task.cost_tables, [plot for draw in curves for plot in draw(results)]),
    }
    for part, (tables, plots) in parts.items():
        key = name if part == "scores" else f"{name}-{part}"
        yield Section(key, part, tables, list(plots), group=name.capitalize())
