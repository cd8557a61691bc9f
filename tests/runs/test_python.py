"""Regions and samples stand under the Python functions that led to them."""

import functools
import os
import re
import shutil
import sys

import pytest

import limits
from support import (PROGRAMS, ROOT, build, line_of, nine_in_ten, one, record, record_unharmed, run,
                     scratch_folder)

SCENES = "python/scenes.py"
VERSIONS = ["3.12", "3.13", "3.14", "3.15"]
PASSIVE = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": 1}


@functools.lru_cache(maxsize=None)
def python(version):
    folder = ROOT / "build" / "pythons" / version
    if not (folder / "installed").exists():
        limits.require("micromamba, to install Python 3.12 and newer")
        run(["flock", ROOT / "build", ROOT / "scripts" / "install-pythons"], timeout=600)
    return folder / "bin" / "python"


def kernels(compiler="gcc", **options):
    return build("python/kernels.c", compiler, "-shared", "-fPIC", name="libkernels.so", **options)


def scene(name, version="3.12", library=None, recorder=record, rate=1000):
    return recorder(python(version), "-IS", PROGRAMS / SCENES, library or kernels(), name,
                    rate=rate, env=PASSIVE)


def callers(recording):
    return [caller for region in recording.json["regions"] for caller in region["callers"]]


def stacks(recording, *options):
    lines = recording.view("export", "folded", "--frames", "user", *options).splitlines()
    return {stack: float(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def warnings(recording):
    return {row["code"] for row in recording.json["audit"]["problems"]}


@pytest.mark.parametrize("version, compiler", [(version, "gcc") for version in VERSIONS] +
                         [("3.12", "clang")])
@nine_in_ten()
def test_regions_samples_and_sleeps_have_their_functions_and_lines(version, compiler):
    recording = scene("phases", version, kernels(compiler))
    truth = recording.truth
    assert {(row["function"], row["line"], row["instances"]) for row in callers(recording)} == {
        ("Model.__init__", line_of(SCENES, "# first call"), 10),
        ("größe", line_of(SCENES, "# second call"), 2)}
    for name, key in ("Model.__init__", "first_s"), ("größe", "second_s"), ("compute", "compute_s"):
        assert recording.function(name)["total_s"] == pytest.approx(truth[key], rel=0.3)
    assert stacks(recording, "--clock", "blocked")["<module scenes>;phases;rest"] > \
        1e6 * truth["rest_s"] / 3
    assert ("compute.<locals>.<genexpr>", line_of(SCENES, "# computing")) in \
        {(row["name"], row["line"]) for row in recording.json["functions"]}
    worker = stacks(recording, "--thread", "1")
    assert max(worker, key=worker.get) == "<module scenes>;phases;Model.__init__;helper;spread;work"
    assert not warnings(recording) & {"no_python_frames", "incomplete_stacks", "module_changed"}


@pytest.mark.parametrize("version", VERSIONS)
def test_deep_recursion_and_a_busy_exit_are_unharmed(version):
    recording = scene("turmoil", version, recorder=record_unharmed, rate=5000)
    assert recording.function("descend")["total_s"] > 0.01
    assert not [process for process in recording.json["processes"]
                if os.path.exists(f"/tmp/perf-{process['pid']}.map")]


def test_a_fork_child_and_a_thread_have_their_own_callers():
    assert {(row["function"], row["line"]) for row in callers(scene("others"))} == {
        ("in_child", line_of(SCENES, "# child's call")),
        ("in_thread", line_of(SCENES, "# thread's call"))}


def test_a_function_does_not_get_the_name_of_one_that_was_freed():
    names = scene("reuse").rows("query", "SELECT name FROM raw_functions WHERE name LIKE 'made%'")
    assert {row["name"] for row in names} == {f"made{number}" for number in range(20)}


def test_each_region_of_scikit_learn_stands_under_its_phase():
    script = "python/two_phases.py"
    recording = record(python("3.12"), PROGRAMS / script, threads=2, rate=1000, env=PASSIVE)

    def callers_of(word):
        return [caller for region in recording.json["regions"] if word in region["name"]
                for caller in region["callers"]]

    for word, function, mark in ("lloyd_iter", "cluster", "# clustering"), \
                                ("BaseDistancesReduction", "search", "# searching"):
        assert {(row["function"], row["line"]) for row in callers_of(word)} == \
            {(function, line_of(script, mark))}
        under = [stack for stack in stacks(recording, "--thread", "1") if word in stack]
        assert under
        assert all(stack.startswith(f"<module two_phases>;{function};") for stack in under)
    # One more pass labels the points, unless the centres have stopped moving.
    passes = sum(row["instances"] for row in callers_of("lloyd_iter"))
    assert passes - recording.truth["iterations"] in (0, 1)
    assert all(row["callers"] for row in recording.json["regions"])
    assert "no_debug_information" not in warnings(recording)


@pytest.mark.exclusive
@limits.needs("two CPUs")
@pytest.mark.parametrize("folder, debug", [("site-packages", True), ("lib", False)])
def test_advice_on_a_library_is_about_its_call(folder, debug):
    home = scratch_folder() / folder
    home.mkdir()
    recording = scene("uneven", library=shutil.copy(kernels(debug=debug), home))
    finding = one(recording.json["findings"], id="imbalance")
    assert f"uneven scenes.py:{line_of(SCENES, '# uneven call')}" in finding["remedy"]
    assert not finding["rewritten"] and not re.search("pragma|schedule", finding["remedy"])
    assert ("-g" in finding["remedy"]) != debug


def test_only_an_older_python_shows_the_interpreter_and_gets_a_note():
    recording = record(sys.executable, "-IS", PROGRAMS / SCENES, kernels(), "uneven", env=PASSIVE)
    is_old = sys.version_info < (3, 12)
    assert ("no_python_frames" in warnings(recording)) == is_old
    assert ("_PyEval_EvalFrameDefault" in recording.view("export", "folded")) == is_old
    assert one(recording.json["regions"])["instances"] == 5
