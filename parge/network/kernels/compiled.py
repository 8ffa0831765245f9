"""How parge compiles: fixed signatures for each kernel, cached on disk, without the GIL."""

import contextlib
import os
import pickle
import re
import tempfile
import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Compiled = Callable[..., Any]

# What marks a file that kernels take in: parts of their code, or the codes of the heads.
_COMPILED_PARTS = rb"@inlined|@overload|@intrinsic|SOFTMAX = "

_waiting: list[tuple[Any, list[str]]] = []
_compiling = threading.Lock()

# A part of a kernel. It allocates nothing, so the arrays that it is passed need no reference counts.
inlined: Callable[[Compiled], Compiled] = numba.njit(
    forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
)


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own would first import all that compiling needs, which doubles a rank's start-up."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(signature: str) -> Callable[[Compiled], Compiled]:
    """In a signature, `real` stands for both precisions."""
    signatures = list(dict.fromkeys(signature.replace("real", precision) for precision in ("f4", "f8")))

    def register(function: Compiled) -> Compiled:
        function.__qualname__ += _cache_tag(function.__code__.co_filename)  # the name of its cache file
        dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
        try:
            dispatcher._cache = _Cache(function)
        except RuntimeError:  # neither the install nor the home folder can be written
            with contextlib.suppress(OSError, RuntimeError):  # nor any other: it is compiled at each launch
                numba.config.CACHE_DIR = _private_cache()
                dispatcher._cache = _Cache(function)
        _waiting.append((dispatcher, signatures))
        return dispatcher

    return register


def compile_kernels() -> None:
    """Compile or load every kernel now, so that no run's time includes it."""
    with _compiling:
        while _waiting:
            dispatcher, signatures = _waiting[0]
            for signature in signatures:
                _compile(dispatcher, signature)
            dispatcher.disable_compile()
            del _waiting[0]


def _compile(dispatcher: Any, signature: str) -> None:
    """The cache only saves time, so its troubles fail no run."""
    try:
        dispatcher.compile(signature)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        if not isinstance(error, OSError):  # a damaged file, which the next launch will write again
            with contextlib.suppress(OSError):
                dispatcher._cache.flush()
        dispatcher._cache.disable()
        dispatcher.compile(signature)  # after a failed write, the kernel is ready and this does nothing


@cache
def _cache_tag(source: str) -> str:
    """Numba updates a kernel's index without a lock, and before the code that the index points to.

    So whatever compiles to other code, above all for another processor, must not share its files.
    """
    from numba.core.registry import cpu_target

    target = repr((cpu_target.target_context.codegen().magic_tuple(), numba.__version__))
    return f"_{zlib.crc32(target.encode() + Path(source).read_bytes(), _sources_digest()):08x}"


@cache
def _sources_digest() -> int:
    """Numba notices a change to a kernel's own file, but not to the files of the parts that it inlines."""
    package = Path(__file__).parents[2]
    sources = sorted(
        path for part in ("network", "problems", "methods") for path in (package / part).rglob("*.py")
    )
    compiled = (text for source in sources if re.search(_COMPILED_PARTS, text := source.read_bytes()))
    return zlib.crc32(b"".join(compiled))


def _private_cache() -> str:
    folder = Path(tempfile.gettempdir(), f"parge-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    facts = folder.lstat()
    # Numba runs what it finds in its cache, so nobody else may have written there.
    if facts.st_uid != os.getuid() or facts.st_mode & 0o077:
        return tempfile.mkdtemp(prefix="parge-kernels-")
    return str(folder)
