"""`scale` and `tune`: what they run, what they report, and how they stop."""

import json
import os

import pytest

import limits
from support import Recording, build, ompscope, one, record, scratch_folder

STATIC = {"OMP_SCHEDULE": "static", "OMP_WAIT_POLICY": "passive"}


def rerun(command, *options, arguments=(), env=None, compiler="gcc", **run_options):
    """Gives the result, the folder it ran in, and the words that each run logged."""
    folder = scratch_folder()
    result = ompscope(command, *options, "--", build("reruns.c", compiler), "log", *arguments,
                      cwd=folder, env={**STATIC, **(env or {})}, **run_options)
    log = folder / "log"
    return result, folder, [line.split() for line in log.read_text().splitlines()]


def test_scale_interleaves_and_accounts_for_the_lost_speed_up(cc):
    result, folder, runs = rerun("scale", "-t", "1,2", "-r", 2, "--format", "json", compiler=cc)
    assert "4 times" in result.stderr.splitlines()[0]
    assert [run[:2] for run in runs] == [[threads, "cores"] for threads in "2112"]
    tables = json.loads(result.stdout)
    alone, pair = tables["program"]["rows"]
    lost = pair["lost_s"]
    assert sum(lost.values()) == pytest.approx(pair["elapsed_s"] - alone["elapsed_s"] / 2)
    assert lost["imbalance"] > 0.06
    assert one(tables["regions"]["rows"], threads=2)["file"].endswith("reruns.c")
    again = ompscope("scale", "--format", "json", "reruns.scale", cwd=folder)
    assert json.loads(again.stdout) == tables


def test_scale_gives_each_thread_a_core_before_using_smt():
    limits.require("CPUs 0 and 1")
    result, _, runs = rerun("scale", "-r", 1, prefix=["taskset", "-c", "0,1"],
                            env={"HWLOC_SYNTHETIC": "core:1 pu:2"})
    assert [run[:2] for run in runs] == [["2", "threads"], ["1", "cores"]]
    assert "shared cores" in result.stdout


def test_scale_passes_the_count_and_the_input_on():
    result, folder, runs = rerun("scale", "-t", "2-3", "-r", 1, "--input", __file__,
                                 arguments=["0{threads}"])
    profile = Recording(folder / "reruns.scale" / "threads-3-run-1.ompscope")
    assert profile.json["processes"][0]["command"].endswith("log 03")
    assert [(run[0], run[-1]) for run in runs] == [("3", "+"), ("2", "+")]
    assert "commands differ" not in result.stdout


def test_scale_says_when_the_program_ignores_the_count():
    result, _, _ = rerun("scale", "-t", "1,2", "-r", 1, arguments=["3"])
    assert "Every run had 3 threads" in result.stdout


def test_scale_compares_profiles_recorded_elsewhere():
    profiles = [record(build("reruns.c"), "log", threads=threads, env={"OMP_SCHEDULE": "dynamic"})
                for threads in (6, 1)]
    result = ompscope("scale", "--format", "json", *[profile.path for profile in profiles])
    assert [row["threads"] for row in json.loads(result.stdout)["program"]["rows"]] == [1, 6]


def test_a_failing_run_stops_scale_with_its_output():
    result, folder, runs = rerun("scale", "-t", "1-3", env={"FAIL_ON": 2}, status=7)
    assert len(runs) == 2
    assert "the mesh does not divide ?[2J by 2" in result.stderr
    assert "run 2 failed, with OMP_NUM_THREADS=2" in result.stderr
    assert [path.name for path in folder.glob("*/*.ompscope")] == ["threads-3-run-1.ompscope"]


def test_an_interrupt_keeps_what_scale_has():
    result, folder, runs = rerun("scale", "-t", "1-3", "--format", "json",
                                 env={"INTERRUPT_ON": 1}, status=130)
    assert len(runs) == 3
    assert [row["threads"] for row in json.loads(result.stdout)["program"]["rows"]] == [2, 3]
    assert len(list(folder.glob("*/*.ompscope"))) == 2


def test_tune_confirms_a_schedule_without_the_agent():
    result, _, runs = rerun("tune", "--budget", 6, threads=2)
    assert "many times" in result.stderr.splitlines()[0]
    assert [run[3] for run in runs] == ["recorded"] + ["plain"] * (len(runs) - 1)
    assert "95% interval" in " ".join(result.stdout.split())
    assert "OMP_SCHEDULE=dynamic" in result.stdout.splitlines()[-1]


def test_tune_says_when_its_budget_is_too_small():
    result, _, runs = rerun("tune", "--budget", "100ms", threads=2)
    assert len(runs) == 1
    assert "No setting was tried" in result.stdout and "--budget" in result.stderr


@pytest.mark.parametrize("variable, status", [("FAIL_ON", 7), ("INTERRUPT_ON", 130)])
def test_tune_stops_and_shows_what_it_has(variable, status):
    result, _, runs = rerun("tune", env={variable: 1, "OMP_SCHEDULE": "dynamic"}, threads=2,
                            prefix=["taskset", "-c", min(os.sched_getaffinity(0))], status=status)
    assert runs[-1][0] == "1"
    assert "[baseline]" in result.stdout and "untried" in result.stdout


@pytest.mark.parametrize("arguments, status, message", [
    (["scale"], 2, "name the program"),
    (["scale", "-t", "0,2", "--", "true"], 2, "--threads takes"),
    (["scale", "-t", "2,", "--", "true"], 2, "--threads takes"),
    (["scale", "-t", "2", "--", "./absent"], 127, "cannot run"),
    (["scale", "-t", "2", "--", "true"], 1, "-fopenmp"),
    (["scale", "absent.ompscope"], 1, "absent.ompscope"),
    (["scale", "-r", "2", "."], 2, "for running a program"),
    (["tune", "--budget", "0", "--", "true"], 2, "above 0"),
    (["tune", "-o", "/dev/null", "--", "true"], 2, "not a folder"),
    (["tune", "--", "true"], 1, "-fopenmp"),
])
def test_bad_input_gets_one_clear_message(arguments, status, message):
    assert message in ompscope(*arguments, cwd=scratch_folder(), status=status).stderr


# Each run notes the earlier runs' processes that are still there. The first with other settings
# leaves two behind a wrapper, one of them an orphan in a session of its own.
LEAVING_SCRIPT = """
for pid in $(cat pids); do test -e /proc/$pid && echo $pid >> survivors; done
"$0" log
if [ ! -s pids ] && [ "$OMP_NUM_THREADS $OMP_SCHEDULE" != "2 static" ]; then
    (setsid sleep 90 & echo $! >> pids)
    (trap "$1" TERM; exec sleep 90) & echo $! >> pids
    eval "$2"
    wait
fi
"""


@pytest.mark.parametrize("command, on_term, action, status", [
    (["tune", "--budget", 10], "", "", 0),
    (["tune"], "-", "kill -INT 0", 130),
    (["scale", "-t", "1,2"], "-", "kill -INT 0", 130),
    (["scale", "-t", "1,2", "-r", 2], "-", "exit 0", 0)],
    ids=["too slow", "tune interrupted", "scale interrupted", "left behind"])
def test_no_process_outlives_its_run(command, on_term, action, status):
    folder = scratch_folder()
    (folder / "pids").touch()
    ompscope(*command, "--", "sh", "-c", LEAVING_SCRIPT, build("reruns.c"), on_term, action,
             cwd=folder, env=STATIC, threads=2, status=status)
    pids = (folder / "pids").read_text().split()
    assert len(pids) == 2 and not any(os.path.exists(f"/proc/{pid}") for pid in pids)
    assert not (folder / "survivors").exists()
