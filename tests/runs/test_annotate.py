"""`annotate` puts measured time on the right lines, instructions, blocks and loops."""

import itertools
import json
import os
import shutil

import pytest

from support import (PROGRAMS, ROOT, Recording, build, line_of, ompscope, one, record, run,
                     scratch_folder)

SOURCE = "annotated.c"
CACHE_MISS = ROOT / "examples" / "cache_miss.c"


@pytest.fixture(scope="module")
def annotated(cc):
    # At higher rates the kernel's time for delivering samples grows, and falls on lines in lumps.
    return record(build(SOURCE, cc), threads=1, rate=500)


def tables(recording, *arguments):
    document = json.loads(recording.view("annotate", *arguments, "--format", "json"))
    return {key: table["rows"] for key, table in document.items() if key != "headlines"}


def own_line(rows, mark, source=SOURCE):
    return one(rows, depth=0, line=line_of(source, mark))


def own_lines(rows):
    """A stray sample may add a row for code that has no line."""
    return [row for row in rows if row["depth"] == 0 and row["line"]]


def inlined_at(rows, mark):
    below = rows[rows.index(own_line(rows, mark)) + 1:]
    return list(itertools.takewhile(lambda row: row["depth"] > 0, below))


def near(seconds):
    return pytest.approx(seconds, abs=0.025)


def test_each_line_has_its_own_time_and_its_callees(annotated):
    rows, truth = tables(annotated, "kernel")["lines"], annotated.truth
    assert own_line(rows, "// own work")["total_s"] == near(truth["own"])
    assert own_line(rows, "// the body")["total_s"] == near(truth["body"])
    call = own_line(rows, "// the call")
    assert (call["self_s"], call["total_s"]) == (near(0), near(truth["callee"]))
    assert call["callee"] == "helper"
    assert [row["line"] for row in own_lines(rows)] == list(
        range(line_of(SOURCE, "void kernel"), line_of(SOURCE, "// the body") + 2))


def test_inlined_code_stands_under_each_of_its_calls(annotated):
    rows = tables(annotated, "kernel")["lines"]
    for call in "first", "second":
        inlined = one(inlined_at(rows, f"// {call} inlined call"), function="polish", depth=1,
                      line=line_of(SOURCE, "// inlined work"))
        assert inlined["total_s"] == near(annotated.truth[call])
    alone = own_line(tables(annotated, "polish")["lines"], "// inlined work")
    assert alone["total_s"] == near(annotated.truth["first"] + annotated.truth["second"])


def test_a_region_and_a_file_can_be_annotated(annotated):
    region = tables(annotated, f"{SOURCE}:{line_of(SOURCE, '// the region')}")["lines"]
    assert own_line(region, "// the body")["total_s"] == near(annotated.truth["body"])
    assert own_lines(region)[0]["line"] == line_of(SOURCE, "// the region")
    whole = tables(annotated, SOURCE)["lines"]
    assert [row["source"] for row in own_lines(whole)] == \
        (PROGRAMS / SOURCE).read_text().splitlines()


@pytest.mark.parametrize("filters", [[], ["--from", "0.2"], ["--ignore", "helper"]])
def test_lines_instructions_and_blocks_agree_with_top(annotated, filters):
    top = annotated.rows("top", "--frames", "all", *filters)
    for function in "kernel", "nest", "brief":
        listing = tables(annotated, function, "--frames", "all", *filters)
        listing |= tables(annotated, function, "--asm", "--frames", "all", *filters)
        own = sum(row["self_s"] for row in listing["lines"] if row["depth"] == 0)
        assert own == pytest.approx(one(top, name=function)["self_s"], abs=1e-6)
        for table in "instructions", "blocks":
            assert sum(row["self_s"] for row in listing[table]) == \
                pytest.approx(sum(row["self_s"] for row in listing["lines"]), abs=1e-6)


def test_loops_nest_and_a_jump_back_from_a_rare_path_is_none(annotated):
    listing = tables(annotated, "nest", "--asm")
    outer, inner = listing["loops"]
    assert (outer["depth"], outer["line"]) == (1, line_of(SOURCE, "// outer loop"))
    assert (inner["depth"], inner["line"]) == (2, line_of(SOURCE, "// inner loop"))
    assert outer["total_s"] >= inner["total_s"] > inner["self_s"]
    assert inner["total_s"] == near(one(annotated.rows("top"), name="nest")["total_s"])
    calls = [row for row in listing["instructions"] if row["target"] == "brief"]
    assert {inner["address"], None} <= {row["loop"] for row in calls}
    assert "puts" in {row["target"] for row in listing["instructions"]}


