"""The size of the HTML report of a large profile, and how soon Chromium shows it"""

import json
import subprocess

from measure import OMPSCOPE, ROOT, WORK, print_row, run
from suite_profiles import SYNTHETIC, show

VIEWS = ("timeline", "grid", "grid?group=function,thread", "region", "code", "code?shape=bottom-up",
         "source", "audit", "summary?from=10&to=40")


def main() -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "synthetic"], check=True,
                   stdout=subprocess.DEVNULL)
    if not (ROOT / "node_modules" / "playwright-core").exists():
        subprocess.run(["npm", "ci"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    profile, page = WORK / "page.ompscope", WORK / "page.html"
    profile.unlink(missing_ok=True)
    run([SYNTHETIC, profile, 256, 100_000])
    print_row("256 threads, 100,000 stacks", "measured", "target", "")
    show("writing the page", run([OMPSCOPE, "html", "-o", page, profile])[0], 5, "s")
    show("its size", page.stat().st_size / 1e6, 10, "MB")
    times = json.loads(run(["node", ROOT / "bench" / "page_timing.js", page, *VIEWS])[1])
    for view, seconds in times.items():
        show(view if view == "open" else f"then #{view}", seconds, 2, "s")
