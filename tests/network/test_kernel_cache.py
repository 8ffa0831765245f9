"""A cache that is full, damaged, or shared with another processor type."""

import sys

from ranks import run

KERNEL = """
from parge.network.kernels.compiled import compile_kernels, kernel

@kernel("(real,)")
def twice(x):
    return 2 * x

compile_kernels()
print(twice(4.0), sum(twice.stats.cache_hits.values()))
"""
FULL = (
    "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"  # an index fits, and no code
)


def test_no_state_of_the_cache_fails_a_kernel(tmp_path):
    def launch(first="", **env):
        env |= {"NUMBA_CACHE_DIR": tmp_path / "cache"}
        reply = run(sys.executable, "-B", "-c", f"{first}\nimport own", env=env, cwd=tmp_path)
        assert reply.status == 0, reply
        return reply.out.split()

    (tmp_path / "own.py").write_text(KERNEL)
    assert launch(FULL) == ["8.0", "0"] and not list(tmp_path.rglob("*.nbc"))
    assert launch() == ["8.0", "0"]
    ours = {path: path.read_bytes() for path in tmp_path.rglob("*.nb[ci]")}
    assert launch(NUMBA_CPU_NAME="generic") == ["8.0", "0"]
    assert {path: path.read_bytes() for path in ours} == ours  # two writers could not have met
    assert launch() == ["8.0", "2"]
    for path in ours:
        path.write_bytes(b"" if path.suffix == ".nbc" else ours[path])
    assert launch() == ["8.0", "0"]


LOAD = """
import sys
import parge.methods.registry, parge.problems.designs, parge.network.kernels.layered
from parge.network.kernels.compiled import compile_kernels

compile_kernels()
print("scipy.linalg" in sys.modules)
"""


def test_loading_the_kernels_leaves_out_what_only_compiling_needs():
    assert [run(sys.executable, "-c", LOAD).out for _ in range(2)][1] == "False\n"
