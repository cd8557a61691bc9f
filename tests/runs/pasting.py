"""Pastes each line that a finding offers into a copy of its test program, and runs that.

support.py notes every such line in a profile that a test reads. conftest.py has them checked once
the test is over, so that this disturbs none of its timings.
"""

import math
import re
import shutil
from pathlib import Path

import support

_checked = set()


def build_with_lines(command, findings):
    """Compiles copies of the sources that have the findings' lines, and gives the binary."""
    folder = support.scratch_folder()
    sources = {Path(word) for word in command if re.search(r"\.(c|cpp|cc|f|f90)$", word, re.I)}
    # A source finds the headers beside it first, so it is copied even if only a header changes.
    for source in sources | {Path(row["file"]) for row in findings}:
        shutil.copy(source, folder)
    for row in findings:
        copy = folder / Path(row["file"]).name
        lines = copy.read_bytes().split(b"\n")
        lines[row["line"] - 1] = row["rewritten"].encode()
        copy.write_bytes(b"\n".join(lines))
    words = [folder / Path(word).name if Path(word) in sources else word for word in command]
    support.run([*words, *(f"-I{source.parent}" for source in sources), "-o", "pasted"], cwd=folder)
    return folder / "pasted"


def result_in(output):
    """The words of a program's output. Its lines of JSON say how it ran, and are no result."""
    return re.findall(r"[^\s,;=]+", re.sub(r"^{.*$", "", output, flags=re.M))


def agree(word, other):
    """A reduction of real numbers may round differently."""
    try:
        return word == other or "." in word and math.isclose(float(word), float(other),
                                                             rel_tol=1e-6)
    except ValueError:
        return False


def assert_same_result(recording, binary, pasted):
    expected, got = result_in(recording.stdout), result_in(recording.run_again(pasted))
    if len(got) == len(expected) and all(map(agree, expected, got)):
        return
    # Only what the unchanged program prints twice is its result.
    again = result_in(recording.run_again(binary))
    if len(again) == len(expected):
        assert len(got) == len(expected)
        assert [(word, new) for word, same, new in zip(expected, again, got)
                if word == same and not agree(word, new)] == [], "the result changed"


def check_offered_lines():
    """Each line must compile. Where its run can be repeated, it must also keep the result."""
    offers, support.OFFERS[:] = support.OFFERS[:], []
    for recording, binary, findings in offers:
        # The chunk size follows the timings of each run.
        lines = (binary, binary == recording.program, frozenset(
            (row["file"], row["line"], re.sub(r"\d+", "", row["rewritten"])) for row in findings))
        if lines in _checked:
            continue
        _checked.add(lines)
        pasted = build_with_lines(support.BUILD_COMMANDS[binary], findings)
        if binary == recording.program:
            assert_same_result(recording, binary, pasted)
