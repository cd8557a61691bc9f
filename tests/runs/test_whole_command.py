"""The headline figures cover the whole recorded command, whatever processes it starts."""

import json
import os

import pytest

import limits
from support import build, ompscope, one, record

pytestmark = pytest.mark.exclusive

# Starting and ending the processes is part of the run, but no step can time it.
MARGIN_S = 0.06


def programs():
    """The environment of a script: $SOLVE has OpenMP, and $PREPARE has none."""
    return {"SOLVE": build("steps.c", name="solve"), "OMP_WAIT_POLICY": "passive",
            "PREPARE": build("steps.c", openmp=False, name="prepare")}


def script(text):
    return record("sh", "-c", text, env=programs())


def total(run, key):
    return sum(step[key] for step in run.truth.values())


def assert_headline(run, *, parallel_s, work_s, threads=2):
    steps = run.truth.values()
    elapsed_s = max(step["ended"] for step in steps) - min(step["began"] for step in steps)
    figures = run.json
    assert elapsed_s <= figures["elapsed_s"] <= elapsed_s + MARGIN_S
    assert figures["parallel_s"] == pytest.approx(parallel_s, abs=MARGIN_S / 2)
    assert figures["serial_s"] == pytest.approx(elapsed_s - parallel_s, abs=MARGIN_S)
    assert figures["team_threads"] == threads
    assert figures["efficiency"] == pytest.approx(work_s / (threads * elapsed_s), abs=0.05)
    covered_s = sum(figures["histograms"]["concurrency"])
    assert covered_s == pytest.approx(figures["elapsed_s"], rel=0.02)


def serial_findings(run):
    return {finding["cause"]: finding for finding in run.json["findings"]
            if finding["id"] == "serial"}


def test_serial_steps_are_serial_code_and_a_finding_names_them():
    run = script("$PREPARE a serial 0.2; $PREPARE b serial 0.2; $PREPARE c serial 0.2; "
                 "$SOLVE d region 0.2; true")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=total(run, "work_s"))
    prepared_s = sum(run.truth[name]["work_s"] for name in "abc")
    lost_s = run.json["serial_loss"] * run.json["elapsed_s"]
    assert lost_s == pytest.approx(prepared_s / 2, abs=MARGIN_S)
    (cause, finding), = serial_findings(run).items()
    assert (cause, finding["function"]) == ("processes", "prepare")
    assert "in 3 runs" in finding["evidence"]
    assert finding["gain_s"] == pytest.approx(prepared_s / 2, abs=MARGIN_S)


def test_a_script_that_got_slower_fails_the_comparison():
    old = script("$SOLVE a region 0.2; true")
    new = script("$PREPARE a serial 0.6; $SOLVE b region 0.2; true")
    ompscope("diff", old.path, new.path, "--fail-above", 25, status=1)


def test_a_waiting_shell_is_neither_work_nor_blocked():
    run = script("$SOLVE a serial 0.4 region 0.001 | cat; true")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=total(run, "work_s"))
    assert "of it blocked" not in run.view("summary")
    assert list(serial_findings(run)) == ["outside_regions"]


def test_a_sleep_is_serial_time_without_work():
    run = script("($SOLVE a region 0.1; sleep 0.4; $SOLVE b region 0.1) | cat")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=total(run, "work_s"))
    finding = serial_findings(run)["processes"]
    assert finding["function"] == "sleep" and "mostly waiting" in finding["evidence"]


def test_a_program_that_waits_for_its_child_is_not_working():
    run = script("exec $SOLVE a region 0.2 system '$PREPARE b serial 0.5'")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=total(run, "work_s"))
    assert list(serial_findings(run)) == ["processes"]


def test_an_exec_chain():
    run = script("exec $PREPARE a serial 0.3 exec $SOLVE b region 0.2 exec $SOLVE c region 0.2")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=total(run, "work_s"))
    assert run.region("solve")["instances"] == 2


def test_programs_side_by_side_share_the_time_and_add_their_threads():
    run = script("$SOLVE a region 0.6 & $SOLVE b region 0.3 & wait")
    assert_headline(run, parallel_s=run.truth["a"]["regions_s"], work_s=total(run, "work_s"),
                    threads=4)
    assert run.region("solve")["run_share"] == pytest.approx(1, abs=0.1)


def test_a_serial_process_beside_the_regions_costs_no_time():
    run = script("$PREPARE a serial 0.3 & $SOLVE b region 0.6; wait")
    assert_headline(run, parallel_s=total(run, "regions_s"), work_s=run.truth["b"]["work_s"])
    assert not serial_findings(run)


def test_many_runs_of_one_program_share_their_rows():
    run = script("for i in $(seq 20); do $SOLVE $i region 0.04; done")
    assert run.json["parallel_s"] == pytest.approx(total(run, "regions_s"), rel=0.1)
    assert run.json["team_threads"] == 2
    region, = run.json["regions"]
    assert (region["instances"], region["pid"]) == (20, None)
    assert region["elapsed_s"] == pytest.approx(run.json["parallel_s"])
    assert len(run.rows("regions")) == 1
    assert one(region["constructs"], kind="critical")["entries"] == 40
    assert one(run.json["locks"], kind="critical")["acquisitions"] == 40
    waited_s = 2 * total(run, "regions_s") - total(run, "work_s")
    assert one(run.json["findings"], function="solve", line=region["line"])["gain_s"] == \
        pytest.approx(waited_s / 2, rel=0.3)


def test_scale_counts_a_serial_step_as_serial_code(tmp_path):
    text = f"$PREPARE a serial 0.4; {build('reruns.c')} log; true"
    result = ompscope("scale", "-t", "1,2", "-r", 1, "--format", "json", "--", "sh", "-c", text,
                      env=programs(), cwd=tmp_path)
    _, pair = json.loads(result.stdout)["program"]["rows"]
    assert pair["lost_s"]["serial"] == pytest.approx(0.4 / 2, abs=MARGIN_S)


def test_programs_that_crowd_each_other_are_told_to_share_the_cpus():
    cpus = sorted(os.sched_getaffinity(0))[:2]
    limits.require("two CPUs")
    run = record("sh", "-c", "$SOLVE a busy 0.5 & $SOLVE b busy 0.5 & wait", env=programs(),
                 prefix=["taskset", "-c", ",".join(map(str, cpus))])
    for shown in run.json, run.export("--thread", 1):
        crowded = one(shown["audit"]["problems"], code="too_many_threads")
        assert "4 threads" in crowded["message"] and "OMP_NUM_THREADS=1" in crowded["message"]


def test_a_range_of_time_that_holds_only_a_serial_step():
    run = script("$PREPARE a serial 0.5; $SOLVE b region 0.2; true")
    figures = run.export("--from", 0.1, "--to", 0.4)
    assert (figures["serial_s"], figures["parallel_s"]) == pytest.approx((0.3, 0))
    assert figures["efficiency"] == pytest.approx(0.5, abs=0.05)
