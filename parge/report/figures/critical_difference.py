"""Demšar's diagram: mean ranks along an axis, with bars over the methods that cannot be told apart."""

import math
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from parge.report.comparison import Comparison
from parge.report.figures import canvas
from parge.report.statistics import ALPHA
from parge.report.wording import p_text, unfinished_mark
from parge.text import counted

_ABOVE_AXIS = 0.62
_BAR_PITCH = 0.07
_NAME_PITCH = 0.19
_EDGE = 0.1
_NAME_LENGTH = 40


def critical_difference_plots(comparison: Comparison) -> Iterator[canvas.Plot]:
    results = comparison.results
    if not results.comparable or not (test := comparison.friedman):
        return
    ranks = results.mean_ranks.tolist()
    names = canvas.labels(results.mean_ranks.index, _NAME_LENGTH)
    groups, on_left = test.groups(ranks), math.ceil(len(ranks) / 2)
    mark = unfinished_mark(results.study)
    first_name = 0.28 + _BAR_PITCH * len(groups)
    bottom = first_name + _NAME_PITCH * on_left + canvas.footer_height(mark)

    # The axes fill the figure: x is in ranks, and y in inches below the axis of ranks.
    figure = Figure(figsize=(canvas.WIDTH, _ABOVE_AXIS + bottom))
    axes = figure.add_axes((0, 0, 1, 1))
    margin = _margin(names, ranks, on_left)
    inch = max(len(ranks) - 1, test.critical_difference) / (canvas.WIDTH - 2 * margin)
    axes.set(xlim=(1 - margin * inch, 1 + (canvas.WIDTH - margin) * inch), ylim=(bottom, -_ABOVE_AXIS))
    axes.set_axis_off()
    _draw_scale(axes, len(ranks), test.critical_difference, every=math.ceil(0.2 * inch))
    for position, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        left = position < on_left
        y = first_name + _NAME_PITCH * (position if left else len(ranks) - 1 - position)
        end = 1 - (margin - _EDGE) * inch if left else 1 + (canvas.WIDTH - margin - _EDGE) * inch
        axes.plot([rank, rank, end], [0, y, y], color="#555555", linewidth=0.7)
        text = f"{name} ({rank:.2f})"
        axes.text(end, y - 0.04, text, ha="left" if left else "right")
    for level, (first, last) in enumerate(groups):
        ends = ranks[first] - 0.015 * inch, ranks[last] + 0.015 * inch
        axes.plot(ends, [0.12 + _BAR_PITCH * level] * 2, color="black", linewidth=2.4, solid_capstyle="butt")

    verdict = (
        f"A bar joins methods whose ranks differ by less than Nemenyi's critical difference at {ALPHA}, "
        "so not significantly."
        if test.significant
        else "It finds no significant difference, so one bar joins all the methods."
    )
    caption = (
        f"Critical-difference diagram, {results.task}. "
        f"Friedman's test gives p = {p_text(test.chi_square.p)}. {verdict}"
    )
    over = counted(comparison.sets, results.noun)
    canvas.write_footer(figure, f"Mean rank by {results.measure.name} over {over}; 1 is the best", mark)
    yield canvas.saved(figure, f"critical-difference-{results.task}", caption)


def _margin(names: Sequence[str], ranks: Sequence[float], on_left: int) -> float:
    """The least room on either side of the axis in which each name ends before its line turns upwards."""
    margin = 0.6
    for position, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        inwards = (rank - 1 if position < on_left else len(ranks) - rank) / (len(ranks) - 1)
        needed = _EDGE + canvas.LETTER * (len(name) + 8)
        if inwards < 0.5:
            margin = max(margin, (needed - inwards * canvas.WIDTH) / (1 - 2 * inwards))
    return min(margin, 0.43 * canvas.WIDTH)


def _draw_scale(axes: Axes, methods: int, critical: float, every: int) -> None:
    axes.hlines([0, -0.36], 1, [methods, 1 + critical], color="black", linewidth=0.8)
    axes.vlines(range(1, methods + 1), -0.06, 0, color="black", linewidth=0.8)
    axes.vlines([1, 1 + critical], -0.39, -0.33, color="black", linewidth=0.8)
    axes.text(1 + critical / 2, -0.43, f"CD = {critical:.2f}", ha="center")
    for rank in range(1, methods + 1, every):
        axes.text(rank, -0.1, str(rank), ha="center")
