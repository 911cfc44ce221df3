"""The memory guard, on mock cgroups and a mock SLURM job."""

import types

import psutil
import pytest

import causal
from causal.base import memory

GB = 10**9


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """64 GB are free, and this process holds 1."""
    process = types.SimpleNamespace(memory_info=lambda: types.SimpleNamespace(rss=GB, vms=GB))
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    for name in ("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)


CGROUPS = {
    "none": ({}, 64),
    "version 1, limited on the job": (
        {
            "cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_1/step_0\n0::/\n",
            "memory/slurm/job_1/step_0/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job_1/memory.limit_in_bytes": 8 * GB,
            "memory/slurm/job_1/memory.usage_in_bytes": 7 * GB,
            "memory/slurm/job_1/memory.stat": f"total_inactive_file {3 * GB}\ntotal_active_file {GB}\n",
            "memory/other/memory.limit_in_bytes": GB,
        },
        5,
    ),
    "version 1, in a container": (
        {"cgroup": "4:memory:/docker/abc\n", "memory/memory.limit_in_bytes": 4 * GB},
        3,
    ),
    "version 2, limited on the job": (
        {
            "cgroup": "0::/job_1/task_0\n",
            "job_1/task_0/memory.max": "max\n",
            "job_1/memory.max": 8 * GB,
            "job_1/memory.current": 3 * GB,
            "job_1/memory.stat": f"anon {2 * GB}\ninactive_file {GB}\nactive_file 0\n",
        },
        6,
    ),
    "version 2, in a container": ({"cgroup": "0::/\n", "memory.max": 2 * GB}, 1),
}


@pytest.mark.parametrize(("files", "free"), CGROUPS.values(), ids=CGROUPS)
def test_a_cgroup_limits_the_free_memory(files, free, tmp_path):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    memory.require_memory(free * GB, "This", "")
    with pytest.raises(causal.InputError, match=rf"and {free}\.0 GB is free"):
        memory.require_memory(free * GB + 1, "This", "")


@pytest.mark.parametrize(
    ("variables", "free"),
    [
        ({"SLURM_MEM_PER_NODE": "4096"}, 2**32 - GB),
        ({"SLURM_MEM_PER_CPU": "1024", "SLURM_CPUS_ON_NODE": "8"}, 2**33 - GB),
        ({"SLURM_MEM_PER_NODE": "0"}, 64 * GB),
    ],
)
def test_a_slurm_job_limits_the_free_memory(variables, free, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert memory.free_memory(GB) == free
