"""Regions are split by their callers, and constructs behind tail calls stay apart."""

import pytest

from support import build, line_of, one, record, undisturbed
from test_static_agent import linked

TAIL_CALLS = "tail_calls.c"
ASLEEP = {"OMP_WAIT_POLICY": "passive"}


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
def test_static_regions_behind_one_pointer_stay_apart(make, method, within):
    recording = undisturbed(record, make(TAIL_CALLS, "gcc", "-static"), "forks", rate=500)
    assert recording.json["processes"][0]["method"] == method
    for name, elapsed_s in recording.truth.items():
        assert recording.region(name)["elapsed_s"] == pytest.approx(elapsed_s, rel=within)
