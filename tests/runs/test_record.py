"""`record` as a command: its arguments, streams, exit statuses and output files."""

import os
import shutil
import stat

import pytest

from support import (OMPSCOPE, build, ompscope, one, record, record_unharmed, Recording, run,
                     scratch_folder)


@pytest.fixture(scope="module")
def small():
    return build("recorder/small.c")


def the_message(result):
    lines = result.stderr.splitlines()
    assert len(lines) == 1 and lines[0].startswith("ompscope: "), result.stderr
    return lines[0]


def test_arguments_input_and_status_pass_through():
    words = ["two words", "", "it's", '"', "-o", "--help", "caf\udce9"]
    script = 'printf "[%s]" "$@"; cat; echo complaint >&2; exit 42'
    recording = record_unharmed("/bin/sh", "-c", script, "sh", *words, stdin="piped", status=42)
    assert recording.stdout.endswith("piped")
    assert recording.stderr.startswith("complaint\n")


def test_the_stored_command_can_be_pasted_into_a_shell():
    recording = record("/bin/echo", "a  b", "it's", "$HOME", "")
    command = recording.rows("query", "SELECT command FROM runs")[0]["command"]
    assert run(["sh", "-c", command]).stdout == recording.stdout


def test_the_program_inherits_what_it_would_have():
    def inherited(*recorder):
        script = 'trap "" CHLD USR1; ulimit -Sn 200; exec "$@" 7</dev/null <&-'
        probe = ("import os, resource, signal; print(os.listdir('/proc/self/fd'),"
                 "resource.getrlimit(resource.RLIMIT_NOFILE), os.sched_getaffinity(0),"
                 "signal.pthread_sigmask(signal.SIG_BLOCK, []), signal.getsignal(signal.SIGCHLD),"
                 "signal.getsignal(signal.SIGUSR1), os.umask(0))")
        return run(["bash", "-c", script, "-", *recorder, "/usr/bin/python3", "-SIc", probe],
                   cwd=scratch_folder()).stdout
    assert inherited(OMPSCOPE, "record", "-q", "--") == inherited()


def test_the_summary_goes_to_standard_error(small):
    recording = record(small, quiet=False)
    assert recording.stdout == '{"total": 10}\n'
    assert "step" in recording.stderr and "run.ompscope" in recording.stderr


def test_default_names_are_numbered_and_nothing_else_is_left(small, tmp_path):
    for _ in range(3):
        ompscope("record", "-q", small, cwd=tmp_path, env={"TMPDIR": tmp_path}, umask=0o027)
    assert sorted(os.listdir(tmp_path)) == ["small.2.ompscope", "small.3.ompscope",
                                            "small.ompscope"]
    assert stat.S_IMODE((tmp_path / "small.ompscope").stat().st_mode) == 0o640


def test_an_existing_file_is_replaced_only_on_request(small, tmp_path):
    path = tmp_path / "kept"
    path.write_text("precious")
    refused = ompscope("record", "-o", path, small, status=125)
    assert "--force" in the_message(refused) and refused.stdout == ""
    ompscope("record", "--force", "-o", path, tmp_path / "absent", status=127)
    assert path.read_text() == "precious"
    ompscope("record", "--force", "-o", path, small)
    assert Recording(path).region("step")["instances"] == 5


@pytest.mark.parametrize("output", ["missing/run.ompscope", "/proc/run.ompscope", "/dev/null", ""])
def test_a_bad_output_is_found_before_the_program_starts(small, output, tmp_path):
    result = ompscope("record", "--force", "-o", output, small, cwd=tmp_path, status=125)
    assert output in the_message(result) and "-o" in result.stderr
    assert result.stdout == "" and os.listdir(tmp_path) == []


def test_a_folder_without_write_permission_is_found_too():
    result = ompscope("record", "echo", "ran", cwd="/usr", unprivileged=True, status=125)
    assert "Permission denied" in the_message(result) and result.stdout == ""


@pytest.mark.parametrize("name, status, hint", [
    ("no-such-program", 127, "PATH"), ("./absent", 127, "No such file"), ("here", 127, "./here"),
    ("./text", 126, "Permission denied"), ("./folder", 126, "directory"),
    ("./orphan", 127, "interpreter"), ("text", 127, "./text is not executable")])
