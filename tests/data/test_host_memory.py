"""Arrays that processes hold once between them."""

import multiprocessing
import os
import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from parge.data import host_memory
from parge.data.host_memory import LARGE, joined_once

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares them")
WHOLE = np.arange(LARGE // 4, dtype=float).reshape(-1, 8)
FORK = multiprocessing.get_context("fork")


def ask(folder, then=lambda: None):
    def pieces():
        (folder / f"made-{os.getpid()}").touch()
        yield WHOLE[:5000]
        then()
        yield WHOLE[5000:]

    array = joined_once((str(folder),), WHOLE.shape, float, pieces)
    assert (array == WHOLE).all() and array.ctypes.data % 64 == 0
    return array


def makers(folder):
    return len(list(folder.glob("made-*")))


def files_held():
    return [path for path in Path("/proc/self/fd").iterdir() if "memfd:parge" in host_memory._target(path)]


def test_one_process_makes_it_and_the_last_to_leave_frees_it(tmp_path):
    before, array = files_held(), ask(tmp_path)
    array[0] = -1  # stays this process's own
    others = [FORK.Process(target=ask, args=[tmp_path]) for _ in range(3)]
    for other in others:
        other.start()
    for other in others:
        other.join()
    assert [other.exitcode for other in others] == [0, 0, 0] and makers(tmp_path) == 1
    del array
    assert files_held() == before


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_a_maker_that_dies_or_freezes_holds_nobody_up(mishap, tmp_path, monkeypatch):
    def stumble():
        time.sleep(0.2)
        signal.raise_signal(mishap)

    monkeypatch.setattr(host_memory, "_PATIENCE", 0.5)
    (maker := FORK.Process(target=ask, args=[tmp_path, stumble])).start()
    try:
        while not makers(tmp_path):
            time.sleep(0.01)
        ask(tmp_path)
    finally:
        maker.kill()
        maker.join()
    assert makers(tmp_path) == 2


def test_a_limit_on_files_leaves_a_copy_of_its_own(tmp_path):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        ask(tmp_path)

    (process := FORK.Process(target=limited)).start()
    process.join()
    assert process.exitcode == 0
