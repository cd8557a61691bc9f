"""Generates a C++ program with 100 MB of debug information, all of whose units get samples.

One unit of ordinary template-heavy code is compiled, and copied under other symbol names: the
linker keeps each copy's code and debug information, and the build takes seconds instead of minutes.
"""

import math
import re
import subprocess
from pathlib import Path

from measure import WORK

DEBUG_BYTES = 100e6

UNIT = """
#include <algorithm>
#include <map>
#include <numeric>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

template <class Key> static double tally(int size)
{
    std::map<Key, std::vector<double>> groups;
    std::unordered_map<Key, std::string> labels;
    for (int at = 0; at < size; at++) {
        groups[Key(at * 7919 % 61)].push_back(at * 31 % 17);
        labels[Key(at % 53)] += char('a' + at % 26);
    }
    double sum = 0;
    for (auto &group : groups) {
        std::stable_sort(group.second.begin(), group.second.end(), std::greater<double>());
        sum += std::accumulate(group.second.begin(), group.second.end(), 0.0);
    }
    for (auto &label : labels)
        sum += std::regex_search(label.second, std::regex("(a|b)+[c-f]*z"));
    return sum;
}

extern "C" double work(int rounds)
{
    double sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int round = 0; round < rounds; round++)
        sum += tally<int>(900) + tally<long>(900) + tally<double>(900) + tally<short>(900);
    return sum;
}
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def debug_bytes(path: Path) -> int:
    sizes = re.findall(r"^\.debug\S*\s+(\d+)", output_of("size", "-A", path), re.MULTILINE)
    return sum(map(int, sizes))


def link_copies(compiler: str, unit: Path, count: int, program: Path) -> None:
    defined = output_of("nm", "--defined-only", "--format=just-symbols", unit).split()
    groups = re.findall(r"\[(\S+)\] contains", output_of("readelf", "-gW", unit))
    copies = [unit.with_name(f"copy{number}.o") for number in range(count)]
    for number, copy in enumerate(copies):
        # After a dot the suffix leaves a mangled name readable.
        renames = unit.with_name("renames")
        renames.write_text("".join(f"{name} {name}{'_' if name == 'work' else '.'}{number}\n"
                                   for name in sorted({*defined, *groups})))
        output_of("objcopy", f"--redefine-syms={renames}", unit, copy)
    main = unit.with_name("main.cpp")
    main.write_text("".join(f'extern "C" double work_{number}(int);\n' for number in range(count))
                    + "int main()\n{\n    double sum = 0;\n"
                    + "".join(f"    sum += work_{number}(24);\n" for number in range(count))
                    + "    return sum < 0;\n}\n")
    output_of(compiler, "-O2", "-g", "-fopenmp", main, *copies, "-o", program)
    for copy in copies:
        copy.unlink()


def generate(compiler: str) -> Path:
    """Gives the program's path. It is kept for the next run."""
    folder = WORK / f"large-{compiler}"
    program, unit = folder / "large", folder / "unit.o"
    if program.exists():
        return program
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "unit.cpp").write_text(UNIT)
    output_of(compiler, "-O2", "-g", "-fopenmp", "-c", folder / "unit.cpp", "-o", unit)
    # The linker merges the copies' strings, so two small links tell what a copy adds.
    sizes = []
    for count in 1, 2:
        link_copies(compiler, unit, count, folder / "trial")
        sizes.append(debug_bytes(folder / "trial"))
    count = 1 + math.ceil((DEBUG_BYTES - sizes[0]) / (sizes[1] - sizes[0]))
    link_copies(compiler, unit, count, program)
    return program
