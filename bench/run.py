"""Runs the benchmark suites that are named, or all: each is a file bench/suite_NAME.py."""

import importlib
import os
import platform
import sys
from pathlib import Path


def describe_machine() -> str:
    models = [line.split(":", 1)[1].strip() for line in open("/proc/cpuinfo")
              if line.startswith("model name")]
    return (f"{models[0] if models else platform.machine()}, "
            f"{len(os.sched_getaffinity(0))} CPUs, Linux {platform.release()}")


def main(wanted: list[str]) -> None:
    suites = sorted(path.stem[len("suite_"):] for path in Path(__file__).parent.glob("suite_*.py"))
    unknown = set(wanted) - set(suites)
    if unknown:
        sys.exit(f"no suite is called {', '.join(unknown)}; there are: {', '.join(suites)}")
    print(describe_machine())
    for name in wanted or suites:
        suite = importlib.import_module(f"suite_{name}")
        title = (suite.__doc__ or "").partition("\n")[0]
        print(f"\n{name}: {title}\n", flush=True)
        suite.main()


if __name__ == "__main__":
    main(sys.argv[1:])
