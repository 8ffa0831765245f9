"""All methods compared at once: their mean ranks, and Friedman's test."""

from parge.report.comparison import Comparison
from parge.report.friedman import FEWEST, Statistic
from parge.report.statistics import ALPHA, ranks
from parge.report.table import Cell, Column, Row, Table, count_cell
from parge.report.wording import p_text
from parge.text import counted

_ROUGH_BELOW = 10


def rank_table(comparison: Comparison) -> Table:
    results = comparison.results
    best = float(results.mean_ranks.min())
    firsts = (ranks(results.paired_losses, "min") == 1).sum()
    return Table(
        key=f"ranks-{results.task}",
        title=f"Mean ranks, {results.task}",
        columns=[Column("Method", "name"), Column("Mean rank"), Column("Sets won")],
        rows=[
            [Cell(method), Cell(f"{rank:.2f}", (rank,), rank == best), count_cell(firsts[method])]
            for method, rank in results.mean_ranks.items()
        ],
        notes=[
            f"Methods are ranked by mean {results.measure.name} on "
            f"{'each of ' * (comparison.sets > 1)}{counted(comparison.sets, results.noun)}: "
            "1 is the best, and tied methods share the average of their ranks.",
            "A shared first place counts as a win.",
            f"Friedman's test needs at least {FEWEST} methods and {FEWEST} {results.noun}s."
            * (comparison.friedman is None),
        ],
        cautions=results.cautions,
        bold_means="the best mean rank",
    )


def friedman_table(comparison: Comparison) -> Table | None:
    results, test = comparison.results, comparison.friedman
    if not test:
        return None
    statistics = {
        "Friedman's chi-square": test.chi_square,
        "Corrected for ties": test.tie_corrected,
        "Iman and Davenport's F": test.iman_davenport,
    }
    critical = Cell(f"{test.critical_difference:.2f}", (test.critical_difference,))
    return Table(
        key=f"friedman-{results.task}",
        title=f"Friedman's test, {results.task}",
        columns=[Column("Test", "name"), Column("Statistic"), Column("df", parts=("1", "2")), Column("p")],
        rows=[
            *(_row(name, statistic) for name, statistic in statistics.items() if statistic),
            [Cell("Critical difference"), critical, Cell(""), Cell("")],
        ],
        notes=[
            f"Tests whether all {len(results.compared)} methods have the same mean rank by "
            f"{results.measure.name} over {counted(comparison.sets, results.noun)}.",
            f"It assumes that the {results.noun}s are independent, but no distribution of the scores.",
            "The findings and the diagram follow the first row.",
            f"The critical difference between two mean ranks is Nemenyi's, at {ALPHA}.",
        ],
        cautions=[
            *results.cautions,
            f"With fewer than {_ROUGH_BELOW} {results.noun}s, p is a rough approximation."
            * (comparison.sets < _ROUGH_BELOW),
        ],
        bold_means=f"p of at most {ALPHA}",
    )


def _row(name: str, statistic: Statistic) -> Row:
    return [
        Cell(name),
        Cell(f"{statistic.value:.2f}", (statistic.value,)),
        Cell(", ".join(map(str, statistic.freedom)), statistic.freedom),
        Cell(p_text(statistic.p), (statistic.p,), statistic.p <= ALPHA),
    ]
