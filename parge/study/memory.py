"""The memory that a study needs, and refusing one that would not fit."""

from itertools import product
from typing import NamedTuple

from parge.data.limits import require_memory
from parge.study.study import Study

_KERNELS = 60 << 20  # that Numba and the kernels add to a rank when it gets its first work
_PROCESS = 250 << 20  # of a working rank with its libraries and its witness, if it shares no pages
_FINISHED_RUN = 1200  # bytes that rank 0 holds for each, as it gathers them


class Host(NamedTuple):
    name: str
    ranks: int
    free: int  # bytes


class MemoryNeed(NamedTuple):
    """In bytes, beyond what an idle process takes. What a user's own code allocates is not known."""

    run: int  # the largest, on each rank
    what: str  # that run
    fold: int  # its prepared rows, once on a host
    cases: int  # once on a host
    results: int  # on rank 0
    seeds: int

    def on_host(self, ranks: int, in_launch: int) -> int:
        """For some of a launch's ranks. A fold's seeds run side by side, which keeps few folds open."""
        folds = min(ranks, 1 + -(-(in_launch - 1) // self.seeds))
        return ranks * self.run + folds * self.fold + self.cases

    def each_rank(self, on_host: int = 1, in_launch: int = 1) -> int:
        """With its share of what a host holds once, and of the results."""
        return _PROCESS + (self.on_host(on_host, in_launch) + self.results) // on_host


def memory_need(study: Study) -> MemoryNeed:
    from parge.methods.method import Method  # idle ranks import this module, and must not load Numba

    needs = []
    for (index, spec), kind in product(enumerate(study.methods), {case.kind for case in study.cases}):
        plans = Method(spec.recipe, spec.settings, kind).plans
        per_weight = max(plan.stage.bytes_per_weight(plan.islands) for plan in plans)
        for position, case in enumerate(study.cases):
            if case.kind == kind:
                size = study.problem_size(position, index)
                per_row = 8 * (8 + 3 * case.classes)  # its targets, and the outputs that are scored
                copied = max(plan.stage.copied_bytes(size) for plan in plans)
                own = size.variables * per_weight + case.rows * per_row + copied
                needs.append((own, f"training {spec.label} on {case.name or 'this data'}", size.bytes))
    run, what, fold = max(needs, key=lambda need: need[0] + need[2], default=(0, "", 0))
    cases = sum(8 * case.rows * (case.features + 2) for case in study.cases)
    return MemoryNeed(run, what, fold, cases, _FINISHED_RUN * study.planned, len(study.seeds))


def check_memory(study: Study) -> MemoryNeed:
    """For this process alone, which has its cases already."""
    need = memory_need(study)
    require_memory(need.results, f"gathering the results of {study.planned:,} runs")
    require_memory(need.run + need.fold, need.what)
    return need


def check_hosts(study: Study, hosts: list[Host]) -> None:
    need, in_launch = check_memory(study), sum(host.ranks for host in hosts)
    for name, ranks, free in hosts if in_launch > 1 else ():
        what = f"{need.what} with {ranks} ranks on one host" if ranks > 1 else need.what
        require_memory(ranks * _KERNELS + need.on_host(ranks, in_launch), what, free, name)
