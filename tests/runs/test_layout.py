"""The source tree's own rules: what may include what, unique type tags, and a file's length."""

import re
from collections import defaultdict

from support import ROOT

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
