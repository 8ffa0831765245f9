"""Batch scripts and their submission. One template gives `parge submit`'s scripts and those in slurm/."""

import math
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import jinja2

from parge.errors import InputError

SCRIPT, LOG = "parge.sbatch", "slurm.log"

_TEMPLATE = Path(__file__).with_name("slurm.sbatch.jinja")
_MOST_RANKS = 1_000_000
_USUAL_WARNING, _LONGEST_WARNING = 180, 65535  # the second is sbatch's limit


@dataclass(frozen=True)
class Batch:
    ranks: int
    time: str
    name: str = "parge"
    folder: Path | None = None  # of a stored study; without one, the script takes `parge run`'s arguments
    python: str = "python3"
    threads: int = 1
    checkpoint_every: float = 30.0
    warning: int | None = None
    requeues: int = 10
    launcher: str = "auto"
    plugin: str | None = None
    modules: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()  # shell commands
    options: tuple[str, ...] = ()  # further words for sbatch
    memory: int | None = None  # bytes for each rank; without it, the site's default holds

    def __post_init__(self) -> None:
        if not 1 <= self.ranks <= _MOST_RANKS:
            raise InputError(f"--ranks must be from 1 to {_MOST_RANKS:,}, not {self.ranks}")
        longest = min(_seconds(self.time) - 1, _LONGEST_WARNING)
        if self.warning is not None and not 1 <= self.warning <= longest:
            raise InputError(f"--warning must be from 1 to {longest:,} seconds, not {self.warning}")
        if self.requeues < 0:
            raise InputError(f"--requeues must be 0 or more, not {self.requeues}")
        if self.plugin and self.launcher == "mpirun":
            raise InputError("--mpi names a plugin of srun, so it cannot go with --launcher mpirun")
        if self.options and not self.options[0].startswith("-"):
            raise InputError(f"the words after -- must be options of sbatch, and {self.options[0]!r} is not")

    @property
    def memory_is_chosen(self) -> bool:
        """By the user. Slurm refuses two ways of asking for it."""
        in_options = any(re.match("--mem(-per-.*|=.*)?$", word) for word in self.options)
        return in_options or any(name.startswith("SBATCH_MEM_PER_") for name in os.environ)

    def sbatch_words(self) -> list[str]:
        """The user's come last, and so win."""
        warning = self.warning or max(1, min(_USUAL_WARNING, _seconds(self.time) // 4))
        return [
            f"--job-name={self.name}",
            f"--ntasks={self.ranks}",
            f"--cpus-per-task={self.threads}",
            f"--time={self.time}",
            *([f"--mem-per-cpu={math.ceil(self.memory / self.threads / 2**20)}M"] if self.memory else []),
            f"--signal=B:USR1@{warning}",
            "--requeue",
            "--open-mode=append",
            *([f"--output={_literal_pattern(self.folder / LOG)}"] if self.folder else []),
            *self.options,
        ]

    def script(self) -> str:
        environment = jinja2.Environment(
            trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
        )
        environment.filters["quoted"] = lambda text: shlex.quote(str(text))
        directives = _directives(self.sbatch_words())
        return environment.from_string(_TEMPLATE.read_text()).render(batch=self, directives=directives)


def _seconds(time: str) -> int:
    parts = re.fullmatch(r"(?:(\d{1,4})-)?(\d{1,5}):([0-5]\d):([0-5]\d)", time, re.ASCII)
    days, hours, minutes, seconds = map(int, parts.groups("0")) if parts else (0, 0, 0, 0)
    if total := ((days * 24 + hours) * 60 + minutes) * 60 + seconds:
        return total
    raise InputError(f"--time must be H:MM:SS or D-HH:MM:SS, and more than zero, not {time!r}")


def _literal_pattern(path: Path) -> str:
    """Slurm expands % in a log's name, unless the name has a backslash."""
    special = "\\" if "\\" in str(path) else "%"
    return str(path).replace(special, special * 2)


def _directives(words: list[str]) -> list[str]:
    """A line for each option with its values."""
    lines: list[str] = []
    for word in words:
        lines.append(("" if word.startswith("-") else f"{lines.pop()} ") + _directive_word(word))
    # No quoting hides a line break or these words from sbatch. Only its command line can hold them.
    return [line for line in lines if line.isprintable() and not re.search("(?i)(het|pack)job", line)]


def _directive_word(word: str) -> str:
    """sbatch has its own quoting, in which a backslash works inside quotes too."""
    return word if word == shlex.quote(word) else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'


def require_sbatch() -> None:
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on the PATH: submit from a Slurm login node, or use --dry-run")


def check(batch: Batch) -> None:
    """Ask Slurm whether it would take the job, before anything is written."""
    _sbatch(batch, "--test-only", batch.script())


def schedules_memory() -> bool:
    """A site that has not told Slurm its nodes' memory has 1 MB on each, and refuses any request for more."""
    if not shutil.which("sinfo"):
        return True
    reply = subprocess.run(["sinfo", "--noheader", "--exact", "--format=%m"], capture_output=True)
    return set(reply.stdout.split()) != {b"1"}


def submit(batch: Batch, script: Path) -> str:
    return _sbatch(batch, str(script))


def _sbatch(batch: Batch, last: str, script: str = "") -> str:
    """Gives the reply. Options go on the command line too, where SBATCH_* variables cannot beat them."""
    words = ["sbatch", *batch.sbatch_words(), last]
    reply = subprocess.run(words, input=script, capture_output=True, encoding="utf-8", errors="replace")
    if reply.returncode:
        raise InputError(f"sbatch refused the job:\n{reply.stderr.strip()}")
    return (reply.stderr + reply.stdout).strip()


READY = {
    "one-node.sbatch": Batch(16, "4:00:00", options=("--nodes=1",)),
    "many-nodes.sbatch": Batch(128, "4:00:00", options=("--nodes=4",)),
}
