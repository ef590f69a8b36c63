"""Compare `gfxctl lint` with `grep -rI gfx` on a checkout, and on ten copies of it.

    bench_lint.py FOLDER [--runs N]

It fails unless lint takes at most 6 times as long as grep, and at most 12 times as long on the
copies as on one. The copies are hard links in a folder beside FOLDER, without its .git.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure

MAX_RATIO = 6
COPIES = 10
MAX_GROWTH = 12


def fastest(folder, runs):
    """The best times of grep and of lint, taken in turns, and how many findings lint has."""
    greps, lints = [], []
    for _ in range(runs):
        # Held here, grep's output would count in lint's peak memory, which a child inherits.
        greps.append(measure("sh", "-c", 'grep -rI gfx "$0" | wc -c', folder))
        command = (sys.executable, "-m", "gfxctl", "lint", "--no-config", "--format", "github")
        lints.append(measure(*command, folder, stderr=subprocess.DEVNULL))
        if os.waitstatus_to_exitcode(lints[-1].status) not in (0, 1):
            sys.exit(f"gfxctl lint could not read all of {folder}.")
    grep, lint = (min(each, key=lambda run: run.seconds) for each in (greps, lints))
    print(
        f"grep {grep.seconds:.2f} s, lint {lint.seconds:.2f} s ({lint.seconds / grep.seconds:.1f} "
        f"times; {lint.cpu_seconds / grep.cpu_seconds:.1f} in CPU time), "
        f"{lint.peak_bytes >> 20} MiB, {len(lint.output.splitlines())} findings"
    )
    return grep.seconds, lint.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    with tempfile.TemporaryDirectory(dir=folder.parent) as copies:
        for number in range(COPIES):
            without_git = shutil.ignore_patterns(".git")
            shutil.copytree(folder, f"{copies}/{number}", True, without_git, os.link)
        print("1 copy: ", end="")
        grep, one = fastest(f"{copies}/0", arguments.runs)
        print(f"{COPIES} copies: ", end="")
        _, many = fastest(copies, min(2, arguments.runs))
    print(f"{COPIES} times the size takes {many / one:.1f} times as long")
    return one > MAX_RATIO * grep or many > MAX_GROWTH * one


if __name__ == "__main__":
    sys.exit(main())
