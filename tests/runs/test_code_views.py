"""`top`, `callers` and `stacks` on a recursive task program, and their text on a stored profile."""

import pytest
from support import ROOT, Recording, build, line_of, ompscope, one, record

PUZZLE = ROOT / "examples" / "puzzle.c"
STORED = Recording(ROOT / "tests" / "stored" / "format-1.ompscope")
OWN_FUNCTIONS = {"main", "solve", "find_moves", "list_moves", "lay_piece", "atoi"}
# The weight of a tick or two, as in the C library's start-up code.
STRAY_S = 0.01


@pytest.fixture(scope="module")
def puzzle(cc):
    # On a busy machine, LLVM's runtime would give its CPU away at every wait.
    recording = record(build(PUZZLE, cc), 12, 4, threads=2, rate=1000, env={"KMP_USE_YIELD": 0})
    assert recording.stdout == "368 tilings of 4 x 15\n"
    return recording


def test_top_has_only_the_users_functions_and_states(puzzle):
    rows = puzzle.rows("top")
    others = [row for row in rows if row["name"][0] != "[" and row["name"] not in OWN_FUNCTIONS]
    assert sum(row["self_s"] for row in others) < STRAY_S
    assert not [row["name"] for row in others if row["total_s"] > STRAY_S]
    for name in ("solve", "find_moves", "[OpenMP tasking]", "[OpenMP task_wait]"):
        assert one(rows, name=name)["self_s"] > 0
    assert one(rows, name="solve")["total_share"] <= 1
    work = puzzle.rows("top", "--state", "work", "--region", "main")
    assert one(work, name="solve")["total_share"] > 0.95


def test_callers_name_the_directives(puzzle):
    task, taskwait = line_of(PUZZLE, "omp task "), line_of(PUZZLE, "omp taskwait")
    waits = puzzle.rows("callers", "[OpenMP task_wait]", "--depth", "1")
    assert one(waits, depth=1, name="solve", line=taskwait)["total_s"] > 0
    rows = puzzle.rows("callers", "find_moves", "--fold-recursion")
    assert max(row["depth"] for row in rows if row["total_s"] > STRAY_S) == 2
    assert (rows[1]["name"], rows[1]["line"]) == ("solve", line_of(PUZZLE, "= find_moves("))
    callees = puzzle.rows("callers", "solve", "--callees", "--depth", "2")
    assert f"solve [task puzzle.c:{task}]" in {row["name"] for row in callees}
    assert "--fold-recursion" in puzzle.view("callers", "solve")


def test_stacks_of_recursive_tasks_are_short(puzzle):
    frames = puzzle.rows("stacks", "--focus", "find_moves", "--limit", "1")
    assert len(frames) <= 6 and frames[-1]["name"].startswith("main")
    assert max(frame["repeats"] or 1 for frame in frames) > 3
    assert one(frames, name="solve")["source"] == \
        "int count = find_moves(board, unused, boards, left);"
    drawn = [puzzle.view("stacks", "--random", "20", "--seed", seed) for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_instructions_name_the_runtime_calls(puzzle):
    text = puzzle.view("annotate", "solve", "--asm", "--all")
    assert "find_moves" in text
    assert "GOMP_taskwait" in text or "__kmpc_omp_taskwait" in text


def test_a_hidden_function_is_found_when_asked_for(puzzle):
    assert puzzle.rows("callers", "__libc_start_main", "--callees")[0]["total_s"] > 0


@pytest.mark.parametrize("arguments, hint", [
    (["callers", "slove"], "near matches: solve"),
    (["callers", "find"], "find_moves"),
    (["top", "--by", "colour"], "module"),
    (["top", "--clock", "cycles"], "record --event"),
    (["top", "--clock", "wall", "--by", "idle-blame"], "choose one"),
    (["top", "--region", "slove"], "main puzzle.c:"),
    (["stacks", "--by", "file"], "`top` takes it"),
    (["callers", "solve", "--by", "module"], "`top` takes it"),
    (["annotate", "puzzle.c", "--by", "file"], "`top` takes it"),
    (["annotate", "--region", "main"], "needs FUNCTION [PROFILE]"),
    (["query"], "needs SQL [PROFILE]"),
])
def test_wrong_usage_names_the_way_out(puzzle, arguments, hint):
    result = ompscope(*arguments, puzzle.path, status=2)
    assert hint in result.stderr and result.stdout == ""


def test_top_says_what_debug_information_would_add():
    recording = record(build(PUZZLE, debug=False), 0, 4, threads=1, rate=1000)
    text = recording.view("top")
    assert "solve" in text and "-g" in text and "_omp_fn" not in text
    [region] = recording.json["regions"]
    assert f"main [parallel {region['name'].split()[-1]}]" in \
        {row["name"] for row in recording.rows("top", "--by", "construct")}


def test_templates_fold_into_their_caller_and_overloads_stay_apart(cxx):
    recording = record(build("sorter.cpp", cxx), rate=1000)
    line = line_of("sorter.cpp", "// by value")
    rows = recording.rows("top")
    assert not [row["name"] for row in rows if row["name"].startswith(("std::", "__gnu"))]
    assert one(rows, name="work::order", line=line)["library_call"].startswith("std::sort")
    assert "std::" in recording.view("top", "--frames", "system")
    choice = f"work::order@sorter.cpp:{line}"
    assert choice in ompscope("callers", "order", recording.path, status=2).stderr
    assert recording.rows("callers", choice)[0]["total_s"] == one(rows, line=line)["total_s"]


GOLDEN_VIEWS = {
    "top": "top",
    "top-lines": "top --by line --state work -n 8",
    "top-modules": "top --by module --frames all",
    "top-wall": "top --clock wall --sort total --thread 0",
    "top-idle-blame": "top --by construct,idle-blame",
    "callers": "callers refine",
    "callees": "callers main --callees --fold-recursion",
    "stacks": "stacks -n 4",
    "stacks-lock-blame": "stacks --by lock-blame -n 2",
    "stacks-random": "stacks --random 3",
    "diff": f"diff {STORED.path.name}",
    "folded": "export folded --by construct",
    "dot": "export dot",
}


@pytest.mark.parametrize("name", GOLDEN_VIEWS)
def test_golden_text(golden, name):
    golden(f"{name}.txt", STORED.view(*GOLDEN_VIEWS[name].split(), cwd=STORED.path.parent))
