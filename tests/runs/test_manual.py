"""The manual's commands work as written, and its links lead somewhere."""

import os
import re

import pytest

from support import OMPSCOPE, ROOT, nine_in_ten, run, scratch_folder

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands_of(page):
    return [line for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
            for line in block.splitlines()]


# The tutorial ends by applying a patch, which exists only if its gain stood out from the noise.
@pytest.mark.parametrize("page", ["README.md",
                                  pytest.param("docs/tutorial.md", marks=pytest.mark.exclusive)])
@nine_in_ten()
def test_the_commands_run(page):
    folder = scratch_folder()
    (folder / "examples").symlink_to(ROOT / "examples")
    commands = commands_of(ROOT / page)
    # These build the product and run this suite, so here they only have to exist.
    for command in commands:
        if command.startswith("make "):
            assert re.search(rf"^{command.split()[1]}:", (ROOT / "Makefile").read_text(), re.M)
    script = [command for command in commands if not command.startswith("make ")]
    result = run(["bash", "-e", "-c", "\n".join(script)], cwd=folder, threads=2, timeout=180,
                 env={"PATH": f"{OMPSCOPE.parent}{os.pathsep}{os.environ['PATH']}"})
    assert "Useful work" in result.stdout + result.stderr


def test_links_lead_to_files_and_the_readme_lists_every_page():
    linked = {page: {(page.parent / target).resolve() for target in
                     re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())} for page in PAGES}
    assert [target for targets in linked.values() for target in targets
            if not target.exists()] == []
    assert set(PAGES[1:]) <= linked[PAGES[0]]
