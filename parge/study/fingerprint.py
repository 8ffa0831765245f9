"""What must be equal for results to be identical: the processor type and the libraries' versions."""

import platform
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

import parge

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
SEPARATOR = " + "  # between the platforms of a run that was computed on several

_blas_lock = threading.Lock()
_blas_limits: list[Any] = []  # one for each caller inside `one_blas_thread`


@cache
def fingerprint() -> str:
    from llvmlite.binding import get_host_cpu_name
    from threadpoolctl import threadpool_info

    kernels = {
        pool.get("architecture") or pool["internal_api"]
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    facts = [
        f"{platform.machine()} {get_host_cpu_name()}",
        f"BLAS {'/'.join(sorted(kernels)) or 'of the system'}",
    ]
    facts += [f"parge {parge.__version__}", f"Python {platform.python_version()}"]
    return ", ".join(facts + [f"{library} {version(library)}" for library in _LIBRARIES])


def distinct_platforms(recorded: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({one for text in recorded for one in text.split(SEPARATOR)}))


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS sums in another order on several threads. For library calls, where it is already loaded."""
    with _blas_lock:
        _blas_limits.append(_blas_libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        # The limit is the whole process's, so only the last thread to leave may restore the first value.
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
