"""The source tree's own rules: which folder may include which, and how long a file may be."""

import re

from support import ROOT

USES = {
    "base": [],
    "unwind": [],
    "agent": ["unwind"],
    "symbols": [],
    "profile": [],
    "recorder": ["unwind", "symbols", "profile"],
    "analysis": ["symbols", "profile"],
    "report": ["analysis"],
    "cli": ["recorder", "profile", "analysis", "report"],
}
SOURCES = sorted((ROOT / "src").rglob("*.[ch]"))


def test_each_folder_includes_only_what_it_may_use():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == set(USES)
    forbidden = []
    for source in SOURCES:
        folder = source.relative_to(ROOT / "src").parts[0]
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            used = header.split("/")[0]
            if used == ".." or used in set(USES) - {"base", folder, *USES[folder]}:
                forbidden.append(f"{source.relative_to(ROOT)} includes {header}")
    assert forbidden == []


def test_no_source_file_outgrows_one_job():
    assert [str(source) for source in SOURCES if len(source.read_text().splitlines()) > 500] == []
