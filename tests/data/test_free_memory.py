import os

import psutil
import pytest
from studies import command, loaded_for

from parge.data import free_memory as memory
from parge.errors import InputError
from parge.study.memory import Host, check_hosts

MIB = 1 << 20


@pytest.mark.parametrize(
    ("entry", "mount", "files"),
    [
        ("0::/box/job/task", "/ {} rw - cgroup2 none rw", ("memory.max", "memory.current", "")),
        (
            "0::/outer/box/job/task",
            "/outer {} rw shared:4 - cgroup2 none rw",
            ("memory.max", "memory.current", ""),
        ),
        (
            "4:memory:/box/job/task",
            "/ {} rw - cgroup none rw,memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ),
    ],
)
def test_the_tightest_control_group_counts_and_its_cache_is_free(entry, mount, files, tmp_path, monkeypatch):
    limit, used, prefix = files
    for level, most in ("box", 900 * MIB), ("box/job", 300 * MIB), ("box/job/task", "max"):
        (folder := tmp_path / level).mkdir()
        (folder / limit).write_text(f"{most}\n")
        (folder / used).write_text(f"{200 * MIB}\n")
        (folder / "memory.stat").write_text(f"anon 5\n{prefix}inactive_file {50 * MIB}\n")
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{entry}\n")
    (tmp_path / "mountinfo").write_text(f"1 1 0:1 / / rw - ext4 disk rw\n2 1 0:2 {mount.format(tmp_path)}\n")
    monkeypatch.setattr(memory, "PROCESS", tmp_path)
    assert memory.free_memory() == 150 * MIB


def test_slurms_grant_counts_unless_it_is_the_whole_node(monkeypatch):
    each = psutil.Process().memory_info().rss // MIB // 2 + 50
    monkeypatch.setattr(os, "environ", {"SLURM_MEM_PER_CPU": str(each), "SLURM_CPUS_ON_NODE": "2"})
    assert 90 * MIB < memory.free_memory() <= 110 * MIB
    monkeypatch.setattr(os, "environ", {"SLURM_MEM_PER_NODE": "0"})
    assert memory.free_memory() > 110 * MIB


def test_any_host_that_is_short_is_named():
    study = loaded_for("ga").study
    check_hosts(study, [Host("first", 8, 4000 * MIB), Host("second", 1, 400 * MIB)])
    with pytest.raises(InputError, match=r"8 ranks on one host.* second has 0\.4 GiB"):
        check_hosts(study, [Host("first", 8, 4000 * MIB), Host("second", 8, 400 * MIB)])


def test_plan_estimates_memory():
    reply = command("plan", "iris", "--method", "rprop", "--folds", 2, "--ranks", 2)
    assert "GiB for a rank alone, " in reply.out
