#!/usr/bin/env python3
"""Records example.c as the stored profile of the built ompscope's format, format-N.ompscope.

Run it once for each new format. The profiles of released formats must never be made again.
"""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
OMPSCOPE = HERE.parents[1] / "build" / "bin" / "ompscope"
TEXT_COLUMNS = {"runs": ["command"], "processes": ["command", "executable"], "files": ["path"],
                "modules": ["path", "producer"], "facts": ["value"], "warnings": ["message"]}


def record(folder):
    shutil.copy(HERE / "example.c", folder)
    subprocess.run(["gcc", "-O2", "-g", "-fopenmp", "example.c", "-o", "example"], cwd=folder,
                   check=True)
    subprocess.run([OMPSCOPE, "record", "-q", "--rate", "1000", "--span", "--count", "page-faults",
                    "-o", "run.ompscope", "--", "./example"], cwd=folder, check=True,
                   env={"PATH": os.defpath, "OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"})
    return folder / "run.ompscope"


def remove_traces_of_this_machine(path):
    """Gives the profile's format version."""
    places = {path.parent: "/example", OMPSCOPE.parents[1]: "/usr/local"}
    with contextlib.closing(sqlite3.connect(path)) as profile, profile:
        profile.execute("DELETE FROM raw_checksums")
        profile.execute("UPDATE raw_runs SET host = 'example'")
        profile.execute("UPDATE raw_facts SET value = 'Linux' WHERE name = 'kernel'")
        profile.execute("UPDATE raw_files SET text = NULL WHERE path NOT LIKE '%/example.c'")
        for table, columns in TEXT_COLUMNS.items():
            for column in columns:
                profile.executemany(f"UPDATE raw_{table} SET {column} = replace({column}, ?, ?)",
                                    [(str(old), new) for old, new in places.items()])
        return profile.execute("PRAGMA user_version").fetchone()[0]


def main():
    with tempfile.TemporaryDirectory() as folder:
        version = remove_traces_of_this_machine(record(Path(folder).resolve()))
        # Merging writes the rows afresh, with new checksums.
        stored = HERE / f"format-{version}.ompscope"
        subprocess.run([OMPSCOPE, "merge", "--force", "-o", stored, folder], check=True)


if __name__ == "__main__":
    main()
