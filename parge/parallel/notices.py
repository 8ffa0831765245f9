"""What the master warns of as a launch goes, each thing once."""

from collections.abc import Iterable, Mapping

from parge.parallel.forecast import Forecast
from parge.parallel.observer import Observer
from parge.parallel.policy import Pair
from parge.study.fingerprint import distinct_platforms
from parge.study.study import RunKey


class Notices:
    def __init__(self, forecast: Forecast, observer: Observer) -> None:
        self._study, self._forecast, self._warn = forecast.study, forecast, observer.warn
        self._platforms: set[str] = set()
        self._told_of_failure = False

    def idle_ranks(self, ranks: int, runs_left: Mapping[Pair, int]) -> None:
        if runs_left and all(self._study.cases[case].is_objective for case, _ in runs_left):
            busy = sum(runs * self._forecast.population(pair) for pair, runs in runs_left.items())
            if busy < ranks:
                self._warn(
                    f"the population is too small for {ranks:,} computing ranks: "
                    f"at most {busy:,} can be busy. "
                    "Raise `population`, `islands` or `seeds`, or use fewer ranks"
                )

    def failed_evaluation(self, key: RunKey, cause: str) -> None:
        if not self._told_of_failure:
            name, label, *_ = self._study.describe(key)
            what = f"an evaluation of {name} by {label} failed"
            self._warn(f"{what}, and counts as the worst:\n{cause.strip()}")
            self._told_of_failure = True

    def platforms(self, recorded: Iterable[str]) -> None:
        new = set(distinct_platforms(recorded)) - self._platforms
        self._platforms |= new
        if new and len(self._platforms) > 1:
            self._warn(
                "this study has been computed on different platforms, so it may not repeat exactly:"
                + "".join(f"\n  {platform}" for platform in sorted(self._platforms))
            )
