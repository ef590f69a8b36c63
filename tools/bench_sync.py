"""Time `gfxctl sync` at ten times the places and the file size, and weigh it at its size limit.

    bench_sync.py

It fails unless ten times the input takes at most 12 times as long, start-up apart, and every file
of 16 MiB is written in under 200 MB. The small case runs ten times, half of them before the large
one, so that both meet the same load on the machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from measuring import measure

from gfxctl.lists.text.checkout import MAX_BYTES

MAX_GROWTH = 12
MAX_MEMORY = 200e6
PLACES = 1000

# By file: its start, a place, a line of other code, and its end.
FILES = {
    "a.py": ("", 'A{}_ = ["gfx90a", "gfx942"]\n', "x = f(a, [1, 2], 'b')  # c\n", ""),
    "table.py": ("T = {\n", '"A{}_": ("gfx90a", "gfx942"),\n', '"b": (1, "gfx803"),\n', "}\n"),
    "a.json": ("{", '"A{}_": ["gfx90a", "gfx942"], ', '"b": [[], 1.5], ', '"c": 0}'),
    "a.toml": ("", 'A{}_ = ["gfx90a", "gfx942"]\n', "[[t]]\nb = [1, 2]\n", ""),
    "a.sh": ("# \N{ROCKET}\n", 'A{}_="gfx90a;gfx942"\n', "fi\n", ""),
}


def synced(name, places, size, *options):
    """The file is written in parts, because a child inherits our peak memory."""
    start, place, other, end = FILES[name]
    filler = other * ((size // places - len(place) - 20) // len(other))
    anchors = "".join(f'{{ file = "{name}", after = "A{n}_" }},\n' for n in range(places))
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "gfxctl.toml")
        config.write_text(f'rocm = "7.2"\n[lists.a]\ntargets = "cdna2+"\nin = [\n{anchors}]\n')
        with Path(folder, name).open("w", encoding="utf-8") as file:
            file.write(start)
            file.writelines(each for n in range(places) for each in (filler, place.format(n)))
            file.write(end)
        command = (sys.executable, "-m", "gfxctl", "sync", "--config", config, *options)
        run = measure(*command, stderr=subprocess.DEVNULL)
    if os.waitstatus_to_exitcode(run.status) != ("--check" in options):
        sys.exit(f"gfxctl sync failed on {name}.")
    return run._replace(output="")


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    failed = False
    for name in FILES:
        base = min(synced(name, 1, 100).cpu_seconds for _ in range(3))
        runs = [synced(name, PLACES * n, MAX_BYTES // 10 * n) for n in (*[1] * 5, 10, *[1] * 5)]
        large = runs.pop(5)
        small = mean(run.cpu_seconds for run in runs)
        peak = max(large.peak_bytes, synced(name, 1, MAX_BYTES, "--check").peak_bytes)
        growth = (large.cpu_seconds - base) / (small - base)
        print(
            f"{name}: {PLACES} places in 1.6 MiB {small:.1f} s, ten times both "
            f"{large.cpu_seconds:.1f} s ({growth:.1f} times), {peak / 1e6:.0f} MB"
        )
        failed |= growth > MAX_GROWTH or peak > MAX_MEMORY
    return failed


if __name__ == "__main__":
    sys.exit(main())
