"""The audit and the histograms of real runs. tests/unit/analysis covers wide machines."""

import os

import pytest
from pytest import approx

from support import build, one, record, undisturbed

ONE_CPU = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


def audited(mode, seconds, compiler="gcc", **options):
    return record(build("audited.c", compiler), mode, seconds, **options)


def problems(recording, **wanted):
    return {problem["code"]: problem["message"] for problem in recording.json["audit"]["problems"]
            if all(problem[key] == value for key, value in wanted.items())}


def mean_of(seconds):
    return sum(threads * time for threads, time in enumerate(seconds)) / sum(seconds)


@pytest.mark.parametrize("unprivileged", [False, True])
def test_four_busy_threads_on_one_cpu_are_put_on_the_machine(cc, unprivileged):
    recording = audited("balanced", 0.2, cc, threads=4, prefix=ONE_CPU, quiet=False,
                        unprivileged=unprivileged)
    histograms, elapsed = recording.json["histograms"], recording.json["elapsed_s"]
    # Other processes may take part of that CPU, and an early thread stops working.
    work = sum(thread["time"]["work"] for thread in recording.json["threads"])
    assert mean_of(histograms["concurrency"]) == approx(work / elapsed, abs=0.25)
    assert mean_of(histograms["concurrency"]) > 3
    assert mean_of(histograms["cpu_usage"]) == approx(0.8 / elapsed, abs=0.1)
    assert "OMP_NUM_THREADS=1" in problems(recording, culprit="machine")["too_many_threads"]
    assert "the machine slowed the run" in recording.stderr
    assert "machine's doing" in " ".join(recording.view("threads").split())


@pytest.mark.exclusive
def test_a_balanced_run_is_warned_about_only_if_the_machine_is_busy(cc):
    recording = undisturbed(audited, "balanced", 0.6, cc, threads=2, env={"OMP_PROC_BIND": "true"})
    assert problems(recording, culprit="profile") == {}
    threads = recording.json["threads"]
    if sum(thread["lifetime_s"] - thread["cpu_s"] for thread in threads) < 0.03:
        assert recording.json["audit"]["warnings"] == [] and recording.stderr == ""
    for thread in threads:
        assert thread["sampled_s"] == approx(thread["cpu_s"], rel=0.05)


def test_waiting_for_preempted_threads_is_machine_wait(cc):
    threads = audited("late", 0.15, cc, threads=4, prefix=ONE_CPU,
                      env={"OMP_WAIT_POLICY": "passive"}).json["threads"]
    waiter, *workers = sorted(threads, key=lambda thread: thread["time"]["work"])
    preempted = sum(thread["preempted_s"] for thread in workers) / \
        sum(thread["time"]["work"] for thread in workers)
    assert waiter["machine_wait_s"] / waiter["time"]["imbalance"] == approx(preempted, abs=0.12)
    assert waiter["sleep_s"] > 0.9 * waiter["time"]["imbalance"]


@pytest.mark.parametrize("policy, asleep", [("active", False), ("passive", True)])
def test_waiting_for_a_sleeper_is_spin_or_sleep_and_not_the_machines(policy, asleep):
    recording = audited("asleep", 0.3, "clang", threads=2, env={"OMP_WAIT_POLICY": policy})
    sleeper, waiter = recording.json["threads"]
    waited = waiter["time"]["imbalance"] + waiter["time"]["idle"]
    assert (waiter["sleep_s"] > waiter["spin_s"]) == asleep
    assert waiter["spin_s"] == approx(waiter["cpu_s"], abs=0.02)
    held_up = sleeper["preempted_s"] + sleeper["time"]["imbalance"]
    assert waiter["machine_wait_s"] < held_up + 0.1 * waited


def test_one_functions_difference_between_threads_is_judged():
    recording = audited("compute", 0.4, threads=2, rate=1000, env={"OMP_WAIT_POLICY": "passive"})

    def verdict(*options):
        return one(recording.rows("audit", "--table", "verdict", *options))["difference"]
    assert [verdict(), verdict("--function", "lopsided"), verdict("--function", "even")] == \
        ["real", "real", "noise"]


def test_the_fallback_trigger_names_its_risk():
    recording = audited("balanced", 0.05, threads=1, options=["--trigger", "timer"])
    assert recording.json["audit"]["trigger"] == "timer"
    assert "in step with the tick" in problems(recording, severity="warning")["timer_trigger"]
    assert "ompscope: warning: " in recording.stderr


def test_a_quota_is_named_with_its_setting(tmp_path):
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    (tmp_path / "cpu.stat").write_text("throttled_usec 0\n")
    script = f'"$0" balanced 0.05; echo throttled_usec 90000 >{tmp_path}/cpu.stat'
    recording = record("sh", "-c", script, build("audited.c"), threads=2,
                       env={"OMPSCOPE_CGROUP": tmp_path})
    assert "OMP_NUM_THREADS=1" in problems(recording)["cpu_quota"]
    assert recording.json["histograms"]["target"] == 1


def test_placement_follows_the_topology():
    first, second = sorted(os.sched_getaffinity(0))[:2]
    # Long enough that a tick on another CPU, before the binding, is too small a part to be listed.
    recording = audited("balanced", 0.3, threads=2, rate=1000,
                        env={"HWLOC_SYNTHETIC": f"package:1 core:1 pu:{second + 1}",
                             "OMP_PLACES": f"{{{first}}},{{{second}}}", "OMP_PROC_BIND": "true"})
    rows = recording.rows("audit", "--table", "placement")
    assert [(row["affinity"], row["cpus"], row["cores"], row["core_mates"]) for row in rows] == \
        [(first, first, 0, 1), (second, second, 0, 0)]
    assert one(recording.rows("audit", "--table", "machine"), name="OMP_PROC_BIND")


def test_the_summary_says_what_debug_information_would_add():
    recording = record(build("audited.c", debug=False), "balanced", 0.05, threads=1, quiet=False)
    assert "-g" in recording.stderr and "no_debug_information" in problems(recording)
    assert (recording.region("balanced")["file"], recording.region("balanced")["line"]) == \
        (None, None)


def test_a_region_of_nothing_but_openmp_calls_draws_the_cost_warning():
    recording = audited("tiny", 0.05, threads=1)
    region = recording.region("tiny_chunks")
    assert ("agent_cost" in problems(recording)) == \
        (region["agent_cost_s"] > 0.03 * region["elapsed_s"])
    assert 0 < region["agent_cost_s"] < region["elapsed_s"]


def test_counted_events_sum_alike_by_region_and_by_thread():
    recording = audited("balanced", 0.02, threads=2, options=["--count", "page-faults"])
    totals = [sum(row["counts"]["page-faults"] for row in recording.json["events"][by])
              for by in ("regions", "threads")]
    assert totals[0] == totals[1] > 0
    assert recording.json["events"]["regions"][0]["instructions_per_cycle"] is None
