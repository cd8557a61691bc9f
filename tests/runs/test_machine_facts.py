"""What the audit says of the machine."""

import shutil
import sqlite3

from support import ROOT, Recording

STORED = ROOT / "tests" / "stored" / "format-1.ompscope"


def test_the_load_is_left_out_of_a_run_too_short_for_the_kernels_ticks(tmp_path):
    path = shutil.copy(STORED, tmp_path)
    assert "other processes" in Recording(path).view("audit", "--table", "machine")
    with sqlite3.connect(path) as profile:
        profile.execute("DELETE FROM raw_checksums")
        profile.execute("UPDATE raw_runs SET elapsed_s = 0.001")
    assert "other processes" not in Recording(path).view("audit", "--table", "machine")
