"""An option has its effect or is refused; and --phase stands for a stretch of time."""

import re
import shutil
import sqlite3

import pytest

from support import ROOT, Recording, ompscope

STORED = ROOT / "tests" / "stored" / "format-1.ompscope"


def refusal(*arguments):
    result = ompscope(*arguments, status=2)
    assert result.stdout == "" and re.fullmatch(r"ompscope: .*\n", result.stderr), result.stderr
    return result.stderr


@pytest.mark.parametrize("command, option", [
    ("export json", "--by line"),
    ("export json", "--clock wall"),
    ("export dot", "--by line"),
    ("stacks", "--by function"),
    ("callers main", "--by construct"),
    ("annotate compute", "--by line"),
    ("top --by line", "--by file"),
    ("stacks", "--seed 2"),
    ("stacks --random 3", "--limit 2"),
    ("top --format json", "--explain"),
    ("locks", "--durations 1ms,2ms"),
    ("regions --group thread", "--durations 1ms,2ms"),
    ("regions --group thread", "--details"),
    ("threads --group state", "--target 4"),
])
def test_an_option_that_could_have_no_effect_is_refused(command, option):
    ompscope(*command.split(), STORED)
    assert option.split()[0] in refusal(*command.split(), *option.split(), STORED)


@pytest.mark.parametrize("command", ["scale --threads 1", "tune"])
def test_nothing_is_rerun_for_an_output_that_will_be_refused(command, tmp_path):
    assert "--explain" in refusal(*command.split(), "--format", "csv", "--explain",
                                  "-o", tmp_path / "runs", "--", "true")


@pytest.fixture
def phased(tmp_path):
    path = shutil.copy(STORED, tmp_path)
    with sqlite3.connect(path) as profile:
        profile.execute("DELETE FROM raw_checksums")
        profile.executemany(
            "INSERT INTO raw_phases (id, process, name, paused, from_s, to_s) "
            "VALUES (?, 0, ?, 0, ?, ?)",
            [(0, "step", 0.2, 0.25), (1, "step", 0.1, 0.15), (2, "step", 0.15, 0.18),
             (3, "load:2", 0.01, 0.09)])
    return Recording(path)


@pytest.mark.parametrize("phase, start, end", [
    ("load:2", 0.01, 0.09), ("step:1", 0.1, 0.15), ("step:2-3", 0.15, 0.25)])
def test_a_phase_is_its_stretch_of_time(phased, phase, start, end):
    by_name, by_time = phased.export("--phase", phase), phased.export("--from", start, "--to", end)
    assert by_name.pop("filters").startswith(f"--phase {phase} (")
    del by_time["filters"]
    assert by_name == by_time


@pytest.mark.parametrize("options, words", [
    ("step", "ran 3 times"), ("step:4", "turns 1 to 3"), ("step:0", "turns 1 to 3"),
    ("step:3-2", "turns 1 to 3"), ("stop:1", "choose from: step, load:2"),
    ("step:1 --to 1", "one or the other")])
def test_a_phase_that_names_no_single_stretch_is_refused(phased, options, words):
    assert words in refusal("top", "--phase", *options.split(), phased.path)


def test_a_profile_without_phases_says_how_to_name_them():
    assert "ompscope.h" in refusal("top", "--phase", "solve", STORED)
