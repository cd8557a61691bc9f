"""Code without unwind tables is left by its frame pointers, and perf's map files name it."""

import os

import pytest

import limits
from support import build, record

PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def record_jit(mode, *flags, compiler="gcc"):
    limits.require("x86-64")
    recording = record(build("jit.c", compiler, *flags), mode, rate=1000, env=PASSIVE)
    os.remove(f"/tmp/perf-{recording.truth['pid']}.map")
    return recording


def heaviest_stack(recording):
    lines = recording.view("export", "folded").splitlines()
    return max(lines, key=lambda line: float(line.rsplit(" ", 1)[1])).rsplit(" ", 1)[0].split(";")


def test_generated_code_has_its_names_and_callers(cc):
    recording = record_jit("named", compiler=cc)
    assert recording.function("count_down")["self_s"] == \
        pytest.approx(recording.truth["spent_s"], rel=0.3)
    stack = heaviest_stack(recording)
    assert stack[0] == "main"
    assert stack[-3:] == ["run_generated", "Outer::call (tier 2)", "count_down"]
    assert "-g" not in recording.view("top") + recording.view("audit")


def test_a_map_that_an_earlier_process_left_is_not_used():
    assert heaviest_stack(record_jit("stale"))[-3:] == ["run_generated"] + ["[unknown code]"] * 2


def test_a_callers_frame_pointer_is_not_taken_for_that_of_generated_code():
    stack = heaviest_stack(record_jit("frameless", "-fno-omit-frame-pointer"))
    assert stack[-2:] == ["[partial stack]", "frameless"]


def test_a_program_without_tables_is_walked_by_its_frame_pointers():
    program = build("names.c", "gcc", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                    "-fno-omit-frame-pointer", "-O0")
    recording = record(program, threads=1, rate=1000)
    audit = recording.json["audit"]
    assert audit["incomplete_stacks"] <= audit["samples"] / 20
    assert recording.function("main")["total_s"] >= recording.function("a")["total_s"] > 0.02
