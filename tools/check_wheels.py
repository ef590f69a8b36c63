"""Download real packages, and compare `gfxctl audit` with a table of what they hold.

    python tools/check_wheels.py TABLE [--small] [--cache DIR]

TABLE is tab-separated, with a row for each library and the columns package, file, sha256, size,
library, container, bundles and target_ids_llvm_readelf22. Nothing is installed or run.
"""

import argparse
import csv
import hashlib
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

SMALL_BYTES = 10_000_000


def download(package, file, folder):
    """The file's own tags tell pip which wheel to take, whatever this machine is."""
    if (folder / file).exists():
        return folder / file
    if file.endswith(".deb"):
        command = ["apt-get", "download", "-qq", package]
    else:
        *_, python, abi, platforms = file.removesuffix(".whl").split("-")
        command = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "-q",
            "--no-deps",
            "--only-binary=:all:",
        ]
        command += ["--python-version", python[2:] if python.startswith("cp") else "312"]
        command += ["--abi", abi, *(f"--platform={name}" for name in platforms.split(".")), package]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Cannot download {package}:\n{done.stderr}")
    return folder / file


def differences(path, rows):
    if hashlib.sha256(path.read_bytes()).hexdigest() != rows[0]["sha256"]:
        yield "it is not the file that the table describes"
        return
    command = [sys.executable, "-m", "gfxctl", "audit", str(path), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        yield f"gfxctl exits {done.returncode}: {done.stderr}"
        return
    files = json.loads(done.stdout)["result"]["files"]
    if len(files) != len(rows):
        yield f"gfxctl lists {len(files)} files and the table {len(rows)}"
    for row in rows:
        expected = (
            "embedded",
            int(row["bundles"]),
            sorted(row["target_ids_llvm_readelf22"].split()),
            [],
        )
        found = [
            (file["state"], file["bundles"], sorted(file["targets"]), file["partial"])
            for file in files
            if file["path"].endswith(f"/{row['library']}")
        ]
        if found != [expected]:
            yield f"{row['library']}: expected {expected}, found {found}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--small", action="store_true", help="only the wheels under 10 MB")
    parser.add_argument("--cache", type=Path, help="keep the downloads in this folder")
    options = parser.parse_args()

    packages = defaultdict(list)
    with options.table.open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            is_small = int(row["size"]) < SMALL_BYTES and row["file"].endswith(".whl")
            if is_small or not options.small:
                packages[row["package"], row["file"]].append(row)
    containers = {row["container"] == "plain" for rows in packages.values() for row in rows}
    if containers != {True, False}:
        sys.exit("The table must have both plain and compressed bundles to check.")

    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.cache or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for (package, file), rows in packages.items():
            problems = list(differences(download(package, file, folder), rows))
            print(f"{'FAIL' if problems else 'ok':4} {package}", *problems, sep="\n     ")
            failed += bool(problems)
    print(f"wheels: {len(packages) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
