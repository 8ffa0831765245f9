"""Which ranks get work, and what the user is told when that changes."""

from parge.parallel.messages import MASTER, Silent, Unfit, Withdraw
from parge.parallel.observer import Observer
from parge.parallel.policy import Policy
from parge.parallel.ranks import Ranks


class Roster:
    def __init__(self, ranks: Ranks, working: list[int], policy: Policy, observer: Observer) -> None:
        self._ranks, self._policy, self._observer = ranks, policy, observer
        self.working = set(working)
        self._unfit: set[int] = set()
        self._told: set[tuple[str, str]] = set()
        self._aside: dict[int, str] = {}

    @property
    def aside(self) -> list[str]:
        return [f"{self._ranks.name(rank)} {cause}" for rank, cause in sorted(self._aside.items())]

    def set_aside(self, rank: int, news: Silent | Unfit) -> None:
        """Any task that it owned must have been released."""
        if isinstance(news, Unfit):
            self._unfit.add(rank)
            self._aside[rank], host = news.cause, self._ranks.hellos[rank].host
            if (host, news.cause) not in self._told:  # its neighbours will say the same
                self._told.add((host, news.cause))
                self._observer.warn(
                    f"{self._ranks.name(rank)} is set aside, like any other there that {news.cause}"
                )
        elif rank not in self._aside:
            self._aside[rank], name = "is silent", self._ranks.name(rank)
            self._observer.warn(
                f"{name} has been silent for {news.seconds:g} s; its work goes to other ranks"
            )
        if rank in self.working:
            self.working.remove(rank)
            if (owner := self._policy.remove(rank)) is not None:
                self._ranks.transport.send(owner, Withdraw(rank))
        if not self.working:  # in a launch so large that it had only led
            self._add(MASTER)

    def take_back(self, rank: int) -> None:
        if rank not in self.working | self._unfit:
            del self._aside[rank]
            self._observer.say(f"Work goes to {self._ranks.name(rank)} again, since it answers")
            self._add(rank)

    def _add(self, rank: int) -> None:
        self.working.add(rank)
        self._policy.add(rank)
