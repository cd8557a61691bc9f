"""What all commands share: help, usage errors, finding the profile, and writing the output."""

import contextlib
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from support import OMPSCOPE, ROOT, environment, ompscope, run

STORED = ROOT / "tests" / "stored" / "format-1.ompscope"
SHARE = OMPSCOPE.parents[1] / "share"
COMMANDS = sorted(path.stem for path in (ROOT / "src" / "cli" / "commands").glob("*.c"))


def options_of(command):
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", ompscope(command, "--help").stdout, re.M))


def one_message(*arguments, status, **options):
    result = ompscope(*arguments, status=status, **options)
    assert result.stdout == "" and re.fullmatch(r"ompscope: .*\n", result.stderr), result.stderr
    return result.stderr


def test_the_overview_lists_every_command():
    listed = re.findall(r"^  (\w+)  +\w", ompscope("--help").stdout, re.M)
    assert sorted(listed) == COMMANDS
    assert ompscope(status=2).stderr.startswith("Usage:")
    assert re.fullmatch(r"ompscope \d+\.\d+\.\d+\n", ompscope("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_uses_real_options(command):
    text = ompscope(command, "--help", env={"COLUMNS": 80}).stdout
    assert text == ompscope("help", command, env={"COLUMNS": 80}).stdout
    prose, examples = re.split(r"\nExamples?\n", text)
    assert max(map(len, prose.splitlines()[1:])) <= 80
    uses = re.findall(rf"ompscope {command}\b(.*?)(?: -- | \| |$)", examples, re.M)
    assert uses
    for use in uses:
        assert {word for word in shlex.split(use) if word.startswith("--")} <= options_of(command)


@pytest.mark.parametrize("arguments, words", [
    (["sumary"], "no command"),
    (["/bin/true"], "ompscope record -- /bin/true"),
    (["regions", "--no-such"], "no option --no-such"),
    (["regions", "-Z"], "no option -Z"),
    (["regions", "--format"], "needs a value"),
    (["regions", "--format", "xml"], "text|csv|json"),
    (["regions", "--all=yes"], "takes no value"),
    (["regions", "--limit", "2.5"], "whole number"),
    (["regions", "--group", "region,colour"], "not 'colour'"),
    (["regions", "--group", "rank,rank"], "twice"),
    (["regions", "--durations", "5ms,1ms"], "rising times"),
    (["threads", "--bands", "90,50"], "rising percentages"),
    (["threads", "--target", "nan"], "takes a number"),
    (["threads", STORED, "more"], "too many"),
    (["threads", STORED, "--table", "nope"], "histograms"),
    (["threads", STORED, "--thread", "99"], "99"),
    (["audit", STORED, "--function", "no_such_function"], "no_such_function"),
    (["export"], "FORMAT"),
    (["export", "\033[2Jyaml"], "'?[2Jyaml' is no format; there are"),
])
def test_wrong_usage_gets_one_message(arguments, words):
    assert words in one_message(*arguments, status=2)


def test_a_bad_profile_gets_one_message(tmp_path):
    assert "ompscope record" in one_message("summary", status=1, cwd=tmp_path)
    assert "absent" in one_message("summary", tmp_path / "absent", status=1)
    (tmp_path / "notes.ompscope").write_text("no profile\n")
    assert "notes.ompscope" in one_message("summary", status=1, cwd=tmp_path)


def test_the_newest_profile_is_the_default(tmp_path):
    for age, name in enumerate(["b", "c", "a"]):
        shutil.copy(STORED, tmp_path / f"{name}.ompscope")
        os.utime(tmp_path / f"{name}.ompscope", (0, 1000 - age))
    assert "b.ompscope" in ompscope("summary", cwd=tmp_path).stdout


def test_an_export_replaces_no_profile_and_reports_a_full_disk(tmp_path):
    copy = shutil.copy(STORED, tmp_path)
    assert "is a profile" in one_message("export", "json", STORED, "-o", copy, status=1)
    assert open(copy, "rb").read() == STORED.read_bytes()
    assert "No space" in one_message("export", "json", STORED, "-o", "/dev/full", status=1)
    assert "No space" in run(["sh", "-c", '"$0" summary "$1" >/dev/full', OMPSCOPE, STORED],
                             status=1).stderr


@pytest.mark.parametrize("restore_signals, status", [(True, -signal.SIGPIPE), (False, 0)])
def test_a_closed_pipe_ends_quietly(restore_signals, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([OMPSCOPE, "export", "json", STORED], stdout=writer,
                            stderr=subprocess.PIPE, restore_signals=restore_signals)
    os.close(writer)
    assert (result.returncode, result.stderr) == (status, b"")


def on_a_terminal(**env):
    ours, theirs = pty.openpty()
    subprocess.run([OMPSCOPE, "summary", STORED], stdout=theirs, env=environment(env=env))
    os.close(theirs)
    text = b""
    # A terminal passes its text on in pieces, and ends it with an error.
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 1 << 16):
            text += piece
    os.close(ours)
    return text


def test_colour_is_for_terminals_and_unicode_for_its_locales():
    assert b"\033[1m" in on_a_terminal(TERM="xterm")
    assert b"\033" not in on_a_terminal(TERM="xterm", NO_COLOR=1) + on_a_terminal(TERM="dumb")
    assert "\033" not in ompscope("summary", STORED, env={"TERM": "xterm"}).stdout
    for view in "summary", "regions", "threads", "audit", "tasks":
        assert ompscope(view, STORED, "--explain", env={"LC_ALL": "C"}).stdout.isascii()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_has_every_option_and_no_fault(command):
    page = run(["groff", "-k", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=999n", "-rHY=0",
                SHARE / "man" / "man1" / f"ompscope-{command}.1"])
    assert page.stderr == ""
    assert options_of(command) <= set(re.findall(r"--[\w-]+", page.stdout))
    assert f"ompscope\\-{command} (1)" in (SHARE / "man" / "man1" / "ompscope.1").read_text()


@pytest.mark.parametrize("part, page", [("commands.md", "commands.md"),
                                        ("warnings.md", "trust.md")])
def test_a_generated_page_is_current(request, part, page):
    made, kept = (SHARE / part).read_text(), ROOT / "docs" / page
    heading = made.splitlines(keepends=True)[0]
    written_by_hand, _, _ = kept.read_text().partition(heading)
    if request.config.getoption("--update-golden", False):
        kept.write_text(written_by_hand + made)
    assert kept.read_text() == written_by_hand + made, "if intended, pass --update-golden"


COMPLETIONS = [("ompscope regi", {"regions"}),
               ("ompscope regions --gro", {"--group"}),
               ("ompscope threads --format ", {"text", "csv", "json"}),
               ("ompscope export js", {"json"})]


@pytest.mark.parametrize("line, expected", COMPLETIONS)
def test_bash_completes(line, expected):
    script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ompscope; echo ${COMPREPLY[@]}'
    result = run(["bash", "-c", script, SHARE / "bash-completion" / "completions" / "ompscope",
                  *line.split(" ")])
    assert set(result.stdout.split()) == expected


# An interactive shell, in which Tab completes and then reports what the line has become.
ZSH_SCRIPT = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey "^T" show'
zpty -w shell 'zle-line-init() { print REA""DY }; zle -N zle-line-init'
zpty -r shell output '*READY*'
for line in "${@:2}"; do
    zpty -w -n shell "$line"$'\t\C-t'
    zpty -r shell output '*<<*>>*'
    print -r -- ${${output##*<<}%%>>*}
done
"""


def test_zsh_completes():
    lines = {"ompscope regi": "ompscope regions ",
             "ompscope regions --gro": "ompscope regions --group=",
             "ompscope threads --format=c": "ompscope threads --format=csv ",
             "ompscope export js": "ompscope export json ",
             "ompscope record --spa": "ompscope record --span "}
    result = run(["zsh", "-f", "-c", ZSH_SCRIPT, "zsh", SHARE / "zsh" / "site-functions", *lines],
                 env={"TERM": "xterm"})
    assert result.stdout.splitlines() == list(lines.values())
