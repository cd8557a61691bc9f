"""Idle blame, lock blame and the other clocks, against programs that know who is at fault."""

import pytest
from support import build, line_of, one, record, undisturbed


def record_culprits(cc, mode, **options):
    # On a busy machine, LLVM's runtime would give its CPU away at every wait.
    return undisturbed(record, build("culprits.c", cc), mode, threads=2, rate=1000,
                       env={"OMP_PROC_BIND": "true", "KMP_USE_YIELD": 0}, **options)


def check_blame(recording, blame, function, share_waited_for):
    """The other thread waits through that share of the time that `function` measured itself."""
    rows = recording.rows("top", "--by", blame)
    caused = share_waited_for * recording.truth[f"{function}_s"]
    # A thread that loses its CPU starts to wait late, or makes the other wait for it too.
    preempted = sum(thread["preempted_s"] for thread in recording.json["threads"])
    assert sum(row["self_s"] for row in rows) == pytest.approx(caused, abs=caused / 10 + preempted)
    assert one(rows, name=function)["total_s"] >= 0.9 * max(caused - preempted, caused / 2)
    exported = recording.function(function)[blame.replace("-", "_") + "_s"]
    assert exported == pytest.approx(one(rows, name=function)["total_s"], rel=1e-3)


@pytest.mark.exclusive
@pytest.mark.parametrize("mode, function",
                         [("serial", "culprit"), ("late", "culprit"), ("napper", "napper")])
def test_idle_blame_falls_on_what_ran_alone(cc, mode, function):
    recording = record_culprits(cc, mode)
    check_blame(recording, "idle-blame", function, 1)
    if mode == "serial":
        lines = recording.rows("top", "--by", "line,idle-blame")
        alone = one(lines, file="culprits.c", line=line_of("culprits.c", "// alone"))
        assert alone["total_s"] == pytest.approx(recording.truth["culprit_s"], rel=0.1)


@pytest.mark.exclusive
@pytest.mark.parametrize("mode, function",
                         [("critical", "culprit"), ("lock", "culprit"), ("sleeper", "napper"),
                          ("ordered", "culprit"), ("doacross", "culprit")])
def test_lock_blame_falls_on_the_holder(cc, mode, function):
    recording = record_culprits(cc, mode)
    # Where both threads take their turn, nobody waits through the second.
    check_blame(recording, "lock-blame", function, 1 if mode == "ordered" else 0.5)
    if mode == "critical":
        frames = recording.rows("stacks", "--by", "lock-blame", "--limit", "1")
        assert frames[0]["name"] == "culprit"
        assert frames[1]["line"] == line_of("culprits.c", "// in critical")


@pytest.mark.exclusive
def test_wall_clock_shows_a_sleeper_that_cpu_time_does_not(cc):
    recording = record_culprits(cc, "napper", unprivileged=True)
    wall = recording.rows("top", "--clock", "wall")
    assert one(wall, name="napper")["total_s"] == \
        pytest.approx(recording.truth["napper_s"], rel=0.05)
    lifetimes = sum(thread["lifetime_s"] for thread in recording.json["threads"])
    assert sum(row["self_s"] for row in wall) == pytest.approx(lifetimes, rel=0.05)
    assert recording.function("napper")["total_s"] < 0.1 * recording.truth["napper_s"]


def test_a_sampled_event_is_a_clock():
    recording = record_culprits("gcc", "faults", options=["--event", "page-faults:64"])
    toucher = one(recording.rows("top", "--clock", "page-faults"), name="toucher")
    assert toucher["total_events"] == pytest.approx(recording.truth["faults"], rel=0.05)
