"""`diff` across an edit and a rebuild."""

import json

import pytest
from support import PROGRAMS, Recording, build, ompscope, one, record, scratch_folder

pytestmark = pytest.mark.exclusive


def record_version(*flags, threads=1, source="two_versions.c"):
    return record(build(source, "gcc", *flags), threads=threads, rate=1000).path


def record_repeats(*flags):
    folder = scratch_folder() / "runs"
    ompscope("record", "-q", "--repeat", 4, "--rate", 1000, "-o", folder, "--",
             build("two_versions.c", "gcc", *flags), threads=1)
    return folder


def compare(*operands):
    return json.loads(ompscope("diff", *operands, "--format", "json").stdout)


@pytest.fixture(scope="module")
def old():
    return record_version()


@pytest.fixture(scope="module")
def new():
    return record_version("-DEDITED")


def test_changes_survive_moved_lines(old, new):
    tables = compare(old, new)
    functions, regions = tables["functions"]["rows"], tables["regions"]["rows"]
    assert functions[0]["name"] == "changing"
    assert functions[0]["change_s"] == pytest.approx(0.1, abs=0.025)
    assert len(regions) == 3
    assert one(regions, verdict="new")["name"].startswith("main ")
    assert max(regions, key=lambda row: row["change_s"])["name"].startswith("step ")
    assert one(tables["states"]["rows"], name="work")["change_s"] > 0.1
    assert one(compare(new, old)["regions"]["rows"], verdict="gone")["name"].startswith("main ")


def test_a_region_added_before_others_does_not_shift_their_pairs(old):
    source = scratch_folder() / "two_versions.c"
    added = "#pragma omp parallel\n    BURN_CPU(0.03);\n#pragma omp parallel\n    steady();"
    source.write_text((PROGRAMS / source.name).read_text()
                      .replace("#pragma omp parallel\n    steady();", added))
    regions = compare(old, record_version(source=source))["regions"]["rows"]
    assert len(regions) == 3
    assert one(regions, verdict="new")["new_s"] == min(row["new_s"] for row in regions)


def test_one_run_a_side_has_no_margin_and_one_binary_is_named_as_such(old):
    tables = compare(old, record_version())
    assert {(row["margin_s"], row["verdict"]) for key in ("run", "regions", "states", "functions")
            for row in tables[key]["rows"]} == {(None, None)}
    headlines = " ".join(tables["headlines"])
    assert "cannot be told from noise" in headlines and "the same binary" in headlines
    assert "Different" not in headlines


def test_other_programs_and_commands_are_pointed_out(old, new):
    headlines = " ".join(compare(old, new)["headlines"])
    assert "Different programs: two_versions (build id" in headlines
    assert "Different commands" in headlines and "same binary" not in headlines


def test_repeats_give_means_margins_and_verdicts():
    old, new = record_repeats(), record_repeats("-DEDITED")
    tables = compare(old, new)
    assert "means of 4 old runs and 4 new" in tables["headlines"][1]
    times = [Recording(path).json["elapsed_s"] for path in old.iterdir()]
    elapsed = one(tables["run"]["rows"], name="elapsed")
    assert elapsed["old_s"] == pytest.approx(sum(times) / 4, rel=1e-4) and elapsed["margin_s"] > 0
    changing = one(tables["functions"]["rows"], name="changing")
    assert changing["verdict"] == "more" and changing["change_s"] == pytest.approx(0.1, abs=0.025)
    # One unchanged row in twenty exceeds its 95% margin, so its verdict is not known beforehand.
    steady = one(tables["functions"]["rows"], name="steady")
    assert steady["change_s"] == pytest.approx(0, abs=0.025)
    assert (steady["verdict"] == "noise") == (abs(steady["change_s"]) <= steady["margin_s"])
    assert {row["verdict"] for row in compare(old, old)["functions"]["rows"]} == {"noise"}
    files = [sorted(folder.iterdir()) for folder in (old, new)]
    assert compare(*files[0], *files[1]) == compare(*files[0], "vs", *files[1]) == tables
    assert "different programs" in ompscope("diff", old, new, "vs", new, status=2).stderr


def test_fail_above_is_a_gate(old, new):
    failed = ompscope("diff", old, new, "--fail-above", "10", status=1)
    assert "changing" in failed.stdout and "above the limit of 10%" in failed.stderr
    ompscope("diff", old, new, "--fail-above", "1000")
    ompscope("diff", new, old, "--fail-above", "0")
    ompscope("diff", old, new, "--fail-above", "much", status=2)


def test_other_thread_counts_are_pointed_out(old):
    assert "Different thread counts: 1 before, 2 now." in \
        compare(old, record_version(threads=2))["headlines"]
