"""The table of an input's files and their targets."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_uppercase

from gfxctl.binary.model import KERNEL_FOLDERS
from gfxctl.output.terminal import plain, width, wrapped
from gfxctl.reports.audit import AuditedFile

_SPELT_OUT = 3  # a longer list that several files share gets a letter
_LONG = 6  # and so does one longer than this, in a table of several rows
_NEAR = 3  # a list this close to a lettered one is shown as the difference
_FOLDED = 4  # this many bare code objects with the same targets in a folder take one row
_LONG_TABLE = 40  # in a table of more rows, all files with the same targets take one
# The formats that some ROCm in use cannot load.
_FORMATS = {
    **{f"object-{n}": f"code object v{n}" for n in (2, 3, 6)},
    **{f"compressed-{n}": f"compressed bundle v{n}" for n in (1, 2, 3)},
}
_Targets = tuple[str, ...]


def tables(files: Sequence[AuditedFile], verbose: bool) -> Iterator[Iterator[str]]:
    letters = _letters(files)
    for given, its_files in groupby(files, lambda file: file.input):
        yield _table(given, list(its_files), letters, verbose)
    yield _legend(letters)


def _letters(files: Sequence[AuditedFile]) -> dict[_Targets, str]:
    letters: dict[_Targets, str] = {}
    lists = Counter(file.targets for file in files if len(file.targets) > _SPELT_OUT)
    for targets, count in sorted(lists.items(), key=lambda item: (-item[1], -len(item[0]))):
        is_wanted = count > 1 or (len(targets) > _LONG and len(files) > 1)
        if is_wanted and len(letters) < len(ascii_uppercase) and not _short(targets, letters):
            letters[targets] = ascii_uppercase[len(letters)]
    return letters


def _short(targets: _Targets, letters: dict[_Targets, str]) -> str | None:
    for known, letter in letters.items():
        fewer = [name for name in known if name not in targets]
        more = [name for name in targets if name not in known]
        if len(fewer) + len(more) <= min(_NEAR, len(targets) // 3):
            words = [f"set {letter}"]
            words += [f"without {' '.join(fewer)}"] if fewer else []
            words += [f"plus {' '.join(more)}"] if more else []
            return " ".join(words)
    return None


def _legend(letters: dict[_Targets, str]) -> Iterator[str]:
    for targets, letter in letters.items():
        yield f"Set {letter}, {len(targets)} targets:"
        yield from wrapped(" ".join(targets), "  ")


def _describe(file: AuditedFile, letters: dict[_Targets, str]) -> list[str]:
    if file.state == "unknown":
        return ["unknown"]
    if not file.bundles:
        return [f"external: {file.note}"]
    lines = [_short(file.targets, letters) or " ".join(file.targets) or "none"]
    if file.partial:
        where = "index or code only" if file.kind == "tensile" else "in some bundles only"
        partial = f"{where}: {' '.join(file.partial)}"
        lines = [*lines, partial] if file.targets else [partial]
    if file.state == "external":
        lines[0] += " (external, in kpack archives)"
    elif file.kind == "data":
        lines[0] += " (among its data)"
    elif file.note:
        lines[0] += " (with the other packages' files)"
    return lines


def inner(path: str, given: str) -> str:
    return path.removeprefix(given.rstrip("/")).lstrip("/")


def _grouped(files: Sequence[AuditedFile], verbose: bool) -> list[list[AuditedFile]]:
    """The files of each row."""

    def beside(file: AuditedFile) -> object:
        is_bare = file.kind == "code-object" and not verbose
        return (posixpath.dirname(file.path), file.targets, file.partial) if is_bare else id(file)

    def alike(file: AuditedFile) -> object:
        if file.kind in KERNEL_FOLDERS:
            return id(file)
        return file.kind, file.state, file.targets, file.partial, bool(file.bundles)

    for key in (beside, alike):
        groups = defaultdict(list)
        for file in files:
            groups[key(file)].append(file)
        rows = [
            row
            for group in groups.values()
            for row in ([group] if len(group) >= _FOLDED else [[file] for file in group])
        ]
        if verbose or len(rows) <= _LONG_TABLE:
            break
    return rows


def _row(given: str, group: Sequence[AuditedFile]) -> tuple[str, str]:
    """The name, and the number of bundles."""
    file = group[0]
    if group[1:]:
        folders = [posixpath.dirname(inner(each.path, given)) for each in group]
        noun = "code objects" if file.kind == "code-object" else "files"
        return f"{posixpath.commonpath(folders) or '.'}/ ({len(group):,} {noun})", ""
    name = inner(file.path, given) or posixpath.basename(given.rstrip("/"))
    if file.kind in KERNEL_FOLDERS:
        return f"{name} ({'Tensile' if file.kind == 'tensile' else 'AOTriton'})", ""
    return name, str(file.bundles or "") if file.kind != "data" else ""


def _table(
    given: str, files: Sequence[AuditedFile], letters: dict[_Targets, str], verbose: bool
) -> Iterator[str]:
    groups = _grouped(files, verbose)
    shown = groups if verbose else groups[:_LONG_TABLE]
    named = ((*_row(given, group), group[0]) for group in shown)
    rows = [(plain(name), count, _describe(file, letters)) for name, count, file in named]
    # Leave up to 24 columns for the targets; a name that is then too long takes a line of its own.
    room = width() - 13 - min(24, max(7, *(len(text) for _, _, texts in rows for text in texts)))
    column = max(4, *(len(name) if len(name) <= room else 24 for name, _, _ in rows))
    yield given
    yield f"  {'FILE':{column}}  BUNDLES  TARGETS"
    for name, count, texts in rows:
        if len(name) > column:
            yield f"  {name}"
            name = ""
        lead = f"  {name:{column}}  {count:>7}  "
        for text in texts:
            yield from wrapped(text, lead, " " * len(lead))
            lead = " " * len(lead)
    if left := sum(map(len, groups[len(shown) :])):
        yield f"  And {left:,} more files, which --verbose lists."
    yield from _needs(given, files)


def _needs(given: str, files: Sequence[AuditedFile]) -> Iterator[str]:
    """One line for all the files that need the same."""
    names = defaultdict(list)
    for file in files:
        needs = file.needs
        parts = [needs.os.capitalize()] if needs.os else []
        parts += [f"ROCm {needs.rocm_major} ({needs.hip_library})"] if needs.rocm_major else []
        parts += [_FORMATS[name] for name in needs.formats if name in _FORMATS]
        if parts:
            names[", ".join(parts)].append(inner(file.path, given) or posixpath.basename(given))
    for text, group in names.items():
        more = f" and {len(group) - 1:,} more" if group[1:] else ""
        whose = "" if len(group) == len(files) else f", for {group[0]}{more}"
        yield from wrapped(f"Needs{whose}: {text}", "  ", "    ")
    if own := sorted({file.own_rocm for file in files if file.own_rocm}):
        yield f"  Its own ROCm: {', '.join(own)}"
