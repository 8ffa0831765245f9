"""Methods compared two at a time: every pair, or each against a control."""

import math
from collections.abc import Sequence
from dataclasses import replace

from parge.report.comparison import Comparison, Pair
from parge.report.statistics import ALPHA, RankSums, SignedRanks, sets_needed
from parge.report.table import Cell, Column, Row, Table, name_columns, number_cell
from parge.report.wording import MISSING, decimal, p_text
from parge.text import counted


def wilcoxon_table(comparison: Comparison) -> Table:
    return _signed_rank_table(comparison, comparison.signed_ranks)


def one_set_table(comparison: Comparison) -> Table | None:
    return _one_set_table(comparison, comparison.all_pairs) if comparison.sets == 1 else None


def control_table(comparison: Comparison) -> Table | None:
    if not comparison.against_control:
        return None
    build = _one_set_table if comparison.sets == 1 else _signed_rank_table
    table, task = build(comparison, comparison.against_control), comparison.results.task
    return replace(
        table,
        key=f"control-{task}",
        title=f"Against the control: {table.title}",
        notes=[*table.notes, "A is the control, which must have been chosen before the results were seen."],
        detail=False,
    )


def _signed_rank_table(comparison: Comparison, pairs: Sequence[Pair]) -> Table:
    results, measure = comparison.results, comparison.results.measure
    sets = counted(comparison.sets, results.noun)
    gaps = f"differences of mean {measure.name}"
    if measure.in_target_units:
        gaps = f"log ratios of mean {measure.name}, which have no scale"
    elif results.of_objectives:
        gaps = "differences of mean value, each divided by the sum of the two sizes"
    table = _table(
        comparison,
        pairs,
        key=f"wilcoxon-{results.task}",
        title=f"Wilcoxon signed-rank tests, {results.task}",
        columns=[Column("A vs B", parts=("wins", "ties", "losses")), Column("W")],
        notes=[
            f"A vs B: the {results.noun}s on which A has the better / the same / the worse {measure.name}.",
            f"Two-sided tests across {sets} on the {gaps}; ties are dropped.",
            f"They assume independent {results.noun}s, on which the sizes of differences can be compared.",
            "W is the smaller rank sum.",
        ],
        caution=comparison.too_few_sets(len(pairs)),
    )
    return table if comparison.sets >= sets_needed() else _untested(table)


def _one_set_table(comparison: Comparison, pairs: Sequence[Pair]) -> Table:
    return (_rank_sum_table if comparison.results.of_objectives else _t_table)(comparison, pairs)


def _rank_sum_table(comparison: Comparison, pairs: Sequence[Pair]) -> Table:
    results = comparison.results
    runs = counted(results.paired_count, "run")
    return _table(
        comparison,
        pairs,
        key=f"rank-sums-{results.task}",
        title=f"Mann-Whitney tests, {results.task}",
        columns=[Column("A lower")],
        notes=[
            "A lower: the share of all pairs of runs in which A has the lower value. A tie counts half.",
            f"Two-sided tests on {results.paired_means.index[0]}, with {runs} of each method.",
            "They assume independent runs, and speak of this objective alone.",
        ],
        caution="Too few runs for a test: it takes at least 4 of each method." * math.isnan(pairs[0].holm_p),
    )


def _t_table(comparison: Comparison, pairs: Sequence[Pair]) -> Table:
    results, folds = comparison.results, len(comparison.fold_losses)
    untested = "A dash: no test, as the difference is the same in every fold, or a score is not finite."
    table = _table(
        comparison,
        pairs,
        key=f"t-test-{results.task}",
        title=f"Corrected resampled t-tests, {results.task}",
        columns=[Column("A - B"), Column(f"{1 - ALPHA:.0%} interval", parts=("low", "high")), Column("t")],
        notes=[
            f"A - B: the mean difference in {results.measure.name}{results.measure.units} "
            f"on {results.paired_means.index[0]}.",
            f"Nadeau and Bengio's two-sided test across {counted(folds, 'fold')}, each averaged over its "
            f"seeds, with {comparison.test_to_train:.3g} test rows to a training row.",
            "It assumes roughly normal differences and independent rows, and speaks of this data set alone.",
            "Intervals are not corrected for the number of pairs." * (len(pairs) > 1),
            untested * any(math.isnan(pair.holm_p) for pair in pairs),
        ],
        caution="Too few folds for a test: it takes at least 2." * (folds < 2),
    )
    return table if folds > 1 else _untested(table)


def _untested(table: Table) -> Table:
    """Only the pair and its first column, which describes the difference."""
    return replace(table.only(range(3)), notes=table.notes[:1], bold_means="")


def _table(
    comparison: Comparison,
    pairs: Sequence[Pair],
    *,
    key: str,
    title: str,
    columns: Sequence[Column],
    notes: Sequence[str],
    caution: str,
) -> Table:
    return Table(
        key=key,
        title=title,
        columns=[
            *name_columns("Method A", "Method B"),
            *columns,
            *map(Column, ("p", "Holm p")),
            Column("Better", "name"),
        ],
        rows=[
            [
                Cell(pair.first),
                Cell(pair.second),
                *_test_cells(comparison, pair),
                Cell(p_text(pair.test.p), (pair.test.p,)),
                Cell(p_text(pair.holm_p), (pair.holm_p,), pair.better is not None),
                Cell("" if pair.better is None else "A" if pair.better == pair.first else "B"),
            ]
            for pair in pairs
        ],
        notes=[*notes, f"Holm's correction is over {counted(len(pairs), 'pair')}."],
        cautions=[*comparison.results.cautions, caution],
        bold_means=f"a significant difference (Holm p at most {ALPHA})",
        key_columns=2,
        detail=True,
    )


def _test_cells(comparison: Comparison, pair: Pair) -> Row:
    test, results = pair.test, comparison.results
    if isinstance(test, SignedRanks):
        record = test.wins, test.ties, test.losses
        return [Cell(" / ".join(map(str, record)), record), Cell(f"{test.statistic:g}", (test.statistic,))]
    if isinstance(test, RankSums):
        return [Cell(f"{test.wins:.0%}", (test.wins,))]
    # Back from losses to scores. Adding zero keeps a tie from showing as -0.
    mean, t = (results.measure.sign * value + 0.0 for value in (test.mean, test.statistic))
    scale = results.measure.scale(results.paired_means.iloc[0])
    ends = mean - test.margin, mean + test.margin
    interval = MISSING if math.isnan(test.margin) else " to ".join(decimal(end, scale) for end in ends)
    return [number_cell(mean, scale), Cell(interval, ends), number_cell(t, 1)]
