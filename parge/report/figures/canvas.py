"""Panels and legends at fixed places, and saving. A layout engine would draw each figure twice."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from parge.report.figures.style import colour, dashes, dots
from parge.report.table import Value
from parge.report.wording import printable

# All lengths are in inches.
WIDTH = 7.0
COLUMNS = 3
LINE = 0.15
LETTER = 0.066

_LEGEND_LINE = 1.1 * LINE
_PANELS_A_PAGE = 12


Panel = TypeVar("Panel")


@dataclass(frozen=True)
class PlotData:
    """The numbers behind a figure, or behind all its pages."""

    key: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]


@dataclass(frozen=True)
class Plot:
    key: str  # names its file, so never holds a user's text
    caption: str
    svg: bytes
    pdf: bytes
    program: str = ""
    data: PlotData | None = None


@dataclass(frozen=True)
class Legend:
    """Above the panels, under any heading."""

    names: Mapping[int, str]  # by the index of each one's style
    heading: str = ""
    dots: bool = False

    @cached_property
    def height(self) -> float:
        return self._top + _LEGEND_LINE * math.ceil(len(self.names) / self._columns)

    @property
    def _top(self) -> float:
        return 0.1 + 0.2 * bool(self.heading)

    @cached_property
    def _labels(self) -> list[str]:
        return labels(self.names.values(), 40)

    @cached_property
    def _entry_width(self) -> float:
        return 0.45 + LETTER * max(map(len, self._labels), default=0)

    @property
    def _columns(self) -> int:
        return max(1, min(len(self.names), int(WIDTH / self._entry_width)))

    def draw(self, figure: Figure) -> None:
        """Matplotlib's own legend measures each entry many times over."""
        height, left = figure.get_figheight(), (WIDTH - self._columns * self._entry_width) / 2 + 0.08
        write(figure, WIDTH / 2, height - 0.16, self.heading, ha="center", size=8.5)
        for place, (index, name) in enumerate(zip(self.names, self._labels, strict=True)):
            row, column = divmod(place, self._columns)
            x, y = left + column * self._entry_width, height - self._top - _LEGEND_LINE * (row + 0.5)
            ends = np.array([x + 0.18] if self.dots else [x, x + 0.22]) / WIDTH
            look = dots(index) if self.dots else {"color": colour(index), "linestyle": dashes(index)}
            figure.add_artist(Line2D(ends, [y / height] * len(ends), **look))
            write(figure, x + 0.28, y, name, va="center_baseline")


def labels(names: Iterable[str], length: int = 28) -> list[str]:
    """Shortened, but to as much as twice the length if that is what tells them apart."""
    names = list(names)
    for longer in range(length, 2 * length + 1):
        if len(set(shown := [label(name, longer) for name in names])) == len(names):
            break
    return shown


def name_ticks(axes: Axes, names: Sequence[str]) -> None:
    """Along the x axis, slanted if they would touch."""
    width = axes.get_position().width * WIDTH
    crowded = any(LETTER * (len(name) + 0.5) > width / len(names) for name in names)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)


def label(name: str, length: int = 28) -> str:
    """`name`, without its middle if it is too long: names in a sweep differ at the end."""
    name = printable(name)
    half = length // 2
    return name if len(name) <= length else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[1 - half :]}"


def pages(
    key: str, panels: Sequence[Panel], most: int = _PANELS_A_PAGE
) -> Iterator[tuple[str, Sequence[Panel]]]:
    """The key and the panels of each figure, when one would be taller than a page."""
    if len(panels) <= most:
        yield key, panels
        return
    figures = math.ceil(len(panels) / most)
    share = math.ceil(len(panels) / figures / COLUMNS) * COLUMNS
    for number, start in enumerate(range(0, len(panels), share), 1):
        yield f"{key}-{number}", panels[start : start + share]


def panel_grid(
    titles: Sequence[str | tuple[str, str]],
    *,
    x_label: str,
    mark: str,
    height: float,
    left: float,
    gap: float,
    y_label: str = "",
    legend: Legend | None = None,
    top: float = 0,
    below: float = 0.26,
    columns: int = 0,
    widest: float = WIDTH,
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each of `titles`, in rows, leaving `top` free for other things.

    A title of two names takes two lines.
    """
    lines = [[title] if isinstance(title, str) else title for title in titles]
    columns = columns or column_count(len(titles))
    rows = math.ceil(len(titles) / columns)
    above, right = 0.11 + 0.13 * max(map(len, lines)), 0.15
    pitch = above + height + below
    bottom = footer_height(mark)
    total = top + (legend.height if legend else 0) + rows * pitch + bottom
    width = (WIDTH - left - right - gap * (columns - 1)) / columns
    left += columns * max(0, width - widest) / 2
    width = min(width, widest)
    figure = Figure(figsize=(WIDTH, total))
    panels = []
    for index, title in enumerate(lines):
        row, column = divmod(index, columns)
        x, y = left + column * (width + gap), bottom + (rows - 1 - row) * pitch + below
        axes = figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
        axes.set_title("\n".join(label(line, int((width + gap / 2) / LETTER)) for line in title), loc="left")
        # Placing axis labels, even empty ones, would measure every tick label again.
        axes.xaxis.set_label_coords(0.5, 0)
        axes.yaxis.set_label_coords(0, 0.5)
        panels.append(axes)
    write_footer(figure, x_label, mark)
    middle = bottom + (below + rows * pitch - above) / 2
    write(figure, max(0.14, left - 0.9), middle, y_label, ha="center", va="center", rotation=90)
    if legend:
        legend.draw(figure)
    return figure, panels


def draw_lines(axes: Axes, lines: Mapping[int, np.ndarray], dotted: slice) -> None:
    """Rows of x and y by the index of their style, with dots on some. Two artists serve for any number."""
    if not lines:
        return
    styles: Any = [dashes(index) for index in lines]
    colours = [colour(index) for index in lines]
    axes.add_collection(
        LineCollection(list(lines.values()), colors=colours, linestyles=styles, linewidths=1.1)
    )
    shades = [colour(index) for index, line in lines.items() for _ in line[dotted]]
    x, y = np.concatenate([line[dotted] for line in lines.values()]).T
    axes.scatter(x, y, s=13, c=shades, linewidths=0, zorder=2)


def column_count(panels: int) -> int:
    return 2 if panels == 4 else min(panels, COLUMNS)


def write(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """Text at a place measured from the lower left corner."""
    figure.text(x / WIDTH, y / figure.get_figheight(), text, **style)


def write_footer(figure: Figure, x_label: str, mark: str) -> None:
    """In a figure that has left `footer_height(mark)` free at the bottom."""
    write(figure, WIDTH / 2, footer_height(mark) - LINE, x_label, ha="center")
    write(figure, WIDTH - 0.05, 0.05, mark, ha="right", color="#a33a00", size=7)


def footer_height(mark: str) -> float:
    return 0.07 + LINE * (2 if mark else 1)


def saved(figure: Figure, key: str, caption: str, data: PlotData | None = None, program: str = "") -> Plot:
    svg, pdf = io.BytesIO(), io.BytesIO()
    # Without dates, the same results give the same files.
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Plot(key, caption, svg.getvalue(), pdf.getvalue(), program, data)
