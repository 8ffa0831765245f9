"""Printing tables."""

from collections.abc import Iterable

from rich.console import Console, RenderableType


def show(renderables: Iterable[RenderableType]) -> None:
    console = Console(highlight=False)
    for renderable in renderables:
        console.print(renderable)
