"""One profile for each rank, under Open MPI, MPICH and Slurm's variables."""

import contextlib
import fcntl
import os
import re
import shlex

import pytest

from mpi_launchers import launch, mpirun, tool
from support import OMPSCOPE, Recording, assert_between, build, ompscope, one, record, run


@pytest.mark.exclusive
@pytest.mark.parametrize("source, compiler", [("ranks.c", "mpicc"), ("ranks.f90", "mpif90")])
def test_every_rank_has_its_own_exact_regions(mpi, source, compiler, tmp_path):
    program = build(f"recorder/{source}", tool(mpi, compiler))
    job = launch(mpi, 4, tmp_path / "job", program, options=[])
    assert len(os.listdir(job.path)) == 4 and job.json["complete"]
    assert job.stderr.count("covers the whole job") == 1 and job.stderr.count("Useful work") == 1
    for rank in range(4):
        truth, region = job.truth[str(rank)], one(job.json["regions"], rank=rank)
        assert region["instances"] == truth["instances"]
        assert_between(region["elapsed_s"], truth["inner_s"], truth["outer_s"],
                       margin=0.02 * truth["inner_s"])
    waits = job.rows("query", "SELECT rank, sum(mpi_s) AS s FROM threads GROUP BY rank")
    assert one(waits, rank=0)["s"] > 0.1


def test_a_second_job_in_the_folder_is_kept_apart(mpi, tmp_path):
    launch(mpi, 3, tmp_path, "/bin/echo", "first")
    job = launch(mpi, 2, tmp_path, "/bin/echo", "second")
    assert len(os.listdir(tmp_path)) == 5
    assert sorted((process["rank"], process["command"]) for process in job.json["processes"]) == \
        [(0, "/bin/echo second"), (1, "/bin/echo second")]


def test_an_aborted_job_can_be_read(mpi, tmp_path):
    program = build("recorder/ranks.c", tool(mpi, "mpicc"))
    job = launch(mpi, 2, tmp_path, program, "abort", status=None)
    # The launcher does not wait for the recorders that it kills. Each locks its spool to the end.
    for spool in tmp_path.glob("*.spool"):
        with contextlib.suppress(FileNotFoundError), open(spool) as file:
            fcntl.flock(file, fcntl.LOCK_SH)
    if list(tmp_path.glob("*.spool")):
        ompscope("recover", tmp_path)
    assert not job.json["complete"]
    assert {region["rank"] for region in job.json["regions"]} == {0, 1}


def test_a_program_started_without_its_launcher(mpi):
    recording = record(build("recorder/ranks.c", tool(mpi, "mpicc")),
                       env={"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self",
                            "OMPI_MCA_pml": "ob1", "OMP_WAIT_POLICY": "passive"})
    assert recording.path.is_file() and recording.region("solve")["instances"] == 10


@pytest.mark.exclusive
def test_a_slow_rank_and_crowded_cpus_are_known_whichever_rank_is_shown(mpi, tmp_path):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    result = run(["taskset", "-c", ",".join(map(str, cpus)), *mpirun(mpi), "-n", 3, OMPSCOPE,
                  "record", "-q", "-o", tmp_path, "--", build("slow_rank.c", tool(mpi, "mpicc"))])
    job = Recording(tmp_path, result.stdout)
    for shown in job.json, job.export("--rank", 0), job.export("--rank", "0,2"):
        finding = one(shown["findings"], id="mpi_imbalance")
        assert "rank 1" in finding["message"]
        assert float(re.search(r"time is in relax \(([\d.]+)%", finding["evidence"])[1]) > 90
        crowded = one(shown["audit"]["problems"], code="ranks_share_cores")
        assert "6 threads" in crowded["message"]


@pytest.mark.exclusive
def test_the_helper_threads_of_a_rank_without_openmp_do_no_work(mpi, tmp_path):
    job = launch(mpi, 2, tmp_path, build("slow_rank.c", tool(mpi, "mpicc"), openmp=False))
    for rank in job.json["ranks"]:
        assert rank["threads"] == 1
        assert rank["efficiency"] * rank["elapsed_s"] == \
            pytest.approx(job.truth[str(rank["rank"])], abs=0.15)


