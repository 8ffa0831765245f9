"""Panels at fixed places, the report's style, and saving. A layout engine would draw each figure twice."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.typing import LineStyleType

from parge.report.wording import printable

# All lengths are in inches.
WIDTH = 7.0
COLUMNS = 3
LINE = 0.15
LETTER = 0.066

_PANELS_A_PAGE = 12
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#222222",
    "#7b52ab",
    "#8c6d31",
    "#8a8a8a",
)
_DASHES: tuple[LineStyleType, ...] = ("solid", "dashed", "dotted", "dashdot")
_EAST_ASIAN_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei")
_STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "axes.titlesize": 8,
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    **{f"{axis}tick.{key}": v for axis in "xy" for key, v in (("labelsize", 7), ("major.width", 0.6))},
    **{f"{axis}tick.major.{key}": 2.5 for axis in "xy" for key in ("size", "pad")},
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has more scripts than matplotlib's font
    "svg.hashsalt": "parge",
    "pdf.fonttype": 42,  # many publishers refuse the default, Type 3
}


@dataclass(frozen=True)
class Plot:
    key: str  # names its file, so never holds a user's text
    caption: str
    svg: bytes
    pdf: bytes
    program: str = ""


@contextmanager
def report_style() -> Iterator[None]:
    """Draw in here. The user's own matplotlib settings do not apply, and are back afterwards."""
    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _EAST_ASIAN_FONTS if font in installed), "sans-serif"]
    style: Any = ["default", _STYLE, {"font.family": fonts}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def colour(method_index: int) -> str:
    return _COLOURS[method_index % len(_COLOURS)]


def dashes(method_index: int) -> LineStyleType:
    """Tells methods apart once the colours repeat."""
    return _DASHES[method_index // len(_COLOURS) % len(_DASHES)]


def label(name: str, length: int = 28) -> str:
    """`name`, without its middle if it is too long: names in a sweep differ at the end."""
    name = printable(name)
    half = length // 2
    return name if len(name) <= length else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[1 - half :]}"


def pages(
    key: str, datasets: Sequence[str], panels: int = _PANELS_A_PAGE
) -> Iterator[tuple[str, Sequence[str]]]:
    """The key and the data sets of each figure, when one would be taller than a page."""
    if len(datasets) <= panels:
        yield key, datasets
        return
    figures = math.ceil(len(datasets) / panels)
    share = math.ceil(len(datasets) / figures / COLUMNS) * COLUMNS
    for number, start in enumerate(range(0, len(datasets), share), 1):
        yield f"{key}-{number}", datasets[start : start + share]


def panel_grid(
    titles: Sequence[str], *, height: float, left: float, gap: float, top: float = 0, bottom: float = 0
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each of `titles`, in rows, leaving `top` and `bottom` free for other things."""
    columns = column_count(len(titles))
    rows = math.ceil(len(titles) / columns)
    above, below, right = 0.24, 0.26, 0.15
    pitch = above + height + below
    total = top + rows * pitch + bottom
    width = (WIDTH - left - right - gap * (columns - 1)) / columns
    figure = Figure(figsize=(WIDTH, total))
    panels = []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        x, y = left + column * (width + gap), bottom + (rows - 1 - row) * pitch + below
        axes = figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
        axes.set_title(label(title, int(width / LETTER)), loc="left")
        # Placing axis labels, even empty ones, would measure every tick label again.
        axes.xaxis.set_label_coords(0.5, 0)
        axes.yaxis.set_label_coords(0, 0.5)
        panels.append(axes)
    return figure, panels


def column_count(panels: int) -> int:
    return 2 if panels == 4 else min(panels, COLUMNS)


def write(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """Text at a place measured from the lower left corner."""
    figure.text(x / WIDTH, y / figure.get_figheight(), text, **style)


def finish(figure: Figure, key: str, caption: str, *, x_label: str, mark: str, program: str = "") -> Plot:
    """Label and save a figure that has left `footer_height(mark)` free at the bottom."""
    write(figure, WIDTH / 2, footer_height(mark) - LINE, x_label, ha="center")
    write(figure, WIDTH - 0.05, 0.05, mark, ha="right", color="#a33a00", size=7)
    svg, pdf = io.BytesIO(), io.BytesIO()
    # Without dates, the same results give the same files.
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Plot(key, caption, svg.getvalue(), pdf.getvalue(), program)


def footer_height(mark: str) -> float:
    return 0.07 + LINE * (2 if mark else 1)
