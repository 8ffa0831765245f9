"""Where a data set comes from, as a job file or the command line gives it."""

from dataclasses import dataclass

from parge.data.dataset import Task


@dataclass(frozen=True)
class Source:
    """A file (`path`), given splits (`train` and `test`), or else the built-in or `paper/` set `name`."""

    name: str
    path: str | None = None
    train: str | None = None  # may hold {fold}
    test: str | None = None
    target: str | None = None  # a name, or a number from 1
    task: Task | None = None
    drop: tuple[str, ...] = ()
