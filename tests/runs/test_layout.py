"""The source tree's own rules: includes, circles of files, unique type tags, a file's length."""

import re
import subprocess
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest

from support import OMPSCOPE, ROOT

# Each folder may include base, itself and those that it lists, which all come before it.
USES = {
    "base": [],
    "protocol": [],
    "unwind": [],
    "agent": ["protocol", "unwind"],
    "symbols": ["protocol"],
    "profile": ["protocol"],
    "model": ["protocol", "symbols", "profile"],
    "host": ["protocol", "unwind", "symbols"],
    "stream": ["protocol", "profile", "model", "host"],
    "outside": ["protocol", "unwind", "symbols", "host", "stream"],
    "record": ["protocol", "symbols", "profile", "model", "host", "stream", "outside"],
    "query": ["protocol", "profile", "symbols"],
    "analysis": ["protocol", "symbols", "profile", "query"],
    "report": ["protocol", "query", "analysis"],
    "cli": ["protocol", "profile", "host", "stream", "outside", "record", "query", "analysis",
            "report"],
}
BUILD = OMPSCOPE.parent.parent
SOURCES = sorted((ROOT / "src").rglob("*.[ch]"))


def test_each_folder_includes_only_what_it_may_use():
    folders = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    assert folders == set(USES)
    forbidden = []
    for source in SOURCES:
        folder = source.relative_to(ROOT / "src").parts[0]
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            used = header.split("/")[0]
            if used == ".." or used in set(USES) - {"base", folder, *USES[folder]}:
                forbidden.append(f"{source.relative_to(ROOT)} includes {header}")
    assert forbidden == []


def test_folders_form_no_circle():
    order = list(USES)
    assert [(folder, used) for folder in USES for used in USES[folder]
            if order.index(used) >= order.index(folder)] == []


def symbols_of(paths, *options):
    """Pairs of a file's path and a symbol's name."""
    listing = subprocess.run(["nm", "--portability", "--print-file-name", *options, *paths],
                             check=True, text=True, capture_output=True).stdout
    return re.findall(r"^(.*): (\w+)", listing, re.M)


def uses_within(folder):
    """For each C file of the folder, the other files whose functions or data it uses."""
    top, objects = ROOT / "src" / folder, BUILD / "src" / folder / "CMakeFiles" / f"{folder}.dir"
    names = [source.relative_to(top) for source in top.rglob("*.c")]
    built = {f"{objects / name}.o": str(name) for name in names
             if (objects / f"{name}.o").exists()}
    assert built
    # The agent's hooks have the names of libc's functions, and a call of those is not of the hook.
    agent = BUILD / "lib" / "ompscope" / "libompscope-agent.so"
    hooks = {symbol for _, symbol in symbols_of([agent], "--dynamic", "--defined-only")}
    homes = {symbol: built[path]
             for path, symbol in symbols_of(built, "--extern-only", "--defined-only")}
    uses = defaultdict(set)
    for path, symbol in symbols_of(built, "--undefined-only"):
        if symbol in homes and symbol not in hooks:
            uses[built[path]].add(homes[symbol])
    return uses


@pytest.mark.parametrize("folder", USES)
def test_files_form_no_circle(folder):
    try:
        TopologicalSorter(uses_within(folder)).prepare()
    except CycleError as error:
        pytest.fail("these files use each other: " + " -> ".join(reversed(error.args[1])))


def test_each_type_tag_has_one_definition():
    definitions = defaultdict(list)
    for source in SOURCES:
        for tag in re.findall(r"\b(?:struct|union|enum)\s+(?:[A-Z_]+\s+)?(\w+)\s*\{",
                              source.read_text()):
            definitions[tag].append(str(source.relative_to(ROOT)))
    assert "profile" in definitions
    assert {tag: sources for tag, sources in definitions.items() if len(sources) > 1} == {}


def test_no_source_file_outgrows_one_job():
    assert [str(source) for source in SOURCES if len(source.read_text().splitlines()) > 500] == []


def test_every_listed_warning_is_raised_somewhere():
    entries = (ROOT / "src" / "protocol" / "warning_list.h").read_text()
    listed = re.findall(r"^WARNING\((\w+),", entries, re.M)
    code = "".join(source.read_text() for source in SOURCES if source.suffix == ".c")
    raised = set(re.findall(r"\b(?:WARNING|TROUBLE)_(\w+)", code))
    assert len(listed) > 50 and set(listed) - raised == set()