def test_a_program_that_cannot_run_gets_one_message(name, status, hint, tmp_path):
    (tmp_path / "text").write_text("words")
    (tmp_path / "folder").mkdir()
    for script in ("orphan", "here"):
        (tmp_path / script).write_text("#!/no/such/shell\n")
        (tmp_path / script).chmod(0o755)
    assert hint in the_message(ompscope("record", "--", name, cwd=tmp_path, status=status))
    assert not list(tmp_path.glob("*.ompscope*"))


@pytest.mark.parametrize("options", [
    [], ["--rate", "0", "true"], ["--rate", "1,5", "true"], ["--trigger", "magic", "true"],
    ["--duration", "0", "true"], ["--delay", "-1", "true"]])
def test_wrong_usage(options, tmp_path):
    the_message(ompscope("record", *options, cwd=tmp_path, status=2))
    assert os.listdir(tmp_path) == []


def test_the_output_stays_put_when_the_program_changes_folder(small, tmp_path):
    name = "a b:c'\udce9.ompscope"
    ompscope("record", "-o", name, "sh", "-c", f"cd /; exec {small}", cwd=tmp_path)
    assert Recording(tmp_path / name).region("step")["instances"] == 5


def test_a_closed_standard_error_does_not_end_up_in_the_profile(small, tmp_path):
    run(["sh", "-c", 'exec "$@" 2>&-', "-", OMPSCOPE, "record", small], cwd=tmp_path)
    assert Recording(tmp_path / "small.ompscope").json["complete"]


def test_only_openmp_and_launcher_settings_are_stored(small):
    secrets = {"API_TOKEN": "hunter2-a", "SLURM_JWT": "hunter2-b", "PMIX_KEY": "hunter2-c"}
    recording = record(small, env={**secrets, "OMP_SCHEDULE": "guided,4", "MKL_NUM_THREADS": 3})
    facts = recording.rows("query", "SELECT name, value FROM facts WHERE kind = 'environment'")
    assert one(facts, name="OMP_SCHEDULE")["value"] == "guided,4"
    assert one(facts, name="MKL_NUM_THREADS")["value"] == 3
    assert b"hunter2" not in recording.path.read_bytes()


def test_source_text_can_be_left_out(small):
    line = b"reduction(+ : threads)"
    assert line in record(small).path.read_bytes()
    assert line not in record(small, options=["--no-source"]).path.read_bytes()


def test_a_decimal_comma_changes_nothing_but_the_programs_own_output(tmp_path):
    definition = tmp_path / "comma.def"
    definition.write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\n'
                          "END LC_NUMERIC\n")
    run(["localedef", "-c", "-i", definition, tmp_path / "comma"], status=None)
    locale = {"LOCPATH": tmp_path, "LC_ALL": None, "LANG": "C", "LC_NUMERIC": "comma"}
    recording = record("/usr/bin/printf", "%.1f", "2", options=["--delay", "0.5"], env=locale)
    assert recording.stdout == "2,0"
    table = recording.view("query", "SELECT 1.5 AS x", "--format", "csv", env=locale)
    assert table.split() == ["x", "1.5"]


@pytest.mark.parametrize("folder", ["with space", "with:colon", "with$LIB"])
def test_an_installation_that_the_loader_cannot_name(small, folder, tmp_path):
    prefix = tmp_path / folder
    shutil.copytree(OMPSCOPE.parents[1] / "lib" / "ompscope", prefix / "lib" / "ompscope")
    (prefix / "bin").mkdir()
    moved = shutil.copy(OMPSCOPE, prefix / "bin")
    result = run([moved, "record", "-q", "sh", "-c", f"{small}; true"], cwd=tmp_path)
    assert "ld.so" not in result.stderr
    assert Recording(tmp_path / "sh.ompscope").region("step")["instances"] == 5


def test_a_missing_agent_is_explained(tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(OMPSCOPE, tmp_path / "bin")
    assert "libompscope-agent.so" in the_message(run([alone, "record", "true"], status=125))


@pytest.mark.exclusive
def test_delay_and_duration_bound_the_samples():
    recording = record(build("recorder/phases.c"), rate=1000,
                       options=["--delay", "0.38", "--duration", "150ms"])
    sampled = {row["name"] for row in recording.json["functions"] if row["self_s"] > 0}
    assert sampled & {"early", "middle", "late"} == {"middle"}
    pauses = recording.rows("query", "SELECT from_s, to_s FROM phases WHERE paused ORDER BY 1")
    edges = [edge for pause in pauses for edge in pause.values()]
    assert edges == pytest.approx([0, 0.38, 0.53, recording.json["elapsed_s"]], abs=0.04)
