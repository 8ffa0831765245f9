"""The program that runs beside each rank; see `heartbeat`. It imports nothing of parge, to stay small.

Its input is the launch's token, and then a tick for each beat in which the rank's threads could run.
"""

import contextlib
import os
import select
import signal
import socket
import sys


def witness(rank: int, pid: int, interval: float, beats: int, host: str, port: int) -> None:
    datagram, frozen_for = os.read(0, 32) + b"%d" % rank, 0
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    master = "localhost" if host == socket.gethostname() else host, port

    def vouch() -> None:
        with contextlib.suppress(OSError):
            sender.sendto(datagram, master)

    if rank:
        vouch()  # shows that the way is open
    while os.getppid() == pid:  # the end of the input may not come, since a fork holds it open
        if select.select([0], [], [], 1.5 * interval)[0]:
            frozen_for = 0
            if not os.read(0, 4096):
                return
        elif _is_stopped(pid):
            frozen_for += 1
            if not rank and 1.5 * frozen_for >= beats:  # nobody else can end the launch
                print(f"parge: rank 0 on {host} is frozen, which ends all ranks; resume", file=sys.stderr)
                return os.kill(pid, signal.SIGKILL)
        elif rank:
            vouch()


def _is_stopped(pid: int) -> bool:
    import psutil  # most witnesses never need it, and it would double their cost

    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.NoSuchProcess as error:
        raise ProcessLookupError from error


if __name__ == "__main__":
    rank, pid, interval, beats, host, port = sys.argv[1:]
    with contextlib.suppress(ProcessLookupError):
        witness(int(rank), int(pid), float(interval), int(beats), host, int(port))