@pytest.mark.exclusive
def test_a_launcher_that_is_recorded_with_its_ranks(mpi):
    job = record(*mpirun(mpi), "-n", 2, build("recorder/ranks.c", tool(mpi, "mpicc")),
                 env={"OMP_WAIT_POLICY": "passive"})
    elapsed_s = job.rows("query", "SELECT elapsed_s FROM runs")[0]["elapsed_s"]
    # The run also holds the loading of the launcher, which takes longer from a cold disk.
    assert job.json["elapsed_s"] == pytest.approx(elapsed_s, abs=0.05)
    assert job.json["team_threads"] == 4 and job.region("solve")["instances"] == 21
    assert job.json["parallel_s"] == pytest.approx(job.truth["1"]["outer_s"], abs=0.05)
    work_s = sum(2 * rank["inner_s"] for rank in job.truth.values())
    assert job.json["efficiency"] == pytest.approx(work_s / (4 * elapsed_s), abs=0.06)


def test_hydra_with_a_port_in_place_of_a_descriptor(tmp_path):
    program = build("mpi/modern.f90", tool("mpich", "mpif90"))
    for _ in range(2):
        job = launch("mpich", 2, tmp_path, program, launcher_options=["-pmi-port"])
    assert len(job_names(tmp_path)) == 2
    assert [rank["rank"] for rank in job.json["ranks"]] == [0, 1] and job.json["complete"]


def job_names(folder):
    return {name.split(".")[1] for name in os.listdir(folder)}


def test_pals_tasks_are_ranks_of_their_application(tmp_path):
    for application in "a1", "b2":
        for rank in range(2):
            ompscope("record", "-q", "-o", tmp_path, "true",
                     env={"PALS_APID": application, "PALS_RANKID": rank, "PALS_NRANKS": 64})
    job = Recording(tmp_path).json
    assert len(job_names(tmp_path)) == 2
    assert [rank["rank"] for rank in job["ranks"]] == [0, 1] and job["complete"]


def test_intel_mpis_launches_have_names_of_their_own(tmp_path):
    for launch_id in "537d0000", "9d260000":
        for rank, batch in enumerate([{}, {"SLURM_STEP_ID": 0, "PMI_JOBID": "77.0"}]):
            ompscope("record", "-q", "-o", tmp_path, "true",
                     env={"I_MPI_HYDRA_UUID": launch_id, "PMI_RANK": rank, "PMI_SIZE": 2, **batch})
    assert len(job_names(tmp_path)) == 2 and Recording(tmp_path).json["complete"]


def test_a_rank_that_was_started_through_ssh_lacks_the_batch_jobs_variables(tmp_path):
    for rank, batch in enumerate([{"SLURM_JOB_ID": 77}, {}]):
        ompscope("record", "-q", "-o", tmp_path, "true",
                 env={"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2,
                      "PMIX_NAMESPACE": "launch", **batch})
    assert [rank["rank"] for rank in Recording(tmp_path).json["ranks"]] == [0, 1]


def slurm(task, tasks):
    return {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0, "SLURM_PROCID": task,
            "SLURM_STEP_NUM_TASKS": tasks}


def test_srun_tasks_share_a_default_folder_and_one_prints(tmp_path):
    (tmp_path / "small.ompscope").write_text("an earlier profile")
    results = [ompscope("record", build("recorder/small.c"), cwd=tmp_path, env=slurm(task, 3))
               for task in range(3)]
    assert [bool(result.stderr) for result in results] == [True, False, False]
    job = Recording(tmp_path / "small.2.ompscope")
    assert [job.region(rank=task)["instances"] for task in range(3)] == [5, 5, 5]
    assert sorted(name.split("-")[0] for name in os.listdir(job.path)) == \
        ["rank0000.77", "rank0001.77", "rank0002.77"]


def test_a_batch_script_is_no_rank(tmp_path):
    ompscope("record", "true", cwd=tmp_path, env=slurm(0, None))
    assert (tmp_path / "true.ompscope").is_file()


@pytest.mark.parametrize("shell, is_rank", [("bash -m", False), ("bash", True)])
def test_a_command_that_is_typed_in_an_interactive_step_is_no_rank(shell, is_rank, tmp_path):
    """With job control, the shell is one that a user types in. Without, it is a task's wrapper."""
    command = shlex.join([*shell.split(), "-c", f"{shlex.quote(str(OMPSCOPE))} record true; true"])
    run(["script", "--quiet", "--command", f"exec {command}", "/dev/null"], cwd=tmp_path,
        env={**slurm(0, 4), "SLURM_PTY_PORT": 40000, "PMI_RANK": 0, "PMI_SIZE": 4})
    assert [path.is_dir() for path in tmp_path.glob("true*.ompscope")] == [is_rank]


def test_under_a_launcher_the_output_must_be_a_folder(tmp_path):
    (tmp_path / "file").write_text("kept")
    result = ompscope("record", "-o", tmp_path / "file", "true", env=slurm(0, 2), status=125)
    assert "folder" in result.stderr and (tmp_path / "file").read_text() == "kept"
