"""`tune --build`: what it proves, what it rejects, and that the user's folder stays as it was."""

import json
import os
import re

import pytest

from support import build, compiler_command, ompscope, one, record, run, scratch_folder

# A quarter of the iterations sleep, and a static schedule gives them all to one thread.
SOURCE = """#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
\tlong sum = 0;
\t#pragma omp parallel for \\
\t\treduction(+:sum) num_threads(4) // uneven
\tfor (int i = 0; i < 16; i++) {
\t\tusleep(i < 4 ? 30000 : 0);
\t\tsum += i;
\t}
#ifdef WRONG
\tsum++;
#endif
#ifdef INTERRUPT
\tkill(getppid(), SIGINT);
#endif
\tprintf("process %d: sum %ld\\n", getpid(), sum);
}
"""
ATOMIC_SUM = """#include <cstdio>
int main()
{
    long sum = 0, count = 4000000;
#pragma omp parallel for default(none) shared(sum, count)
    for (long i = 0; i < count; i++) {
#pragma omp atomic
        sum += i % 7;
    }
    std::printf("%ld\\n", sum);
}
"""
MAKEFILE = """EXTRA = $(subst -O3,$(O3),$(subst -march=native,--no-such-flag,$(FLAGS)))
app: my\\ loop.c
\tgcc -g -fopenmp $(EXTRA) "$<" -o $@
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.13)
project(app C)
add_executable(app "my loop.c")
"""


def project(line_end="\n"):
    folder = scratch_folder()
    (folder / "my loop.c").write_bytes(SOURCE.replace("\n", line_end).encode())
    (folder / "Makefile").write_text(MAKEFILE)
    return folder


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


def tune(folder, command, *options, program="./app", status=0):
    """Gives the result and the folder of -o."""
    before, output, temporary = contents(folder), scratch_folder(), scratch_folder()
    result = ompscope("tune", "--build", command, "-o", output, *options, "--", program, cwd=folder,
                      env={"OMP_WAIT_POLICY": "passive", "TMPDIR": temporary}, status=status)
    assert contents(folder) == before
    assert not os.listdir(temporary)
    return result, output


def test_an_edit_is_proved_and_each_rejection_has_its_reason():
    folder = project("\r\n")
    result, output = tune(folder, "make O3=-DWRONG FLAGS='{flags}'", "--format", "json")
    report = json.loads(result.stdout)
    wrong, broken = (one(report["trials"]["rows"], tried=flag) for flag in ("-O3", "-march=native"))
    assert wrong["outcome"] == "result differs" and "121 in place of 120" in wrong["detail"]
    assert broken["outcome"] == "does not build" and "--no-such-flag" in broken["detail"]
    assert report["result"]["rows"][0]["confirmed"] and report["result"]["rows"][0]["checked"]
    assert json.loads((output / "tune.json").read_text()) == report
    assert "95% interval" in (output / "fix.txt").read_text()
    run(["patch", "-p1", "-i", output / "fix.patch"], cwd=folder)
    patched = (folder / "my loop.c").read_bytes().decode()
    rest, count = re.subn(r" schedule\(dynamic, [^)]*\)(?= // uneven)", "", patched)
    assert count == 1 and rest == SOURCE.replace("\n", "\r\n")


def test_ctrl_c_keeps_the_edit_under_a_name_that_claims_nothing():
    result, output = tune(project(), "make O3=-DINTERRUPT FLAGS='{flags}'", status=130)
    assert "kept" in result.stdout and "untried" in result.stdout
    assert "schedule(" in (output / "unconfirmed.patch").read_text()
    assert not (output / "fix.patch").exists()


def test_cmake_needs_a_folder_of_its_own_and_the_check_decides():
    folder = project()
    (folder / "Makefile").unlink()
    (folder / "CMakeLists.txt").write_text(CMAKE_LISTS)
    (folder / "build").mkdir()
    (folder / "build" / "CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={folder}\n")
    result, _ = tune(folder, "cmake --build build", program="build/app", status=1)
    assert "CMakeCache.txt" in result.stderr and "cmake -B" in result.stderr
    # The check passes only for the baseline's program, which the first build sets aside.
    result, output = tune(
        folder, "cmake -B new -G Ninja -DCMAKE_C_FLAGS='-g -fopenmp' && cmake --build new && "
        "{ test -e first || cp new/app first; }",
        "--check", "grep -q 'sum 120' && cmp new/app first", "--format", "json", program="new/app")
    trials = json.loads(result.stdout)["trials"]["rows"]
    edits = [trial for trial in trials if "loop.c" in trial["tried"]]
    assert edits and all("--check exited with status 1" in trial["detail"] for trial in edits)
    assert not (output / "fix.patch").exists()


@pytest.mark.parametrize("way, status, message", [
    ("command", 2, "relative paths"), ("makefile", 1, "Makefile:1 names"),
    ("link", 1, "the link objects"), ("stale", 1, "not from its copy"),
    ("failure", 1, "no such rule")])
def test_a_build_that_does_not_use_the_copy_is_refused(way, status, message):
    folder = project()
    if way == "makefile":
        (folder / "Makefile").write_text(f"app: ; touch {folder}/app\n")
    elif way == "link":
        (folder / "objects").symlink_to(scratch_folder())
    elif way == "stale":
        run(["make"], cwd=folder)
    command = {"command": f"make -C {folder}", "stale": "true",
               "failure": "echo no such rule; false"}.get(way, "make")
    assert message in tune(folder, command, status=status)[0].stderr


def test_a_path_that_only_ends_like_the_folders_is_not_refused():
    folder = project()
    result, _ = tune(folder, f"echo sub{folder} $(pwd){folder}; false", status=1)
    assert "the build failed" in result.stderr


def test_an_atomic_sum_as_a_reduction_builds_and_keeps_the_result():
    folder = scratch_folder()
    (folder / "sum.cpp").write_text(ATOMIC_SUM)
    compile_it = " ".join(compiler_command("clang++")) + " -O2 -g -fopenmp sum.cpp -o app"
    trials = json.loads(tune(folder, compile_it, "--format", "json")[0].stdout)["trials"]["rows"]
    # Whether it is faster depends on what else the machine does.
    edit = one(trials, tried="sum.cpp:5 reduction(+:sum)")
    assert edit["outcome"] in ("kept", "not needed", "within noise", "no faster")


def test_advice_as_a_compilers_warnings():
    source = project() / "my loop.c"
    recording = record(build(source), env={"OMP_WAIT_POLICY": "passive"})
    lines = ompscope("advise", "--format", "gcc", recording.path).stdout.splitlines()
    assert any(line.startswith(f"{source}:9: warning: ") for line in lines)
    assert all(re.match(r"(.+:\d+|ompscope): (warning|note): \S", line) for line in lines)
