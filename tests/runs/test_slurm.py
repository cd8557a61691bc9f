"""Jobs on a real Slurm cluster of two nodes, which lives in namespaces of its own."""

import os
import shutil
from pathlib import Path

import pytest

import limits
from mpi_launchers import tool
from support import OMPSCOPE, Recording, build, one, run

# Both nodes have only the loopback interface. Over TCP, MPICH 4.0 can hang in MPI_Finalize, so its
# ranks share memory instead.
ON_LOOPBACK = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
               "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl_tcp_if_include": "lo",
               "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_pml": "ob1", "UCX_TLS": "self,sm",
               "OMP_WAIT_POLICY": "passive"}


@limits.needs("root's network and host name namespaces")
def test_each_launch_in_a_batch_job_is_one_job_of_both_nodes(tmp_path):
    if not shutil.which("slurmctld"):
        pytest.skip("Slurm is not installed; see `scripts/install-packages slurm`")
    launches = {
        "openmpi": (f"{tool('openmpi', 'mpirun')} --bind-to none", "openmpi"),
        "hydra": (tool("mpich", "mpirun"), "mpich"),
        "srun": ("srun --mpi=pmi2", "mpich"),
    }
    lines = [f"{launcher} {OMPSCOPE} record -q -o {name} -- "
             f"{build('mpi/factors.c', tool(mpi, 'mpicc'))} >{name}.out"
             for name, (launcher, mpi) in launches.items()]
    lines += [f"srun {OMPSCOPE} record -q -o steps -- echo {word}" for word in ("one", "two")]
    (tmp_path / "batch").write_text("\n".join(["#!/bin/sh -e", *lines, ""]))
    result = run([*limits.IN_HOST_NAMESPACES, Path(__file__).with_name("two_slurm_nodes.sh"),
                  "sbatch", "--wait", "--nodes=2", "--ntasks-per-node=1", "--output=log", "batch"],
                 cwd=tmp_path, env=ON_LOOPBACK, status=None)
    assert result.returncode == 0, result.stderr + (tmp_path / "log").read_text()

    for name in launches:
        job = Recording(tmp_path / name, (tmp_path / f"{name}.out").read_text())
        assert len({file.split(".")[1] for file in os.listdir(job.path)}) == 1, name
        assert job.json["complete"]
        assert [(rank["rank"], rank["host"]) for rank in job.json["ranks"]] == \
            [(0, "n1"), (1, "n2")]
        for rank, truth in job.truth.items():
            assert one(job.json["regions"], rank=int(rank))["elapsed_s"] == \
                pytest.approx(truth["region_s"], abs=0.05)
        pop = job.json["pop"]
        assert pop["mpi_load_balance_in"] == pytest.approx(1) and pop["mpi_load_balance_out"] < 0.9
    steps = Recording(tmp_path / "steps")
    assert len({file.split(".")[1] for file in os.listdir(steps.path)}) == 2
    assert [process["command"] for process in steps.json["processes"]] == ["echo two"] * 2
