"""parge's command line, which also prints how long the master's work took. For scaling.py."""

import json
import time
from collections import Counter
from collections.abc import Callable

from parge import cli
from parge.parallel.master import Master
from parge.store.folder import StudyFolder

spent: Counter[str] = Counter()


def time_method(owner: type, name: str, clock: Callable[[], float]) -> None:
    method = getattr(owner, name)

    def timed(*arguments: object) -> object:
        began = clock()
        outcome = method(*arguments)
        spent[name] += clock() - began
        if name == "gather":  # the last of them
            print(f"timed: {json.dumps(spent)}", flush=True)
        return outcome

    setattr(owner, name, timed)


if __name__ == "__main__":
    time_method(Master, "run", time.thread_time)  # it sleeps between messages
    time_method(StudyFolder, "save", time.perf_counter)
    time_method(StudyFolder, "gather", time.perf_counter)
    cli.main()
