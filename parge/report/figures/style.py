"""How figures look, and what tells one method from another in them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.font_manager import fontManager
from matplotlib.typing import LineStyleType

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#222222", "#7b52ab", "#8c6d31", "#8a8a8a"),
)
_DASHES: tuple[LineStyleType, ...] = ("solid", "dashed", "dotted", "dashdot")
_MARKERS = "os^D"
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


def dots(method_index: int) -> dict[str, Any]:
    marker = _MARKERS[method_index // len(_COLOURS) % len(_MARKERS)]
    return {"color": colour(method_index), "marker": marker, "markersize": 2.8, "linestyle": "none"}
