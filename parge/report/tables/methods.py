"""What was run: the settings that matter, and apart from them every setting."""

from collections.abc import Sequence
from typing import Any

from parge.problems.reference import ESTIMATOR
from parge.report.table import EMPTY_CELL, Cell, Column, Row, Table, name_columns
from parge.report.tables.cells import HIDDEN_COLUMN, hidden_cell
from parge.report.wording import protocol, unfinished_mark
from parge.study.study import StudyMethod
from parge.study.study_results import StudyResults
from parge.study.sweeps import value_text

# The model, and the size of the search that trains it.
_DEFINING = (
    "trainer",
    "designs",
    "hidden",
    "head",
    "max_evaluations",
    "train_population",
    "train_generations",
    "train_iterations",
)


def is_reference(method: StudyMethod) -> bool:
    return method.recipe.model == ESTIMATOR


def method_table(study: StudyResults) -> Table:
    runs, has_tables = study.runs, not all(case.is_objective for case in study.datasets)
    unused = set()  # an objective has no head, and a vector no hidden units
    if not has_tables:
        unused = {"head"} if any(case.outputs for case in study.datasets) else {"head", "hidden"}
    rows: list[Row] = []
    for method in study.methods:
        notable = _notable(method, study.methods).items()
        settings = ", ".join(f"{key}={_text(value)}" for key, value in notable if key not in unused)
        hidden = hidden_cell(runs[runs["method"] == method.label])
        rows.append([Cell(method.label), Cell(method.name), hidden, Cell(settings)])
    budgeted = any(method.settings.get("max_evaluations") for method in study.methods)
    mixes = any(method.name == "auto" for method in study.methods)
    averages_islands = any(method.name == "ge-plus" for method in study.methods)
    return Table(
        key="methods",
        title="Methods",
        columns=[*name_columns("Label", "Method"), HIDDEN_COLUMN, Column("Settings", "prose")],
        rows=rows,
        notes=[
            f"Each is run over {protocol(study)}{', on the same splits' * has_tables}.",
            "Settings not shown have their defaults, which the table of all settings lists.",
            "Hidden units are those of the final network.",
            "ge-plus averages its islands' networks into one larger network." * averages_islands,
            "auto's are those of all the networks of its ensemble." * mixes,
            "The table of stages has the lengths that a budget set, and each stage's share." * budgeted,
        ],
        cautions=[unfinished_mark(study), *(acceptances(m.label, m.accepted) for m in study.methods)],
    )


def setting_table(study: StudyResults) -> Table:
    settings = [_as_run(method) for method in study.methods]
    return Table(
        key="settings",
        title="All settings",
        columns=name_columns("Setting", *(method.label for method in study.methods)),
        rows=[
            [Cell(key), *(Cell(_text(one[key])) if key in one else EMPTY_CELL for one in settings)]
            for key in dict.fromkeys(key for one in settings for key in one)
        ],
        notes=["A dash: the method has no such setting, or its stage did not run."],
        cautions=[unfinished_mark(study)],
        detail=True,
    )


def _notable(method: StudyMethod, methods: Sequence[StudyMethod]) -> dict[str, Any]:
    """What the user chose, what tells it from other labels of its method, and what defines it."""
    settings = _as_run(method)
    siblings = [_as_run(other) for other in methods if other.name == method.name]
    chosen = {*method.given, *method.swept}
    chosen |= {key for key, value in settings.items() if any(s.get(key, value) != value for s in siblings)}
    chosen |= {*_DEFINING, *(["islands"] if settings.get("islands", 1) > 1 else [])}
    if not is_reference(method):  # no manual gives a plug-in's defaults
        stages = [name for name, kind in method.recipe.stages.items() if kind in method.recipe.plugins]
        chosen |= {key for key in settings if key.partition("_")[0] in stages}
    shown = {key: value for key, value in settings.items() if key in chosen and value not in (None, [], {})}
    return (shown.pop("train_params", {}) if is_reference(method) else {}) | shown


def _as_run(method: StudyMethod) -> dict[str, Any]:
    """Its settings, with the populations that a budget left, and without the stages that did not run."""
    stages = {stage["name"]: stage for stage in method.planned or next(iter(method.planned_for.values()), [])}
    settings = {}
    for key, value in method.settings.items():
        stage, _, name = key.partition("_")
        if stage not in method.recipe.left_out:
            settings[key] = stages[stage][name] if stage in stages and name == "population" else value
    return settings


def _text(value: object) -> str:
    return "unset" if value is None else value_text(value)


def acceptances(name: str, accepted: Sequence[dict[str, str]]) -> str:
    changes = "; ".join(f"{change['change']}, on {change['date']}" for change in accepted)
    return changes and f"{name} went on with changed code, which its user accepted: {changes}."
