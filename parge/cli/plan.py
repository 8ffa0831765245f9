"""parge plan."""

from argparse import Namespace

from parge.cli import FINISHED
from parge.cli.jobs import job_of
from parge.cli.phrases import duration
from parge.errors import InputError
from parge.parallel.forecast import Forecast
from parge.planning.sample import sample
from parge.planning.simulate import simulate
from parge.study.assemble import assemble
from parge.study.memory import check_memory
from parge.study.method_entries import planned_for_cases
from parge.text import counted

MOST_RANKS = 100_000


def plan(arguments: Namespace) -> int:
    ranks = arguments.ranks
    if not 1 <= ranks <= MOST_RANKS:
        raise InputError(f"--ranks must be from 1 to {MOST_RANKS:,}, not {ranks}")
    study, cases = assemble(job_of(arguments), print)
    planned_for_cases(study)  # refuses a method that cannot run on some case
    memory = check_memory(study)
    sizes = len(study.cases), len(study.methods), study.folds, len(study.seeds)
    factors = " x ".join(map(counted, sizes, ("data set", "method", "fold", "seed")))
    if any(case.is_objective for case in study.cases):  # these differ in their folds
        factors = ", ".join(map(counted, sizes[:2] + sizes[3:], ("problem", "method", "seed")))
    print(f"{study.name}: {counted(study.planned, 'run')} ({factors})", flush=True)
    costs, overheads = sample(study, cases)
    expected = simulate(Forecast(study), costs, overheads, ranks)
    print(f"Simulated for {counted(ranks, 'rank')} with a core each, from a sample timed on this machine:")
    print(f"  core-hours  {_hours(expected.computing)} computing, {_hours(ranks * expected.wall)} allocated")
    print(f"  wall time   {duration(expected.wall)}")
    alone, together = memory.each_rank(), memory.each_rank(ranks, ranks)
    unknown = ", besides what your own code takes" if study.has_foreign_code else ""
    print(f"  memory      {_gib(alone)} for a rank alone, {_gib(together)} for each on one host{unknown}")
    print(f"  efficiency  {expected.efficiency:.1%}")
    return FINISHED


def _gib(size: int) -> str:
    return f"{size / 2**30:,.2f} GiB"


def _hours(seconds: float) -> str:
    hours = seconds / 3600
    return f"{hours:,.1f}" if hours >= 1 else f"{hours:.4f}"
