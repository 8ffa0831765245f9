import errno
import fcntl
import json
import sys
import time

import pytest
from ranks import started

from parge.errors import InputError, StorageError
from parge.store import lock
from parge.store.lock import HEARTBEAT, LOCK, Lock, writer_is_alive


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.05)


@pytest.fixture
def impatient(monkeypatch, quick):
    monkeypatch.setattr(lock, "SILENCE_SECONDS", 0.3)


@pytest.fixture
def no_flock(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)


def leave_beat(folder, **facts):
    beat = {"host": "elsewhere", "pid": 1, "token": "theirs", "flock": True, "time": time.time()}
    (folder / HEARTBEAT).write_text(json.dumps(beat | facts))


def test_a_live_writer_is_refused_and_a_killed_one_costs_no_wait(tmp_path):
    hold = "import pathlib, parge.store.lock as l; held = l.Lock(pathlib.Path(), print); print(flush=True)"
    with started(sys.executable, "-c", f"{hold}; l.time.sleep(600)", cwd=tmp_path) as writer:
        writer.stdout.readline()
        assert writer_is_alive(tmp_path)
        with pytest.raises(InputError, match=f"in use.*process {writer.pid} on"):
            Lock(tmp_path, pytest.fail)
    assert not writer_is_alive(tmp_path)
    Lock(tmp_path, warn=pytest.fail).release()
    assert not (tmp_path / HEARTBEAT).exists()


def test_without_flock_a_heartbeat_refuses_a_second_writer(tmp_path, no_flock, quick):
    first = Lock(tmp_path, pytest.fail)
    assert writer_is_alive(tmp_path)
    with pytest.raises(InputError, match="in use"):
        Lock(tmp_path, print)
    first.check()
    first.release()
    assert not writer_is_alive(tmp_path)
    Lock(tmp_path, warn=pytest.fail).release()


def test_without_flock_a_still_heartbeat_is_taken_over(tmp_path, no_flock, impatient):
    leave_beat(tmp_path, flock=False)
    warnings = []
    ours = Lock(tmp_path, warnings.append)
    ours.check()
    ours.release()
    assert len(warnings) == 1 and "watching" in warnings[0]


def test_a_writer_on_another_host_is_refused_where_flock_is_local(tmp_path, quick, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    monkeypatch.setattr(lock, "_flock_decides", lambda beat: False)
    first = Lock(tmp_path, pytest.fail)
    with pytest.raises(InputError, match="in use"):
        Lock(tmp_path, print)
    first.release()


def test_a_lock_kept_for_a_crashed_host_does_not_block(tmp_path, impatient):
    leave_beat(tmp_path)
    with (tmp_path / LOCK).open("w") as kept:
        fcntl.flock(kept, fcntl.LOCK_EX)
        Lock(tmp_path, print).release()
        Lock(tmp_path, warn=pytest.fail).release()


def test_a_writer_that_was_taken_for_dead_saves_nothing_more(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 3600)
    suspended = Lock(tmp_path, pytest.fail)
    leave_beat(tmp_path)
    with pytest.raises(StorageError, match="taken over"):
        suspended.check()
    suspended.release()
    assert json.loads((tmp_path / HEARTBEAT).read_text())["token"] == "theirs"
