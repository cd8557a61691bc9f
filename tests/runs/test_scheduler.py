"""The kernel's view of each thread, and the machine, against what the program measures itself."""

import json
import os
import sqlite3

import pytest

from support import build, ompscope, one, record, undisturbed

ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]


def stored(recording, sql):
    """For tables that have no documented view."""
    database = sqlite3.connect(f"file:{recording.path}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    return [dict(row) for row in database.execute(sql)]


# The program cannot time its own start and end, so 3% of its life must outlast a stall there.
@pytest.mark.exclusive
@pytest.mark.parametrize("trigger", ["perf", "timer"])
@pytest.mark.parametrize("threads, prefix, busy_s", [(2, [], 0.7), (4, ONE_CPU, 0.2)])
def test_cpu_and_preempted_time_are_the_kernels(trigger, threads, prefix, busy_s):
    recording = record(build("recorder/scheduler.c"), busy_s, 0.1, threads=threads, prefix=prefix,
                       options=["--trigger", trigger], unprivileged=True,
                       env={"OMP_WAIT_POLICY": "passive"})
    truth = recording.truth
    assert len(truth["tids"]) == threads
    for at, tid in enumerate(truth["tids"]):
        thread = one(recording.json["threads"], tid=tid)
        for figure in ("cpu_s", "preempted_s"):
            assert thread[figure] == pytest.approx(truth[figure][at],
                                                   abs=0.03 * thread["lifetime_s"])
        assert not prefix or thread["preempted_s"] > busy_s


@pytest.mark.exclusive
@pytest.mark.parametrize("compiler, unprivileged", [("gcc", True), ("clang", False)])
def test_blocked_time_is_on_the_function_that_blocked(compiler, unprivileged):
    recording = undisturbed(record, build("recorder/sleepers.c", compiler),
                            unprivileged=unprivileged)
    for name, blocked_s in recording.truth.items():
        assert recording.function(name)["blocked_s"] == pytest.approx(blocked_s, rel=0.05), name
    # It may block on a page fault.
    assert recording.function("compute")["blocked_s"] < 0.05 * 0.3


@pytest.mark.exclusive
@pytest.mark.parametrize("mix", [(1600, 800, 100, 30000, 200), (2000, 200, 500, 200000, 1000),
                                 (600, 1000, 1000, 15000, 20)])
def test_many_short_blocks_do_not_lose_to_a_few_long_ones(mix):
    recording = undisturbed(record, build("recorder/mixed_blocks.c"), *mix)
    total_s = sum(recording.truth.values())
    for name, blocked_s in recording.truth.items():
        assert recording.function(name)["blocked_s"] == pytest.approx(blocked_s, abs=0.08 * total_s)


def test_a_wide_sleeping_team_has_all_its_blocked_time_sampled():
    recording = record(build("recorder/scheduler.c"), 0, 0.5, threads=48,
                       env={"OMP_WAIT_POLICY": "passive"})
    sampled = recording.rows("query", "SELECT sum(seconds) s FROM samples WHERE kind = 'blocked'")
    blocked_s = sum(thread["blocked_s"] for thread in recording.json["threads"])
    assert blocked_s > 0.95 * 48 * 0.5
    assert sampled[0]["s"] == pytest.approx(blocked_s, rel=0.05)


def test_each_threads_affinity_is_recorded():
    cpus = sorted(os.sched_getaffinity(0))
    cpus = [cpus[-1], cpus[0]]
    places = ",".join(f"{{{cpu}}}" for cpu in cpus)
    recording = record(build("recorder/scheduler.c"), 0, 0.15, threads=2,
                       env={"OMP_PLACES": places, "OMP_PROC_BIND": "close"})
    threads = recording.rows("query", "SELECT tid, affinity FROM threads")
    assert [one(threads, tid=tid)["affinity"] for tid in recording.truth["tids"]] == cpus


def test_a_synthetic_topology():
    recording = record("true", env={"HWLOC_SYNTHETIC": "package:2 numa:2 core:16 pu:2"})
    cpus = stored(recording, "SELECT * FROM raw_cpus WHERE core >= 0")
    assert [(cpu["cpu"], cpu["core"], cpu["numa_node"], cpu["package"]) for cpu in cpus] == \
        [(number, number // 2, number // 32, number // 64) for number in range(128)]
    assert {cpu["cpu"] for cpu in cpus if cpu["allowed"]} == \
        os.sched_getaffinity(0) & set(range(128))


@pytest.mark.parametrize("files, before, after", [
    ({"cpu.max": "150000 100000"}, "throttled_usec 1000000", "throttled_usec 1020000"),
    ({"cpu.cfs_quota_us": "75000", "cpu.cfs_period_us": "50000"},
     "throttled_time 5", "throttled_time 20000005")])
def test_a_cgroups_quota_and_throttling(files, before, after, tmp_path):
    for name, text in {**files, "cpu.stat": f"nr_throttled 7\n{before}"}.items():
        (tmp_path / name).write_text(text + "\n")
    recording = record("sh", "-c", f"sleep 0.05; echo {after} >{tmp_path}/cpu.stat",
                       env={"OMPSCOPE_CGROUP": tmp_path})
    assert stored(recording, "SELECT quota_cpus, throttled_s FROM raw_runs") == \
        [{"quota_cpus": 1.5, "throttled_s": pytest.approx(0.02)}]


def test_a_cgroup_without_a_quota(tmp_path):
    (tmp_path / "cpu.max").write_text("max 100000\n")
    recording = record("true", env={"OMPSCOPE_CGROUP": tmp_path})
    assert stored(recording, "SELECT quota_cpus FROM runs") == [{"quota_cpus": None}]


def doctor(*arguments, **options):
    output = ompscope("doctor", "--format", "json", *arguments, **options).stdout
    return {row["check"]: row for row in json.loads(output)["checks"]["rows"]}


@pytest.mark.parametrize("options, hint", [
    (["--event", "no-such-event"], "page-faults"), (["--event", "page-faults:0"], "period"),
    (["--event", "page-faults:1.5"], "period"), (["--count", "page-faults,,"], "no such event"),
    (["--event", "context-switches"], "inside the kernel")])
def test_a_bad_event_is_refused_before_the_run(options, hint, tmp_path):
    result = ompscope("record", *options, "echo", "ran", cwd=tmp_path, status=2)
    assert hint in result.stderr and result.stdout == "" and os.listdir(tmp_path) == []


def test_hardware_events_are_refused_just_where_doctor_finds_none(tmp_path):
    present = doctor()["hardware counters"]["verdict"] == "good"
    for options in (["--event", "cycles"], ["--count", "ipc"]):
        result = ompscope("record", *options, "echo", "ran", cwd=tmp_path,
                          status=0 if present else 2)
        assert present or ("no such counter" in result.stderr and result.stdout == "")


def test_doctor_reads_how_a_program_was_built(cc):
    def limits(*flags, **options):
        checks = doctor(build("recorder/small.c", cc, *flags, **options))
        return {name for name in ("program", "OpenMP runtime", "debug information", "optimisation")
                if name in checks and checks[name]["verdict"] != "good" and checks[name]["remedy"]}
    assert limits() == set()
    assert limits("-O0") == {"optimisation"}
    assert limits(debug=False) == {"debug information"}
    assert limits(openmp=False) == {"OpenMP runtime"}


def test_doctor_sees_a_quota_and_a_disabled_tool_interface(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    checks = doctor(build("recorder/small.c", "clang"),
                    env={"OMPSCOPE_CGROUP": tmp_path, "OMP_TOOL": "disabled"})
    assert "OMP_NUM_THREADS=1" in checks["CPUs"]["remedy"]
    assert checks["OpenMP runtime"]["remedy"] == "unset OMP_TOOL"
    assert "absent" in ompscope("doctor", tmp_path / "absent", status=1).stderr
