"""Hardware events, through a stand-in whose cycles are nanoseconds and whose misses are faults."""

import re

import pytest

import limits
from support import build, nine_in_ten, ompscope, one, record, scratch_folder

pytestmark = limits.needs("seccomp's notifications")

PMUS = "/sys/bus/event_source/devices"
HYBRID = {"cpu_core/type": 20, "cpu_core/cpus": 0, "cpu_atom/type": 21, "cpu_atom/cpus": 1}


def stand_in(pmus=None):
    """A launcher. `pmus` is the files in which the kernel is to describe its counters."""
    launcher = [build("counters/stand_in.c", openmp=False)]
    if pmus is None:
        limits.require("no hybrid processor")
        return launcher
    limits.require("mount namespaces")
    folder = scratch_folder()
    for name, value in pmus.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")
    return [*launcher, *limits.IN_MOUNT_NAMESPACE,
            "sh", "-c", f'mount --bind "$0" {PMUS} && exec "$@"', folder]


def recorded(scenario, *options, cpu=None, pmus=None):
    return record(build("counters/counted.c"), scenario, options=options, prefix=stand_in(pmus),
                  env={"STAND_IN_CPU": cpu})


def counts(recording, function):
    return next(row for row in recording.json["events"]["regions"]
                if row["region"].startswith(function))["counts"]


def sampled(recording, event, function):
    return one(recording.rows("top", "--clock", event), name=function)


def warnings(recording):
    rows = recording.rows("query", "SELECT * FROM warnings")
    return {row["code"]: row["message"] for row in rows}


def nanoseconds(recording, function):
    return pytest.approx(1e9 * recording.truth[function], rel=0.15)


@limits.needs("CPUs 0 and 1")
def test_events_that_take_turns_are_scaled_within_each_region():
    recording = recorded("in_turns", "--count", "ipc,cache-misses", cpu=0)
    for function in ("with_faults", "without_faults"):
        assert counts(recording, function)["cycles"] == nanoseconds(recording, function)
    assert counts(recording, "with_faults")["cache-misses"] == \
        pytest.approx(recording.truth["faults"], rel=0.25)
    assert counts(recording, "without_faults")["cache-misses"] < 100
    assert "scaled up" in warnings(recording)["partly_counted"]


@limits.needs("CPUs 0 and 1")
def test_a_region_that_never_had_a_counter_has_no_count():
    recording = recorded("each_on_its_cpu", "--count", "ipc", "--event", "cycles", cpu=0)
    assert counts(recording, "on_first_cpu")["cycles"] == nanoseconds(recording, "on_first_cpu")
    assert counts(recording, "on_second_cpu")["cycles"] is None
    assert (counts(recording, "[serial]")["cycles"] or 0) < 5e7
    assert "have no count" in warnings(recording)["partly_counted"]
    assert "partly_sampled" in warnings(recording)


@limits.needs("CPUs 0 and 1")
def test_a_hybrid_processor_counts_and_samples_on_both_kinds_of_core():
    recording = recorded("each_on_its_cpu", "--count", "ipc", "--event", "cycles:2000003", cpu=0,
                         pmus=HYBRID)
    for function in ("on_first_cpu", "on_second_cpu"):
        assert counts(recording, function)["cycles"] == nanoseconds(recording, function)
        assert sampled(recording, "cycles", function)["total_events"] == \
            nanoseconds(recording, function)
    assert "partly_counted" not in warnings(recording)


def test_a_raw_event_is_said_to_miss_the_other_kind_of_core():
    assert "partly_sampled" in warnings(recorded("faults_in_both_modes", "--event", "r00c0",
                                                 pmus=HYBRID))


@pytest.mark.parametrize("event", ["r003c", "L1-dcache-loads"])
@nine_in_ten()
def test_an_event_of_unknown_rate_gets_a_hundred_samples_a_second(event):
    recording = recorded("one_loop", "--event", event)
    row = sampled(recording, event, "one_loop")
    assert row["samples"] == pytest.approx(100 * recording.truth["one_loop"], rel=0.3)
    assert row["total_events"] == nanoseconds(recording, "one_loop")
    assert "partly_sampled" not in warnings(recording)


@limits.needs("CPUs 0 and 1")
def test_each_sample_weighs_the_period_that_the_kernel_chose():
    recording = recorded("in_turns", "--event", "cache-misses")
    row = sampled(recording, "cache-misses", "with_faults")
    assert row["total_events"] == pytest.approx(recording.truth["faults"], rel=0.25)
    assert row["samples"] < recording.truth["faults"] / 20


@limits.needs("root")
def test_modifiers_choose_the_modes_that_count():
    wanted = {"page-faults": 4000, "page-faults:u": 1000, "page-faults:k": 3000,
              "page-faults:k=1": 3000, "cache-misses": 1000, "cache-misses:k": 3000,
              "cache-misses:uk": 4000, "cache-misses:u:pp": 1000}
    recording = recorded("faults_in_both_modes", "--count", ",".join(wanted))
    assert counts(recording, "faults_in_both_modes") == pytest.approx(wanted, abs=100)


@pytest.mark.parametrize("option, event, hint", [
    ("--event", "task-clock:k", "--count"), ("--event", "cycles:uk:100000", "--count"),
    ("--count", "cycles:h", "modifier h")])
def test_a_modifier_that_cannot_be_kept_is_refused(option, event, hint, tmp_path):
    result = ompscope("record", option, event, "echo", "ran", prefix=stand_in(), cwd=tmp_path,
                      status=2)
    assert hint in result.stderr and result.stdout == ""


@pytest.mark.parametrize("event, offered, asked, exact", [
    ("cycles", 3, 2, 1), ("cycles:ppp", 3, 3, 1), ("cycles:upp:1000003", 3, 2, 1),
    ("cycles:p", 3, 1, 0), ("cycles:pp", 1, 1, 0), ("cycles:pp", None, 0, 0)])
def test_samples_are_exact_only_where_the_processor_says_so(event, offered, asked, exact):
    pmus = {"cpu/caps/max_precise": offered} if offered else {"armv8_pmuv3_0/cpus": "0-1"}
    recording = recorded("faults_in_both_modes", "--event", event, pmus=pmus)
    assert set(re.findall("stand-in: (.*)", recording.stderr)) == \
        {f"precise_ip={asked} user=1 kernel=0"}
    assert recording.rows("query", "SELECT precise FROM raw_events") == [{"precise": exact}]


@pytest.mark.parametrize("options, per_cycle", [
    (["--count", "ipc"], 1), (["--count", "cycles,cycles:u,instructions:u"], 1),
    (["--event", "cycles:pp:2000003", "--event", "instructions:2718281"], 1),
    (["--event", "cycles:100000007", "--event", "instructions:100000007"], None),
    (["--count", "cycles"], None)])
def test_loops_take_instructions_per_cycle_from_counters(options, per_cycle):
    loop = max(recorded("one_loop", *options).json["loops"], key=lambda loop: loop["self_s"])
    assert loop["instructions_per_cycle"] == (per_cycle and pytest.approx(per_cycle, abs=0.2))
    assert ("Counters show" in loop["verdict"]) == bool(per_cycle)
