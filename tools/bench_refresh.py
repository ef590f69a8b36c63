"""Measure a large device wheel on loopback, by range requests and by a whole download.

    python -m tools.bench_refresh [--megabytes 1024]

The wheel's targets show in the names of its 4,000 Tensile files. By range requests it must cost
under 2% of its bytes, and each way must take under 100 MB of memory. The time is that of the
`amd-rocm` extractor in a process of its own, without that process's start.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from gfxctl.data.catalog import Catalog
from tools.measuring import measure
from tools.refresh.packages import SOURCES
from tools.refresh.source import Visit

TARGET, MEMBERS = "gfx942", 4000
MOST_SHARE, MOST_MEMORY = 0.02, 100_000_000


def write_wheel(path: Path, size: int) -> None:
    """Code objects are compressed already, so random bytes stand for them."""
    code = os.urandom(2 * size // MEMBERS)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as wheel:
        for library in ("rocblas", "hipblaslt"):
            stem = f"_rocm_sdk_libraries/lib/{library}/library/TensileLibrary"
            wheel.writestr(f"{stem}_lazy_{TARGET}.dat", b"\x80")
            for number in range(MEMBERS // 4):
                name = f"{stem}_Type_{number}_HPA_Contraction_l_Ailk_Bljk_Cijk_Dijk_{TARGET}"
                wheel.writestr(f"{name}.dat", b"\x80")
                wheel.writestr(f"{name}.co", code)


def read(address: str, work: str) -> None:
    start = time.perf_counter()
    visit = Visit(address, {}, Catalog(), Path(work))
    (observed,) = (each.read() for each in SOURCES["amd-rocm"].releases(visit))
    lists = {each.of: each.supported for each in observed.lists}
    print(json.dumps({"seconds": time.perf_counter() - start, "lists": lists}))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        read(*options.read)
        return 0
    from tests.tools.publishers import Server, publish  # the measured process does not need it

    files = ("builds/rocm", "components/rocblas", "components/hipblaslt")
    seconds, problems = [], []
    with tempfile.TemporaryDirectory() as work:
        wheel = Path(work, f"rocm_sdk_device_{TARGET}-99.0.0-py3-none-linux_x86_64.whl")
        write_wheel(wheel, options.megabytes << 20)
        publish(index := Path(work, "index"), {wheel.name: wheel})
        (downloads := Path(work, "downloads")).mkdir()
        size = wheel.stat().st_size
        print(f"The wheel has {size:,} bytes.")
        for title, ranges in (("By range requests", True), ("By a whole download", False)):
            with Server(index, ranges) as server:
                run = measure(sys.executable, "-m", __spec__.name, "--read", server.url, downloads)
            if run.status:
                return 1
            result, share = json.loads(run.output), server.sent / size
            seconds.append(result["seconds"])
            print(
                f"{title}: {server.sent:,} bytes ({share:.2%}) in {len(server.for_packages)} "
                f"requests for the wheel, {run.peak_bytes / 1e6:.0f} MB, {seconds[-1]:.2f} s."
            )
            if result["lists"] != {name: [TARGET] for name in files}:
                problems.append(f"{title}, it finds {result['lists']}.")
            if run.peak_bytes >= MOST_MEMORY:
                problems.append(f"{title}, it takes too much memory.")
            if ranges and share >= MOST_SHARE:
                problems.append(f"{title}, it costs too many bytes.")
    print(f"Range requests take {seconds[0] / seconds[1]:.2f} of the time.", *problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
