"""Launches recorded MPI jobs on this host, under Open MPI and MPICH.

TEST_OPENMPI and TEST_MPICH name the prefix of another installation to test in place of the
system's.
"""

import os
import shutil

import pytest

from support import OMPSCOPE, Recording, run

LIBRARIES = ("openmpi", "mpich")
_OPTIONS = {
    "openmpi": ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                "--mca", "btl", "self,vader", "--mca", "pml", "ob1", "--mca", "plm", "isolated",
                "--mca", "odls_base_sigkill_timeout", "1"],
    "mpich": ["-launcher", "fork"],
}


def tool(mpi, name):
    """The command of one library's mpicc, mpirun and so on. Skips the test if there is none."""
    prefix = os.environ.get(f"TEST_{mpi.upper()}")
    command = f"{prefix}/bin/{name}" if prefix else f"{name}.{mpi}"
    if not shutil.which(command):
        pytest.skip(f"{mpi} is not installed")
    return command


def mpirun(mpi):
    return [tool(mpi, "mpirun"), *_OPTIONS[mpi]]


def launch(mpi, ranks, folder, *command, options=("-q",), status=0, launcher_options=()):
    result = run([*mpirun(mpi), *launcher_options, "-n", ranks, OMPSCOPE, "record", *options,
                  "-o", folder, "--", *command], env={"OMP_WAIT_POLICY": "passive"}, status=status,
                 cwd=folder.parent)
    return Recording(folder, result.stdout, result.stderr)
