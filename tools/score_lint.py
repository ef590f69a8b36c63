"""Score `gfxctl lint --add` on public commits that enabled a GPU.

    score_lint.py CASES.tsv TREES [--misses]

Each row of CASES is a place that a commit changed, by the lines of its parent. TREES holds each
parent's files in OWNER+NAME@COMMIT, with the commit's first ten digits. A place is found if a
finding's lines overlap it. It fails under 90%, or if a commit gets more findings than
`grep -i OLD` has lines plus the places that grep misses.
"""

import argparse
import csv
import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path

MIN_SHARE = 0.9


def output(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout


def missed(places, spans):
    return [
        place
        for place in places
        if not any(
            path == place["path"] and first <= int(place["last"]) and int(place["first"]) <= last
            for path, first, last in spans
        )
    ]


def spans_of(finding):
    """One with repeats ends at the last of them, and the lines between do not count."""
    if finding["also"]:
        return [(each["path"], each["line"], each["line"]) for each in (finding, *finding["also"])]
    return [(finding["path"], finding["line"], finding["end_line"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("trees", type=Path)
    parser.add_argument("--misses", action="store_true", help="name the places that were missed")
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.cases.read_text().splitlines(), delimiter="\t"))
    totals, too_many = [0] * 5, False
    print(f"{'':48}places  found  by grep  findings  allowed")
    for (repo, commit, new, old), group in groupby(rows, key=lambda row: [*row.values()][:4]):
        places, name = list(group), f"{repo.replace('/', '+')}@{commit[:10]}"
        folder = arguments.trees / name
        lint = (sys.executable, "-m", "gfxctl", "lint", "--no-config", "--json")
        findings = json.loads(output(folder, *lint, "--add", new, "--like", old))["result"][
            "findings"
        ]
        misses = missed(places, [span for each in findings for span in spans_of(each)])
        lines = output(folder, "grep", "-rIinZ", old).decode(errors="replace").split("\n")[:-1]
        hits = [
            (path, int(rest.partition(":")[0])) for path, rest in (e.split("\0", 1) for e in lines)
        ]
        by_grep = len(places) - len(missed(places, [(path, line, line) for path, line in hits]))
        allowed = len(hits) + len(places) - by_grep
        figures = len(places), len(places) - len(misses), by_grep, len(findings), allowed
        totals = [*map(sum, zip(totals, figures, strict=True))]
        too_many |= len(findings) > allowed
        print(f"{name[-46:]:46}" + "".join(f"{each:8}" for each in figures))
        for place in misses if arguments.misses else ():
            print(
                f"    {place['path']}:{place['first']}-{place['last']} {place['form']} {new} {old}"
            )
    print(f"{'All':46}" + "".join(f"{each:8}" for each in totals))
    return too_many or totals[1] < MIN_SHARE * totals[0]


if __name__ == "__main__":
    sys.exit(main())
