"""Regions are split by their callers, and constructs behind tail calls stay apart."""

import pytest

from support import build, line_of, nine_in_ten, one, record, undisturbed
from test_static_agent import linked

HELPERS = "helpers.cpp"
TAIL_CALLS = "tail_calls.c"
ASLEEP = {"OMP_WAIT_POLICY": "passive"}


def record_helpers(cxx, scenario, *flags, threads=2):
    return undisturbed(record, build(HELPERS, cxx, "-std=c++17", *flags), scenario,
                       threads=threads, env=ASLEEP)


def line_of_call(name):
    scenario, shape = name.split()
    return line_of(HELPERS, f"// jumps {shape}" if scenario == "tail" else f'"{name}"')


def assert_callers_sum_to(region):
    for key in ("instances", "elapsed_s", "potential_gain_s"):
        assert sum(caller[key] for caller in region["callers"]) == pytest.approx(region[key])


@pytest.mark.parametrize("scenario, level", [("inlined", "-O2"), ("erased", "-O2"), ("deep", "-O2"),
                                             ("deep", "-O0"), ("tail", "-O2")])
def test_a_region_is_split_by_its_callers(cxx, scenario, level):
    recording = record_helpers(cxx, scenario, level)
    region, = recording.json["regions"]
    assert len(region["callers"]) == len(recording.truth)
    for name, (instances, elapsed_s) in recording.truth.items():
        caller = one(region["callers"], file=HELPERS, line=line_of_call(name))
        assert caller["instances"] == instances
        assert caller["elapsed_s"] == pytest.approx(elapsed_s, rel=0.05, abs=0.01)
    assert_callers_sum_to(region)


def test_every_view_has_the_same_callers():
    recording = record_helpers("g++", "erased")
    region, = recording.json["regions"]
    elapsed_s = {caller["name"]: caller["elapsed_s"] for caller in region["callers"]}
    grid = [row for row in recording.rows("regions", "--group", "region,caller")
            if row["region"] == region["name"] and row["depth"] == 1]
    assert {row["caller"]: row["time_s"] / 2 for row in grid} == pytest.approx(elapsed_s, abs=0.01)
    details = recording.view("regions", "--details")
    assert all(name in details for name in elapsed_s)
    rows = recording.rows("query", "SELECT caller_line, instances FROM region_callers")
    assert {row["caller_line"]: row["instances"] for row in rows} == \
        {caller["line"]: caller["instances"] for caller in region["callers"]}


def test_fortran_has_callers():
    recording = record(build("helpers.f90"), threads=2, env=ASLEEP)
    region, = recording.json["regions"]
    assert {caller["line"]: caller["instances"] for caller in region["callers"]} == \
        {line_of("helpers.f90", f"! from {name}"): count for name, count in recording.truth.items()}


@pytest.mark.parametrize("scenario, most", [("recursive", 3), ("countless", 1000)])
def test_the_callers_are_bounded_and_lose_no_instance(cxx, scenario, most):
    recording = record_helpers(cxx, scenario, threads=1)
    region, = recording.json["regions"]
    assert region["instances"] == recording.truth["instances"]
    assert 1 < len(region["callers"]) <= most
    assert_callers_sum_to(region)


def imbalances(recording):
    return [finding for finding in recording.json["findings"] if finding["id"] == "imbalance"]


@pytest.mark.exclusive
def test_opposite_slopes_each_have_a_finding(cxx):
    recording = record_helpers(cxx, "erased")
    assert len(imbalances(recording)) == 2
    for name, slowest, saved in (("erased rising", 1, 6), ("erased falling", 0, 8)):
        finding = one(imbalances(recording), caller_line=line_of_call(name))
        assert (finding["cause"], finding["line"]) == ("slope", line_of(HELPERS, "erased region"))
        assert finding["evidence"].startswith(f"Thread {slowest} works")
        # The slower thread has 22 of 28 steps. With a dynamic schedule it would have 16 where the
        # longest iteration comes last, and 14 where it comes first.
        # With GCC the trips of a loop that sleeps are unknown, so the gain is an even split's.
        saved = saved if "clang" in cxx else 8
        assert finding["gain_s"] == pytest.approx(recording.truth[name][1] * saved / 22, rel=0.3)


@pytest.mark.exclusive
def test_many_small_callers_with_one_cause_share_a_finding(cxx):
    recording = record_helpers(cxx, "alike")
    finding, = (row for row in recording.json["findings"] if "callers show this" in row["evidence"])
    assert finding["caller"] is None
    assert finding["gain_s"] == pytest.approx(recording.truth["alike"][1] / 2, rel=0.3)


def assert_barriers_apart(recording):
    region, = recording.json["regions"]
    barriers = [row for row in region["constructs"] if row["kind"] == "barrier"]
    assert len(barriers) == 2
    for name, waited_s in zip(("even", "skewed"), recording.truth["waits"]):
        barrier = one(barriers, line=line_of(TAIL_CALLS, f"// {name} barrier"))
        assert barrier["function"] == f"{name}_stage"
        assert barrier["entries"] == recording.truth["entries"]
        assert barrier["time"]["imbalance"] == pytest.approx(waited_s, rel=0.1, abs=0.005)


@pytest.mark.parametrize("flags", [[], ["-fno-plt"], ["-fno-pie", "-no-pie"]], ids=str)
def test_barriers_behind_one_pointer_stay_apart(cc, flags):
    assert_barriers_apart(undisturbed(record, build(TAIL_CALLS, cc, *flags), "barriers",
                                      env=ASLEEP))


def test_the_linked_agent_keeps_them_apart_too():
    assert_barriers_apart(undisturbed(record, linked(TAIL_CALLS, "gcc", "-static"), "barriers",
                                      env=ASLEEP))


@pytest.mark.exclusive
@pytest.mark.parametrize("make, method, within", [(build, "sampled", 0.2),
                                                  (linked, "interposed", 0.02)])
@nine_in_ten()
def test_static_regions_behind_one_pointer_stay_apart(make, method, within):
    recording = undisturbed(record, make(TAIL_CALLS, "gcc", "-static"), "forks", rate=500)
    assert recording.json["processes"][0]["method"] == method
    for name, elapsed_s in recording.truth.items():
        assert recording.region(name)["elapsed_s"] == pytest.approx(elapsed_s, rel=within)
