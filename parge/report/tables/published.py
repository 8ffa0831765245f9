"""Our mean errors beside those that the bounds paper prints."""

import pandas as pd

from parge.data.catalogue import paper
from parge.report.results import TaskResults
from parge.report.table import Cell, Column, Row, Table
from parge.report.tables.cells import (
    average_rows,
    baseline_cell,
    baseline_name,
    baseline_note,
    run_count_note,
    run_count_suffix,
)
from parge.report.wording import decimal, protocol, unfinished_mark

_OUR_NAMES = {"genetic": "ga", "adam": "adam", "rprop": "rprop", "neat": "neat", "proposed": "ge-bounds"}


def paper_name(dataset: str) -> str | None:
    """The paper's name for `dataset`, if it is one of its sets."""
    name = dataset.removeprefix(paper.PREFIX)
    return name if dataset.startswith(paper.PREFIX) and name in paper.NAMES else None


def published_table(results: TaskResults) -> Table | None:
    results = results.errors
    published = paper.published()
    printed = {d: published[name] for d in results.datasets if (name := paper_name(d))}
    if not printed:
        return None
    sources = _sources(results)

    def figures(means: pd.Series) -> list[float]:
        return [means[key] if ours else printed[means.name][key] for key, ours in sources]

    rows: list[Row] = []
    for dataset in printed:
        values = figures(results.means.loc[dataset])
        cells = [Cell(dataset), baseline_cell(results, results.baselines[dataset])]
        for (key, ours), value in zip(sources, values, strict=True):
            if ours:
                text = decimal(value, results.measure.scale([value]))
                text += run_count_suffix(results, dataset, results.counts.at[dataset, key])
            else:
                # Padding with zeros would claim digits that the paper does not give.
                text = decimal(value, 1) if round(value, 2) == value else f"{value:g}"
            flagged = ours and bool(results.no_better.at[dataset, key])
            cells.append(Cell(text, (float(value),), flagged=flagged))
        rows.append(cells)

    paired = results.paired_means.reindex(columns=results.methods)
    paired = paired[paired.index.isin(printed)]
    averaged = pd.DataFrame([figures(means) for _, means in paired.iterrows()], paired.index)
    return Table(
        key=f"published-{results.task}",
        title=f"Beside the published figures, {results.task}{results.measure.units}",
        columns=[
            Column("Data set", "name"),
            Column(baseline_name(results)),
            *(
                Column(key if ours else f"Paper {key.upper()}", beside_previous=not ours)
                for key, ours in sources
            ),
        ],
        rows=rows,
        footer=average_rows(results, averaged, of=len(printed), ours=[ours for _, ours in sources]),
        notes=[
            f"Our means are over {protocol(results.study)}, the paper's over 10 folds and 30 seeds.",
            "The paper is Tsoulos, Tzallas and Karvounis, Computers 12(11):226, 2023.",
            "Settings and data preparation may differ from the paper's, so no test is made against them.",
            "Averages are computed here, not quoted." if len(printed) > 1 else "",
            baseline_note(results),
            run_count_note(results),
        ],
        cautions=[unfinished_mark(results.study), results.pairing_note],
        bold_means="the lowest average",
        key_columns=2,
        flags=True,
    )


def _sources(results: TaskResults) -> list[tuple[str, bool]]:
    """(label or published column, whether it is ours), with each published column after its counterparts."""
    methods = results.study.methods
    sources: list[tuple[str, bool]] = []
    for position, method in enumerate(methods):
        sources.append((method.label, True))
        if all(later.name != method.name for later in methods[position + 1 :]):
            sources += [(column, False) for column, name in _OUR_NAMES.items() if name == method.name]
    return sources if ("proposed", False) in sources else [*sources, ("proposed", False)]
