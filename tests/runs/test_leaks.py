"""No file that ompscope writes holds a secret, or is open to more users than the source in it."""

import os
import shutil
import stat
import zlib

import pytest

import limits
from support import PROGRAMS, Recording, build, ompscope, record, scratch_folder

SECRET = "made-up-hunter2"


def commands(recording):
    return [row["command"] for row in recording.rows("query", "SELECT command FROM raw_processes")]


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["agent", "outside"])
def test_arguments_are_kept_for_the_typed_command_and_for_openmp_alone(flags):
    program = build("reruns.c", "gcc", *flags)
    script = scratch_folder() / "job.sh"
    script.write_text(f'/bin/true "$HIDDEN"\n{program} log 2 --passes 3 --token="$HIDDEN"\n'
                      'exec /bin/true -p "$HIDDEN"\n')
    recording = record("sh", script, "--password", SECRET, "coarse",
                       env={"HIDDEN": SECRET, "OMP_API_KEY": SECRET})
    assert SECRET.encode() not in recording.path.read_bytes()
    assert set(commands(recording)) - {"sh"} == {
        f"sh {script} --password REDACTED coarse", "/bin/true",
        f"{program} log 2 --passes 3 --token=REDACTED"}


def inflated(data):
    """Whatever can be had by inflating from any position, so that no layout is assumed."""
    for start in range(len(data)):
        try:
            yield zlib.decompressobj(-zlib.MAX_WBITS).decompress(data[start:])
        except zlib.error:
            continue


def test_secrets_never_reach_the_spool():
    script = f"API_KEY={SECRET} /bin/true \"$HIDDEN\"; sleep 0.3; cp *.spool kept # visible"
    folder = record("sh", "-c", script, env={"HIDDEN": SECRET}).path.parent
    spool = (folder / "kept").read_bytes()
    text = spool + b"".join(inflated(spool))
    assert b"# visible" in text and SECRET.encode() not in text


def test_scale_stores_and_prints_no_secret():
    folder = scratch_folder()
    result = ompscope("scale", "-t", "1,2", "-r", 1, "--", build("reruns.c"), "log", "{threads}",
                      f"db://me:{SECRET}@host", cwd=folder)
    files = list((folder / "reruns.scale").iterdir())
    assert len(files) >= 2 and not any(SECRET.encode() in path.read_bytes() for path in files)
    assert SECRET not in result.stdout + result.stderr


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def program_with_source(mode, folder_mode=0o755, group=-1):
    folder = scratch_folder()
    source = folder / "reruns.c"
    shutil.copy(PROGRAMS / source.name, source)
    os.chown(source, -1, group)
    source.chmod(mode)
    folder.chmod(folder_mode)
    return build(source)


@pytest.mark.parametrize("source_mode, folder_mode, expected", [
    (0o644, 0o755, 0o644), (0o600, 0o755, 0o600), (0o640, 0o755, 0o640), (0o644, 0o700, 0o600)])
def test_no_output_is_more_readable_than_the_source(source_mode, folder_mode, expected):
    profile = record(program_with_source(source_mode, folder_mode), "log", umask=0o022).path
    folder = scratch_folder()
    (folder / "older.html").write_text("x" * 5_000_000)
    (folder / "older.html").chmod(0o644)
    for *command, output in [
            ["html", profile, "page.html"], ["html", profile, "older.html"],
            ["export", "json", profile, "run.json"], ["graph", profile, "calls.dot"],
            ["merge", profile.parent, "merged.ompscope"]]:
        ompscope(*command, "-o", output, cwd=folder, umask=0o022)
    assert {mode_of(path) for path in [profile, *folder.iterdir()]} == {expected}
    assert (folder / "older.html").stat().st_size == (folder / "page.html").stat().st_size


def test_a_page_of_several_profiles_is_as_private_as_the_most_private():
    program = program_with_source(0o600)
    public = record(program, "log", options=["--no-source"], umask=0o022).path
    private = record(program, "log", umask=0o022).path
    ompscope("html", public, private, cwd=public.parent, umask=0o022)
    assert (mode_of(public), mode_of(public.parent / "report.html")) == (0o644, 0o600)


@limits.needs("a second group")
def test_another_group_is_not_let_in():
    others = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    program = program_with_source(0o640, group=min(others))
    assert mode_of(record(program, "log", umask=0o022).path) == 0o600


def test_a_recovered_profile_is_as_private_as_its_source():
    script = '"$0" log; sleep 1; cp *.spool kept'
    folder = record("sh", "-c", script, program_with_source(0o600), umask=0o022).path.parent
    ompscope("recover", "kept", "-o", "saved.ompscope", cwd=folder, umask=0o022)
    assert Recording(folder / "saved.ompscope").region("main")
    assert mode_of(folder / "saved.ompscope") == 0o600
