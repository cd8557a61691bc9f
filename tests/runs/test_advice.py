"""The examples' planted flaws are found, at their lines, and are gone from the fixed forms.

Other processes may take the CPUs meanwhile. That is a finding of its own, which these tests set
aside. It must not make any other, but much of it hides them, so the tests run alone. Predictions
are timed in bench/suite_advice.py.
"""

import json
import os
import re
import shutil

import pytest

import limits
from mpi_launchers import launch
from support import ROOT, STALLS, build, ompscope, one, record, undisturbed

EXAMPLES = ROOT / "examples"
NEIGHBOURS = ("other_processes", "preempted")

pytestmark = [limits.needs("two CPUs"), pytest.mark.exclusive]

# The source, the share of its work to run, and its finding.
FLAWS = [
    ("options.c", 0.2, "serial"),
    ("mandelbrot.c", 0.1, "imbalance"),
    ("covariance.F90", 0.2, "imbalance"),
    ("blur.c", 0.2, "few_iterations"),
    ("checksums.cpp", 0.2, "lock_contention"),
    ("relax.c", 0.1, "fine_regions"),
    ("collatz.c", 0.6, "fine_chunks"),
    ("quadrature.cpp", 0.25, "fine_tasks"),
    ("frames.c", 0.2, "task_starvation"),
    ("diffusion.cpp", 0.8, "kernel_time"),
]
COMPILERS = {"c": ["gcc", "clang"], "cpp": ["g++", "clang++"], "F90": ["gfortran"]}


def run_example(source, compiler, size, *flags, **options):
    # Without this, libomp's waiting threads hand their CPUs to other processes and starve.
    return undisturbed(record, build(EXAMPLES / source, compiler, *flags), size, threads=2,
                       env={"OMP_PROC_BIND": "true", "KMP_USE_YIELD": 0}, **options)


def is_planted(finding, source):
    lines = (EXAMPLES / source).read_text().split("\n")
    return os.path.basename(finding["file"]) == source and "FLAW" in lines[finding["line"] - 1]


def own_findings(recording):
    return [row for row in recording.json["findings"] if row["cause"] not in NEIGHBOURS]


def times_in(text):
    units = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
    return [float(number) * units[unit]
            for number, unit in re.findall(r"([\d.]+) (ns|µs|ms|s)\b", text)]


def figures_of_views(finding, run):
    """The first times of a finding's text, as the tables of a run with one region give them."""
    region, line = run["regions"][0], finding["line"]
    if finding["id"] == "serial":
        return [run["serial_s"]]
    if finding["id"] == "lock_contention":
        lock = one(run["locks"], line=line)
        return [lock["wait_s"], lock["hold_each_s"]]
    if finding["id"] == "fine_regions":
        return [region["time"]["work"] / 2 / region["instances"],
                region["potential_gain_s"] / region["instances"]]
    if finding["id"] == "fine_chunks":
        loop = one(region["constructs"], kind="loop")
        return [loop["work_s"] / loop["chunks"], loop["time"]["scheduling"] / loop["chunks"]]
    if finding["id"] in ("fine_tasks", "task_starvation"):
        task = one(run["tasks"], line=line)
        waited = [(region["time"]["imbalance"] + region["time"]["task_wait"]) / 2]
        return waited * (finding["id"] != "fine_tasks") + [task["mean_work_s"], task["cost_each_s"]]
    return []


def assert_agrees_with_views(finding, run):
    shown = figures_of_views(finding, run)
    said = times_in(finding["message" if finding["id"] == "serial" else "evidence"])
    assert said[:len(shown)] == pytest.approx(shown, rel=0.01, abs=1e-9), finding
    if finding["id"] not in ("serial", "kernel_time"):
        # Tiny pieces also keep the processor from overlapping up to half of two threads' work.
        region, is_fine = run["regions"][0], finding["id"] in ("fine_chunks", "fine_tasks")
        most_s = region["potential_gain_s"] + is_fine * region["time"]["work"] / 4
        assert finding["gain_s"] <= 1.000001 * most_s


