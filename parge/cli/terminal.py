"""Whether output reaches a terminal. MPICH always gives a rank a pipe, and Open MPI a terminal of its own."""

import os
import sys
from collections.abc import Iterable

from rich.console import Console, RenderableType

from parge.parallel.mpi.launcher import announced_size

_LAUNCHERS = ("mpirun", "mpiexec", "orterun", "prterun")


def on_terminal() -> bool:
    if announced_size() is None:
        return sys.stdout.isatty()
    import psutil

    try:
        launcher = next(one for one in psutil.Process().parents() if one.name().startswith(_LAUNCHERS))
        return os.readlink(f"/proc/{launcher.pid}/fd/1").startswith(("/dev/pts/", "/dev/tty"))
    except (StopIteration, OSError, psutil.Error):  # plain lines suit any output
        return False


def console() -> Console:
    return Console(force_terminal=on_terminal(), highlight=False)


def show(renderables: Iterable[RenderableType]) -> None:
    output = console()
    for renderable in renderables:
        output.print(renderable)
