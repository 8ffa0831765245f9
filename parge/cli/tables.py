"""Printing tables."""

from collections.abc import Iterable

from rich.console import RenderableType

from parge.cli.terminal import console


def show(renderables: Iterable[RenderableType]) -> None:
    output = console()
    for renderable in renderables:
        output.print(renderable)
