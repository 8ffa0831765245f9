"""The commands. The only code that prints or exits."""

import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from parge.cli.arguments import parse
from parge.errors import InputError, StorageError, require_supported_system
from parge.parallel.mpi.launcher import announced_rank

FINISHED, FAILED, BAD_INPUT, STOPPED = 0, 1, 2, 75

# One BLAS thread a rank: more would fight the other ranks for cores, and change the order of sums.
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(argv: Sequence[str] | None = None) -> NoReturn:
    try:
        require_supported_system()  # before `parallel.signals` is imported
    except InputError as error:
        complain(f"error: {error}")
        sys.exit(BAD_INPUT)
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    gc.set_threshold(100_000)  # the libraries make a great many objects as they load, and none is garbage
    _write_utf8()
    try:
        status = _execute(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except (InputError, StorageError) as error:
        status = BAD_INPUT if isinstance(error, InputError) else FAILED
        complain(f"error: {error}")
    except MemoryError:
        status = FAILED
        complain("error: this machine ran out of memory")
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:  # as in `parge predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    # Launchers mix up the ranks' statuses, or kill rank 0 when another fails. So only rank 0 has one.
    _exit(FINISHED if announced_rank() else status)


def complain(line: str) -> None:
    if not announced_rank():
        print(f"parge: {line}", file=sys.stderr, flush=True)


def _write_utf8() -> None:
    """Escapes would corrupt predictions and scripts. A path's undecodable bytes go out as they came in."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


def _execute(argv: Sequence[str]) -> int:
    from parge.parallel.signals import StopFlag

    arguments = parse(argv, quiet=announced_rank() > 0)
    module, _, function = arguments.handler.partition(":")

    def command(*extra: object) -> int:
        return getattr(importlib.import_module(f"parge.cli.{module}"), function)(arguments, *extra)

    if not arguments.parallel:
        return FINISHED if announced_rank() else command()
    stop = StopFlag()
    stop.install()  # before the heavy imports, during which a signal would otherwise kill the rank
    from parge.parallel.ranks import together

    return together(stop, command) or FINISHED


def _exit(status: int) -> NoReturn:
    from parge.parallel.signals import ignore_signals

    ignore_signals()  # Python drops its handlers as it exits, and a repeated signal would replace the status
    if "mpi4py.MPI" in sys.modules:
        from parge.parallel.mpi.library import leave_abandoned

        leave_abandoned(status, lead=not announced_rank())
    if any(thread.name == "parge-worker" for thread in threading.enumerate()):
        _abandon_worker(status)
    gc.freeze()  # nor need they be collected on the way out
    sys.exit(status)


def _abandon_worker(status: int) -> None:
    """It is in a long step whose result is not wanted, and Python's clean-up would wait for its threads."""
    import ctypes

    from parge.parallel.mpi.library import finalize

    sys.stdout.flush()
    if not finalize():
        os._exit(status)
    # MPICH signs off in a C exit handler, and without that its mpirun kills the ranks and loses the status.
    # Such handlers take LLVM apart too, so the worker is kept out of the compiler, and PyDLL keeps the GIL.
    if "numba" in sys.modules:
        from numba.core.compiler_lock import global_compiler_lock

        global_compiler_lock.acquire()
    ctypes.PyDLL(None).exit(status)
