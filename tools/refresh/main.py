"""Read upstream's new releases into observed files, and compute the data's tables from those."""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from gfxctl.data.catalog import DATA
from gfxctl.errors import EXIT_NO, EXIT_YES, GfxctlError, InputError
from gfxctl.wording import counted, did_you_mean, quoted
from tools import make_evidence, name_sources
from tools.refresh import observed, packages, tags
from tools.refresh.computing import Current, write_computed, write_if_changed
from tools.refresh.observed import Observed
from tools.refresh.pruning import prune
from tools.refresh.source import NewRelease, Source, Visit

SOURCES: dict[str, Source] = {**tags.SOURCES, **packages.SOURCES}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m tools.refresh",
        description=__doc__,
        epilog=f"The sources are {', '.join(SOURCES)}. It exits with 1 if any could not be read.",
    )
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE", help="default: those of --from, or else all")
    add(
        "--from",
        dest="addresses",
        action="append",
        default=[],
        metavar="SOURCE=ADDRESS",
        help="read a clone, a mirror or a mock in place of the source's own address",
    )
    add("--offline", action="store_true", help="read nothing, and compute from the files there are")
    add("--data", type=Path, default=DATA, metavar="DIR", help="another copy of the data")
    add("--work", type=Path, metavar="DIR", help="keep clones and downloads here")
    return parser


def _addresses(options: argparse.Namespace) -> dict[str, str]:
    """Where to read each source that was asked for."""
    given = dict(each.partition("=")[::2] for each in options.addresses)
    names = [*options.sources, *given]
    for name in names:
        if name not in SOURCES:
            hint = did_you_mean(name, SOURCES) or f"The sources are {', '.join(SOURCES)}."
            raise InputError("usage", f"There is no source {quoted(name)}.", hint)
    if "" in given.values():
        raise InputError("usage", "A --from names no address.", "Write --from SOURCE=ADDRESS.")
    if options.offline and names:
        raise InputError("usage", "--offline reads no source.", "Leave out one or the other.")
    names = [] if options.offline else names or list(SOURCES)
    return {name: given.get(name, SOURCES[name].address) for name in names}


def _keep(folder: Path, release: NewRelease, earlier: Mapping[str, Observed]) -> bool:
    """Whether the release's file is new or has changed."""
    path, found = folder / f"{release.name}.toml", release.read()
    text = observed.as_toml(observed.keys_of(found))
    found = observed.parsed(text, path)  # as every later run will see it
    if before := earlier.get(release.name):
        if lost := sorted({r.name for r in before.read} - {r.name for r in found.read}):
            message = f"Upstream no longer has {lost[0]}, which was read before."
            raise InputError("lost-file", message, f"If that is right, delete {path.name}.")
        if found == before:
            return False
    write_if_changed(path, text)
    return True


def _read(name: str, address: str, data: Path, work: Path) -> Iterator[bool]:
    """True for each new release and False for each error, which ends only its release or source."""
    earlier = observed.load_source(data, name)
    (work / name).mkdir(parents=True, exist_ok=True)
    try:
        for release in SOURCES[name].releases(Visit(address, earlier, Current(data), work / name)):
            try:
                if _keep(data / observed.OBSERVED / name, release, earlier):
                    print(f"{name}: read {release.name}", flush=True)
                    yield True
            except Exception as error:
                _tell(f"{name} {release.name}", error)
                yield False
    except Exception as error:
        _tell(name, error)
        yield False


def _tell(subject: str, error: Exception) -> None:
    words = str(error) if isinstance(error, GfxctlError) else f"Its extractor failed: {error!r}"
    print(f"error: {subject}: {words}", file=sys.stderr, flush=True)


def _run(options: argparse.Namespace, work: Path) -> int:
    data, addresses = options.data.resolve(), _addresses(options)
    if not (data / "targets.toml").is_file():
        raise InputError("no-data", f"{data} has no targets.toml.", "Give the data's folder.")
    outcomes: list[bool] = []
    write_computed(data)
    for name, address in addresses.items():
        outcomes += (new := list(_read(name, address, data, work)))
        if any(new):  # the next source looks for the releases that this one has found
            write_computed(data)
    if deleted := prune(data):
        write_computed(data)
        name_sources.name_sources(data)
    read, failed = outcomes.count(True), outcomes.count(False)
    if read and not failed and len(addresses) == len(SOURCES):
        head = (data / "date.txt").read_text("utf-8").partition("\n")[0]
        write_if_changed(data / "date.txt", f"{head}\n{date.today()}\n")
    if data == DATA.resolve():
        write_if_changed(make_evidence.PATH, make_evidence.page(Current(data)))
    print(
        f"Read {counted(read, 'new release')}, with {counted(failed, 'error')}, and deleted "
        f"{counted(deleted, 'written span')}."
    )
    return EXIT_NO if failed else EXIT_YES


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _run(options, (options.work or Path(scratch)).resolve())
    except GfxctlError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
