"""`diff` across an edit and a rebuild."""

import json

import pytest
from support import PROGRAMS, build, ompscope, one, record, scratch_folder

pytestmark = pytest.mark.exclusive


def record_version(*flags, threads=1, source="two_versions.c"):
    return record(build(source, "gcc", *flags), threads=threads, rate=1000).path


def compare(old, new):
    return json.loads(ompscope("diff", old, new, "--format", "json").stdout)


@pytest.fixture(scope="module")
def old():
    return record_version()


@pytest.fixture(scope="module")
def new():
    return record_version("-DEDITED")


def test_changes_survive_moved_lines(old, new):
    tables = compare(old, new)
    functions, regions = tables["functions"]["rows"], tables["regions"]["rows"]
    assert functions[0]["name"] == "changing" and functions[0]["verdict"] == "more"
    assert functions[0]["change_s"] == pytest.approx(0.1, abs=0.025)
    assert one(functions, name="steady")["verdict"] == "noise"
    assert len(regions) == 3
    assert one(regions, verdict="new")["name"].startswith("main ")
    assert max(regions, key=lambda row: row["change_s"])["name"].startswith("step ")
    assert one(tables["states"]["rows"], name="work")["verdict"] == "more"
    assert one(compare(new, old)["regions"]["rows"], verdict="gone")["name"].startswith("main ")


def test_a_region_added_before_others_does_not_shift_their_pairs(old):
    source = scratch_folder() / "two_versions.c"
    added = "#pragma omp parallel\n    BURN_CPU(0.03);\n#pragma omp parallel\n    steady();"
    source.write_text((PROGRAMS / source.name).read_text()
                      .replace("#pragma omp parallel\n    steady();", added))
    regions = compare(old, record_version(source=source))["regions"]["rows"]
    assert len(regions) == 3
    assert one(regions, verdict="new")["new_s"] == min(row["new_s"] for row in regions)


def test_a_profile_does_not_differ_from_itself(old):
    tables = compare(old, old)
    assert {row["verdict"] for key in ("run", "regions", "states", "functions")
            for row in tables[key]["rows"]} == {"noise"}
    assert "Different" not in " ".join(tables["headlines"])


def test_fail_above_is_a_gate(old, new):
    failed = ompscope("diff", old, new, "--fail-above", "10", status=1)
    assert "changing" in failed.stdout and "above the limit of 10%" in failed.stderr
    ompscope("diff", old, new, "--fail-above", "1000")
    ompscope("diff", new, old, "--fail-above", "0")
    ompscope("diff", old, new, "--fail-above", "much", status=2)


def test_other_thread_counts_are_pointed_out(old):
    assert "Different thread counts: 1 before, 2 now." in \
        compare(old, record_version(threads=2))["headlines"]
