"""The report as one HTML page that loads nothing else."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from parge import __version__
from parge.report.analysis import Analysis
from parge.report.figures.canvas import Plot
from parge.report.table import DAGGER, Table
from parge.report.wording import case_count, platform_warning, printable, protocol, provisional_mark
from parge.text import counted


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    group: str = ""  # the task that it is about, if any


def as_html(analysis: Analysis, sections: Sequence[Section]) -> str:
    study = analysis.study
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("parge.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "base64": lambda data: base64.b64encode(data).decode()}
    return environment.get_template("page.html.jinja").render(
        study=study,
        cases=case_count(study),
        protocol=protocol(study),
        warnings=list(filter(None, [provisional_mark(study), analysis.scope, platform_warning(study)])),
        tasks=analysis.tasks,
        dagger=DAGGER,
        sections=sections,
        version=__version__,
    )
