"""CI's guard against tests that quietly do not run."""

import shutil
import sys

import pytest

from support import ROOT, run

SAMPLES = {
    "body": "def test_it():\n    pytest.skip('a tool is missing')",
    "mark": "@pytest.mark.skip\ndef test_it():\n    pass",
    "module": "pytest.importorskip('no_such_module')",
    "untrue": "def test_it():\n    pytest.skip('needs x86-64' if platform.machine() == 'x86_64' "
              "else 'needs nothing')",
    "true": "def test_it():\n    limits.require('two CPUs')",
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_only_a_true_limit_of_the_machine_excuses_a_skip(tmp_path, sample):
    shutil.copytree(ROOT / "tests" / "runs", tmp_path, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("test_*", "__pycache__"))
    (tmp_path / "test_sample.py").write_text(
        "import os, platform, limits, pytest\n"
        f"os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n{SAMPLES[sample]}\n")
    result = run([sys.executable, "-m", "pytest", "-q", "--strict-skips", "."], cwd=tmp_path,
                 status=None, env={"PYTEST_ADDOPTS": None})
    if sample == "true":
        assert result.returncode == 0 and "1 skipped" in result.stdout
    else:
        assert result.returncode != 0 and "unexpected skip" in result.stdout