@pytest.mark.parametrize("source, size, finding, compiler", [
    (*flaw, compiler) for flaw in FLAWS for compiler in COMPILERS[flaw[0].split(".")[1]]])
def test_the_flaw_is_first_and_the_fix_removes_it(source, size, finding, compiler):
    flawed = run_example(source, compiler, size, *[STALLS] * (finding == "task_starvation"))
    found = own_findings(flawed)
    assert found and found[0]["id"] == finding, flawed.view("advise")
    assert is_planted(found[0], source)
    assert_agrees_with_views(found[0], flawed.json)
    fixed = own_findings(run_example(source, compiler, size, "-DFIXED"))
    assert [row for row in fixed if row["id"] == finding] == []


def test_a_finding_has_one_place_in_every_output():
    recording = run_example("diffusion.cpp", "g++", 0.2)
    advised = json.loads(recording.view("advise", "--format", "json"))["findings"]["rows"]
    assert "kernel_time" in [row["id"] for row in advised]
    for exported in recording.json, recording.export("--frames", "all"):
        assert exported["findings"] == advised


def test_a_healthy_program_gets_no_finding():
    assert own_findings(run_example("waves.F90", "gfortran", 0.3)) == []


def test_too_many_threads_are_found(cc):
    two_cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    recording = record(build(EXAMPLES / "ensemble.c", cc), 0.2, prefix=["taskset", "-c", two_cpus])
    first = recording.json["findings"][0]
    assert (first["id"], first["cause"]) == ("oversubscription", "too_many_threads")
    assert is_planted(first, "ensemble.c") and "OMP_NUM_THREADS=2" in first["remedy"]


@pytest.mark.skipif(not shutil.which("mpirun.mpich"), reason="MPICH is not installed")
def test_the_slow_rank_is_found(tmp_path):
    program = build(EXAMPLES / "primes_mpi.c", "mpicc.mpich")
    job = launch("mpich", 2, tmp_path / "job", "env", "OMP_NUM_THREADS=1", program, 0.5)
    first = own_findings(job)[0]
    assert first["id"] == "mpi_imbalance" and "rank 1" in first["message"]
    assert is_planted(first, "primes_mpi.c")


@pytest.fixture(scope="module")
def covariance():
    return run_example("covariance.F90", "gfortran", 0.2, quiet=False)


def test_the_summary_and_advise_give_the_remedy_in_the_programs_language(covariance):
    assert "imbalance in" in covariance.stderr and "schedule(dynamic, " in covariance.stderr
    assert "!$omp parallel do private(column_sum) schedule(dynamic, 1 + (stations) / " in \
        covariance.view("advise")


def test_what_if_is_called_an_upper_bound_and_follows_the_change(covariance):
    assert "upper bound" in covariance.view("advise")
    tables = json.loads(covariance.view("advise", "--threads", "1,8", "--balance", "covariance.F90",
                                        "--format", "json"))
    alone, eight = tables["what_if"]["rows"]
    assert alone["least_s"] is None and alone["most_speed_up"] is None
    # Eight threads keep a quarter of the two threads' waiting, less any that the machine caused.
    left_s = covariance.json["potential_gain_s"] / 4
    assert left_s / 2 < eight["least_s"] - eight["changed_least_s"] < 1.001 * left_s


@pytest.mark.parametrize("options, message", [
    (["--balance", "absent"], "absent"),
    (["--parallelize", "absent"], "absent"),
    (["--threads", "many"], "--threads takes"),
])
def test_a_bad_question_is_a_usage_error(covariance, options, message):
    assert message in ompscope("advise", *options, covariance.path, status=2).stderr


def test_part_of_a_team_gets_no_findings(covariance):
    assert covariance.export("--thread", "1")["findings"] == []
    assert "whole teams" in covariance.view("advise", "--thread", "1")
