"""The ledger's views of a stored profile: their text, their agreement, and the JSON's keys."""

import json
import random
import re
import shutil
import sqlite3

import pytest
from pytest import approx

from support import ROOT, Recording

STORED = Recording(ROOT / "tests" / "stored" / "format-1.ompscope")
STATES = {"work", "idle", "imbalance", "lock", "task_wait", "mpi", "device", "creation",
          "scheduling",
          "reduction", "atomic", "tasking", "other"}
VIEWS = {
    "summary": ["summary"],
    "regions": ["regions"],
    "regions-details": ["regions", "--details"],
    "regions-grouped": ["regions", "--group", "region,duration,function"],
    "regions-window": ["regions", "--from", "100ms", "--to", "200ms"],
    "threads": ["threads"],
    "threads-grouped": ["threads", "--group", "thread,region,state"],
    "locks": ["locks"],
    "tasks": ["tasks"],
    "ranks": ["ranks"],
    "audit": ["audit"],
}


@pytest.mark.parametrize("name", VIEWS)
def test_text(name, golden):
    golden(f"{name}.txt", STORED.view(*VIEWS[name], env={"COLUMNS": 100}))


@pytest.mark.parametrize("width", [60, 80])
@pytest.mark.parametrize("name", VIEWS)
def test_text_fits_the_terminal(name, width):
    lines = STORED.view(*VIEWS[name], env={"COLUMNS": width}).splitlines()
    assert [line for line in lines if len(line) > width or line != line.rstrip()] == []


def test_the_summary_is_one_screen():
    assert len(STORED.view("summary", env={"COLUMNS": 80}).splitlines()) <= 35


PROMISED = {
    "processes": "pid rank command runtime method",
    "regions": "pid name function file line level rank instances team_size elapsed_s "
               "potential_gain_s time durations span_s",
    "threads": "pid tid rank lifetime_s cpu_s preempted_s blocked_s samples sampled_s time",
    "functions": "name module self_s total_s blocked_s idle_blame_s lock_blame_s",
    "lines": "file line self_s total_s",
    "locks": "kind file line acquisitions wait_s hold_s",
    "tasks": "file line count work_s",
}


def test_the_json_has_the_promised_keys():
    exported = STORED.json
    assert (exported["schema"], exported["complete"]) == (1, True)
    assert exported["serial_s"] + exported["parallel_s"] == approx(exported["elapsed_s"])
    for name, keys in PROMISED.items():
        assert exported[name] and all(set(keys.split()) <= set(row) for row in exported[name])
    assert all(set(row["time"]) == STATES for row in exported["regions"] + exported["threads"])
    assert {"trigger", "lost_samples", "incomplete_stacks", "warnings"} <= set(exported["audit"])
    for histogram in "cpu_usage", "concurrency":
        assert sum(exported["histograms"][histogram]) == approx(exported["elapsed_s"])
    assert isinstance(exported["findings"], list) and exported["processes"][0]["rank"] is None


