"""The MPI library: loading it, and which launchers suit it."""

import atexit
import contextlib
import ctypes.util
import os
import shutil
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

from parge.errors import InputError, how_to_install
from parge.parallel.mpi.launcher import announced_size

_OPEN_MPI, _INTEL_MPI = "Open MPI", "Intel MPI"
_SECONDS_AFTER_FIRST_EXIT = 60
# With the words by which `--version` tells it from another library's. Any other library has MPICH's.
_LAUNCHERS = {
    _OPEN_MPI: ("mpirun", (_OPEN_MPI, "OpenRTE")),
    _INTEL_MPI: ("mpiexec.hydra", ("Intel",)),  # its mpirun is a script that dies of USR1
}

_abandoned = threading.Event()

_REMEDY = (
    "Launch with the mpirun that belongs to the library (`parge launcher` names it), or with "
    "`srun --mpi=pmi2` for MPICH and `srun --mpi=pmix` for Open MPI. To use a site's MPI, uninstall the "
    "`mpich` package or name the library in MPI4PY_LIBMPI"
)


def load() -> Any:
    """mpi4py's MPI module, without starting MPI."""
    import mpi4py

    mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"several ranks need an MPI library, and none can be loaded: {_remedy_for_loading()}\n"
            f"mpi4py said:\n{error}"
        ) from error
    return MPI


def _remedy_for_loading() -> str:
    if "MPI4PY_LIBMPI" in os.environ:
        return "correct MPI4PY_LIBMPI, or unset it to use your site's module or parge's `mpich` extra"
    if "CRAY_MPICH_DIR" in os.environ or "CRAYPE_VERSION" in os.environ:
        return (
            "on a Cray, mpi4py's wheels need `module swap cray-mpich cray-mpich-abi`, "
            "and CRAY_LD_LIBRARY_PATH at the start of LD_LIBRARY_PATH"
        )
    return (
        "load your site's MPI module, name its libmpi.so in MPI4PY_LIBMPI, "
        f"or install {how_to_install('mpich', 'mpich')}"
    )


def start() -> Any:
    mpi = load()
    mismatch = InputError(f"the launcher does not match the MPI library ({mpi.get_vendor()[0]}). {_REMEDY}")
    if mpi.get_vendor()[0] == _INTEL_MPI:
        _prepare_intel_mpi()
    if not mpi.Is_initialized():
        if _would_abort(mpi):
            raise mismatch
        # UCX gives up an idle TCP link that is down for half a minute, and MPICH's next send over it crashes.
        os.environ.setdefault("UCX_TCP_KEEPIDLE", "inf")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "suspicious MPI")  # said below, once and with the remedy
            mpi.Init_thread(mpi.THREAD_FUNNELED)
    if mpi.COMM_WORLD.Get_size() == 1 and (announced_size() or 1) > 1:
        raise mismatch
    return mpi


def _prepare_intel_mpi() -> None:
    """Under srun, it speaks to Slurm only through a library that it must be given."""
    own_launcher = "I_MPI_HYDRA_UUID" in os.environ or "MPI_LOCALNRANKS" in os.environ
    if "SLURM_STEP_NUM_TASKS" not in os.environ or own_launcher or "I_MPI_PMI_LIBRARY" in os.environ:
        return
    if "PMI_FD" not in os.environ or not (found := ctypes.util.find_library("pmi2")):
        raise InputError(
            "Intel MPI needs `srun --mpi=pmi2`, with Slurm's libpmi2.so named in I_MPI_PMI_LIBRARY. "
            "Or launch with its `mpiexec.hydra`"
        )
    os.environ["I_MPI_PMI_LIBRARY"] = found


def finalize() -> bool:
    """For a process that is about to exit without Python's clean-up. Says whether MPI was running."""
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not mpi.Is_initialized():
        return False
    mpi.Finalize()
    return True


def abort(status: int) -> None:
    """End every rank."""
    sys.stdout.flush()
    time.sleep(0.5)  # a launcher drops the output that it has not yet forwarded, and with it the cause
    load().COMM_WORLD.Abort(status)


def abandon(*, lead: bool) -> None:
    """Some rank is silent, and `Finalize` would wait for it for ever. So rank 0 will abort as it exits."""
    _abandoned.set()
    atexit.register(lambda: leave_abandoned(int(hasattr(sys, "last_value")), lead=lead))


def leave_abandoned(status: int, *, lead: bool) -> None:
    """It returns only if MPI has not been abandoned."""
    if _abandoned.is_set():
        sys.stdout.flush()
        if lead:
            with contextlib.suppress(KeyError, OSError):  # for the batch script
                Path(os.environ["PARGE_STATUS_FILE"]).write_text(str(status))
            abort(status)
        threading.Event().wait()  # to exit now would have the launcher kill rank 0


def _would_abort(mpi: Any) -> bool:
    """Some mismatches end the process inside MPI_Init. Only those that are certain are foreseen."""
    vendor, version = mpi.get_vendor()
    if "PMIX_RANK" in os.environ:
        build = mpi.Get_library_version().lower()
        return (
            "mpich configure" in build
            and "pmix" not in build
            and not {"PMI_RANK", "PMI_ID"} & os.environ.keys()
        )
    if vendor == _OPEN_MPI and version < (5,) and "SLURM_STEP_NUM_TASKS" in os.environ:
        components = _output("ompi_info", "--parsable")  # some builds speak Slurm's older protocols
        older = any(f"mca:pmix:{name}:" in components for name in ("s1", "s2", "cray"))
        return bool(components) and not older
    return False


def _output(*words: str) -> str:
    try:
        return subprocess.run(words, capture_output=True, text=True, errors="replace").stdout
    except OSError:
        return ""


def launch_words(choice: str, plugin: str | None) -> list[str]:
    """What starts a rank for each task of the Slurm job that this process is in, if it is in one."""
    tasks = os.environ.get("SLURM_NTASKS")
    if tasks == "1":
        return []
    mpi = load()
    open_mpi = mpi.get_vendor()[0] == _OPEN_MPI
    if choice != "srun" and not plugin:
        if mpirun := _own_mpirun(mpi.get_vendor()[0]):
            # Open MPI would pin a rank, with all its threads, to one core.
            return [mpirun, *(["--bind-to", "none"] if open_mpi else []), *(["-n", tasks] if tasks else [])]
        if choice == "mpirun":
            raise InputError(f"no mpirun of {mpi.get_vendor()[0]} is on the PATH; try --launcher srun")
    if not plugin and "CRAY" not in mpi.Get_library_version():  # there, the site's default is right
        plugin = "pmix" if open_mpi else "pmi2"
    return [
        "srun",
        *([f"--mpi={plugin}"] if plugin else []),
        "--export=ALL",
        f"--cpus-per-task={os.environ.get('SLURM_CPUS_PER_TASK', 1)}",  # some versions do not inherit it
        # A dead rank must end the others, but killing them at once would hide rank 0's exit status.
        "--kill-on-bad-exit=0",
        f"--wait={_SECONDS_AFTER_FIRST_EXIT}",
    ]


def _own_mpirun(vendor: str) -> str | None:
    """Beside this Python first, since mpi4py looks for the library there first."""
    name, marks = _LAUNCHERS.get(vendor, ("mpirun", ("HYDRA",)))
    for folder in str(Path(sys.executable).parent), *os.get_exec_path():
        if mpirun := shutil.which(name, path=folder):
            version = _output(mpirun, "--version")
            if any(mark in version for mark in marks):
                return mpirun
    return None
