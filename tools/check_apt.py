"""Serve Debian's rocBLAS and hipBLASLt as an apt repository, and compare `amd-apt` with audit.

    python -m tools.check_apt [--suite sid] [--cache DIR]

It needs Debian's apt and keyring, installs nothing, and downloads up to 600 MB.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gfxctl.data.catalog import Catalog
from gfxctl.target import processor_of
from tests.tools.publishers import Server, publish_apt
from tools.refresh.packages import SOURCES
from tools.refresh.source import Visit

LIBRARIES = ("rocblas", "hipblaslt")
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def apt_for(suite: str, state: Path) -> list[str]:
    """The options that make apt use this suite, whose lists it has just read into `state`."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = subprocess.check_output(listing, text=True).splitlines()
    mirror = next(each for each in mirrors if each.endswith("/debian/"))
    (state / "lists/partial").mkdir(parents=True)
    (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} {suite} main\n")
    (state / "status").touch()
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::Cache": state,
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "APT::Sandbox::User": "root",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    subprocess.check_output(["apt-get", "-qq", *options, "update"])
    return options


def download(suite: str, cache: Path, state: Path) -> dict[str, Path]:
    """Each library's package, through an apt configuration of its own."""

    def output(*command: str) -> list[str]:
        return subprocess.check_output(command, cwd=cache, text=True).splitlines()

    options, found = apt_for(suite, state), {}
    for library in LIBRARIES:
        if not (names := output("apt-cache", *options, "search", "-n", f"^lib{library}[0-9]+$")):
            sys.exit(f"Debian's {suite} has no {library}. Give another --suite.")
        name = max(names).split()[0]
        output("apt-get", "-qq", *options, "download", name)
        found[library] = max(cache.glob(f"{name}_*.deb"))
    return found


def audited(audit: subprocess.Popen[str]) -> set[str]:
    """The processors that both the library and its Tensile folder have code for.

    A loose code object does not count. hipBLASLt's serves one function, and that of Debian's 7.1.1
    is for gfx908 alone.
    """
    files = json.loads(audit.communicate()[0])["result"]["files"]
    files = [each for each in files if each["kind"] in ("host", "tensile")]
    return set.intersection(*({processor_of(t) for t in each["targets"]} for each in files))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--suite", default="sid")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the packages here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, served = Path(scratch), Path(scratch, "served")
        (cache := (options.cache or work / "cache").resolve()).mkdir(parents=True, exist_ok=True)
        debs = download(options.suite, cache, work / "apt")
        publish_apt(served, "7.2.4", {deb.name.partition("_")[0]: deb for deb in debs.values()})
        command = [sys.executable, "-m", "gfxctl", "audit", "--json"]
        audits = {
            name: subprocess.Popen([*command, deb], stdout=subprocess.PIPE, text=True)
            for name, deb in debs.items()
        }
        expected = {name: audited(each) for name, each in audits.items()}
        with Server(served) as server:
            visit = Visit(server.url, {}, Catalog(), work)
            (observed,) = (each.read() for each in SOURCES["amd-apt"].releases(visit))
    lists = {each.of.removeprefix("components/"): each.supported for each in observed.lists}
    for name, deb in debs.items():
        print(f"{deb.name}: {' '.join(lists.get(name, ()))}")
        if not expected[name] or set(lists.get(name, ())) != expected[name]:
            print(f"But audit finds: {' '.join(sorted(expected[name]))}")
            return 1
    print("audit finds the same targets.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