def keys_in(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield key
            if key not in ("counts", "flags"):
                yield from keys_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys_in(inner)


def test_every_key_is_documented():
    documented = set(re.findall(r"`(\w+)(?:\[\])?`", (ROOT / "docs" / "exports.md").read_text()))
    assert set(keys_in(STORED.json)) - documented - STATES == set()


def random_filters(seed):
    chance = random.Random(seed)
    choices = {"--thread": ["0", "1"], "--state": ["work", "wait", "overhead,work"],
               "--region": sorted({region["function"] for region in STORED.json["regions"]}),
               "--from": ["50ms"], "--to": ["250ms"], "--focus": ["main"], "--ignore": ["^relax"]}
    return [word for option in chance.sample(sorted(choices), seed % 3)
            for word in (option, chance.choice(choices[option]))]


@pytest.mark.parametrize("seed", range(15))
def test_views_agree_under_any_filters(seed):
    filters = random_filters(seed)
    exported = STORED.export(*filters)
    by_state = {state: sum(thread["time"][state] for thread in exported["threads"])
                for state in STATES}
    for view in (["threads"], ["regions", "--group", "region"], ["threads", "--group", "state"],
                 ["regions", "--group", "function"], ["regions", "--group", "duration"]):
        rows = STORED.rows(*view, *filters)
        assert {state: sum(row[f"time.{state}"] for row in rows) for state in STATES} == \
            approx(by_state)
    for key in "elapsed_s", "potential_gain_s":
        assert [row[key] for row in STORED.rows("regions", *filters)] == \
            approx([region[key] for region in exported["regions"]])
        assert STORED.rows("summary", *filters)[0][key] == approx(exported[key])
    assert sum(row["wait_s"] for row in STORED.rows("locks", *filters)) == approx(by_state["lock"])
    assert sum(thread["sampled_s"] for thread in exported["threads"]) == \
        approx(sum(row["self_s"] for row in exported["functions"] if row["name"] != "[unsampled]"))


def test_a_regions_parts_sum_to_it():
    for region in STORED.json["regions"]:
        whole = sum(region["time"].values())
        assert whole == approx(region["team_size"] * region["elapsed_s"], rel=1e-3)
        assert sum(sum(part["time"].values()) for part in region["constructs"]) == \
            approx(whole, rel=1e-3)
        assert sum(part["work_s"] for part in region["positions"]) == approx(region["time"]["work"])
        for histogram in "durations", "duration_classes":
            assert sum(part["count"] for part in region[histogram]) == region["instances"]


def test_bands_and_target_can_be_set():
    def bands(*options):
        return [row["band"] for row in STORED.rows("threads", "--table", "histograms", *options)]
    assert bands() == ["idle", "poor", "ideal", "over"]
    assert bands("--target", "1") == ["idle", "ideal", "over", "over"]
    assert bands("--bands", "10,60") == ["idle", "ok", "ideal", "over"]


def edited(tmp_path, *statements):
    path = shutil.copy(STORED.path, tmp_path)
    with sqlite3.connect(path) as profile:
        for statement in ("DELETE FROM raw_checksums", *statements):
            profile.execute(statement)
    return Recording(path)


def test_what_was_not_measured_is_null(tmp_path):
    exported = edited(tmp_path, "UPDATE raw_processes SET method = 0").json
    assert exported["elapsed_s"] > 0
    assert [exported["serial_s"], exported["potential_gain_s"], exported["threads"][0]["time"],
            exported["histograms"]["cpu_usage"]] == [None] * 4
    exported = edited(tmp_path, "UPDATE raw_openings SET instances = -1, span_s = NULL",
                      "UPDATE raw_ledger SET count = -1").json
    region, lock = exported["regions"][0], exported["locks"][0]
    assert [region["instances"], region["durations"], region["span_s"], lock["acquisitions"],
            lock["hold_s"], exported["tasks"][0]["count"]] == [None] * 6


def test_hostile_names_stay_text(tmp_path):
    name = "'=x,\"y\"' || char(27) || '[2J' || char(10) || CAST(x'e9' AS TEXT)"
    profile = edited(tmp_path, f"UPDATE raw_sites SET function = {name}",
                     f"UPDATE raw_threads SET name = {name}, affinity = {name}",
                     f"UPDATE raw_functions SET name = {name}",
                     f"UPDATE raw_processes SET command = {name}, runtime = {name}",
                     f"UPDATE raw_facts SET value = {name}", f"UPDATE raw_events SET name = {name}")
    for view in VIEWS.values():
        for form in "text", "csv":
            text = profile.view(*view, "--format", form)
            assert "\033" not in text and "\\xe9" not in text
        json.loads(profile.view(*view, "--format", "json"))
    assert profile.json["regions"][0]["function"] == '=x,"y"\033[2J\né'
