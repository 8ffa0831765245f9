"""Progress: a bar on a terminal, and plain lines in a log."""

import contextlib
from collections.abc import Iterator

from parge.cli import complain
from parge.cli.phrases import progress_line, run_state, time_left
from parge.cli.terminal import console, on_terminal
from parge.parallel.observer import Observer
from parge.store.status import Status


class Log(Observer):
    def __init__(self) -> None:
        self._next_line = 5.0

    def say(self, line: str) -> None:
        # A log that cannot be written, such as a closed pipe, must not cost the study its last checkpoint.
        with contextlib.suppress(OSError):
            print(line, flush=True)

    def warn(self, line: str) -> None:
        complain(f"warning: {line}")

    def progress(self, status: Status) -> None:
        if status.seconds >= self._next_line and status.finished < status.planned:
            self._next_line = status.seconds + min(max(5, status.seconds / 5), 60)
            self.say(progress_line(status))


class Bar(Log):
    def __init__(self) -> None:
        from rich import progress

        columns = (
            progress.SpinnerColumn(),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.description}", markup=False),
        )
        self.bar = progress.Progress(*columns, console=console(), transient=True, refresh_per_second=4)
        self._task = self.bar.add_task("")

    def progress(self, status: Status) -> None:
        self.bar.start()
        words = f"runs{f', {status.failed:,} failed' if status.failed else ''}, {time_left(status)}"
        words += "".join(f"; {run_state(run)}" for run in status.runs[:1])
        self.bar.update(self._task, total=status.planned, completed=status.finished, description=words)


@contextlib.contextmanager
def watching() -> Iterator[Observer]:
    if not on_terminal():
        yield Log()
        return
    observer = Bar()
    try:
        yield observer
    finally:
        observer.bar.stop()