def test_time_on_braces_is_entry_and_return(annotated):
    roles = {row["line"]: row["role"] for row in tables(annotated, "brief")["lines"] if row["role"]}
    assert roles == {line_of(SOURCE, "// opening brace"): "entry",
                     line_of(SOURCE, "// closing brace"): "return"}


def test_skid_names_the_load_that_misses_the_cache(cc):
    recording = record(build(CACHE_MISS, cc), 30000, threads=1, rate=1000)
    listing = tables(recording, "follow")
    load = line_of(CACHE_MISS, "record = links[record]")
    hottest = max(listing["lines"], key=lambda row: row["self_s"])
    # A processor that reports the slow instruction itself needs no mark.
    assert hottest["line"] == load or hottest["skid_line"] == load
    if hottest["line"] != load:
        assert f"probably the load at line {load}" in recording.view("annotate", "follow")
    assert listing["loops"][-1]["self_s"] > 0.95 * sum(row["self_s"] for row in listing["lines"])


def test_a_stripped_library_has_instructions_and_loops():
    recording = record(build("names_waits.c", "gcc"), env={"OMP_WAIT_POLICY": "active"})
    spin = next(row for row in recording.rows("top", "--frames", "all")
                if row["module"] == "libgomp.so.1")
    listing = tables(recording, spin["name"], "--asm")
    assert sum(row["self_s"] for row in listing["instructions"]) == pytest.approx(spin["self_s"])
    assert max(row["self_s"] for row in listing["loops"]) > 0.9 * spin["self_s"]
    assert "head of a loop" in recording.view("annotate", spin["name"])


@pytest.mark.parametrize("arguments, message", [
    (["kernal"], "near matches: kernel"),
    ([f"{SOURCE}:1"], "no directive and has no samples"),
    (["kernel", "--source-map", "old"], "OLD=NEW"),
])
def test_a_wrong_request_gets_one_message(annotated, arguments, message):
    result = ompscope("annotate", *arguments, annotated.path, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("name, arguments", [
    ("annotate", "tally"),
    ("annotate-inlined", "compute"),
    ("annotate-asm", "compute --asm"),
    ("annotate-region", "example.c:30 --by idle-blame"),
])
def test_golden_text(golden, name, arguments):
    stored = Recording(ROOT / "tests" / "stored" / "format-1.ompscope")
    golden(f"{name}.txt", stored.view("annotate", *arguments.split()))


AWKWARD = (b'#include "truth.h"\r\n'
           b"int main(void)\r\n"
           b"{\r\n"
           b"\tBURN_CPU(0.05);\t/* d\xe9j\xe0 vu \x1b[31m */\r\n"
           b"\treturn 0;\r\n"
           b"}")
SHOWN = "4          BURN_CPU(0.05); /* déjà vu ?[31m */\n"


@pytest.fixture
def awkward():
    """The path of a source file of its own, with the program beside it."""
    source = scratch_folder() / "old tree" / "awkward.c"
    source.parent.mkdir()
    source.write_bytes(AWKWARD)
    run(["gcc", "-O2", "-g", f"-I{PROGRAMS}", source, "-o", source.with_suffix("")])
    return source


def test_latin_1_crlf_and_tabs_show_right_after_the_source_is_gone(awkward):
    recording = record(awkward.with_suffix(""))
    shutil.rmtree(awkward.parent)
    text = recording.view("annotate", "main")
    assert SHOWN in text and "changed" not in text


def test_changed_source_is_flagged_and_a_map_finds_the_original(awkward):
    moved = shutil.copytree(awkward.parent, awkward.parent.with_name("new tree"))
    awkward.write_bytes(b"\n" + AWKWARD)
    later = awkward.with_suffix("").stat().st_mtime + 1
    os.utime(awkward, (later, later))
    recording = record(awkward.with_suffix(""))
    text = " ".join(recording.view("annotate", "main").split())
    assert "changed after the program was built" in text
    assert SHOWN in recording.view("annotate", "main", "--source-map", f"{awkward.parent}/={moved}")


def test_missing_source_leaves_line_numbers_and_says_what_to_do(awkward):
    moved = awkward.parent.with_name("new tree")
    awkward.parent.rename(moved)
    recording = record(moved / "awkward")
    assert one(tables(recording, "main")["lines"], depth=0, line=4)["total_s"] > 0
    assert "--source-map" in recording.view("annotate", "main")
    # A map goes by whole folder names.
    partial = f"{str(awkward.parent)[:-2]}={str(moved)[:-2]}"
    assert SHOWN not in recording.view("annotate", "main", "--source-map", partial)
    assert SHOWN in recording.view("annotate", "main", "--source-map", f"{awkward.parent}={moved}")
