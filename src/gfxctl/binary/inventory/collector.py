"""Collect the device code of one input. The files of a kernel folder become one entry."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from gfxctl.binary import ids
from gfxctl.binary.code import aotriton, tensile
from gfxctl.binary.containers.images import Image, Images, is_image
from gfxctl.binary.containers.tree import Folder, Link, TreeFile, find
from gfxctl.binary.inventory.inspection import MISNAMED
from gfxctl.binary.inventory.kernel_folders import AotritonFolder, KernelFolder, KernelFolderPart
from gfxctl.binary.inventory.own_rocm import RocmMarker, is_marker
from gfxctl.binary.limits import Refused
from gfxctl.binary.model import DeviceCode, InputPackage, PackageKind, join, unreadable
from gfxctl.errors import Notice
from gfxctl.wording import quoted, some

_Kind = TypeVar("_Kind", bound=KernelFolder)
_SHOWN = 5
_HINTS = {
    "kernel-file-invalid": "Reinstall the package that owns it.",
    "several-images": "Leave one out with --ignore and its name.",
}
_BY_NAME = "holds no device code, so only its name speaks for its target"
_LINKS = "links to nothing, or to what is read under its own name"
LINK = TreeFile(ignored=_LINKS)
_LOST = TreeFile(unreadable("is a hard link to a file that its archive lacks"))


def is_loaded_by_name(name: str) -> bool:
    """In a kernel folder each name counts, even that of a link."""
    return tensile.is_table(name) or tensile.is_code(name) or bool(aotriton.folder_of(name))


class Collector:
    def __init__(self, given: str, folder_name: str = "") -> None:
        """`folder_name` is the input's real path, if it is a folder."""
        self.given = given
        self._inside_images = aotriton.folder_of(f"{folder_name}/")
        self._top = InputPackage("folder", given, "")
        self._folders: dict[tuple[InputPackage, str, type], KernelFolder] = {}
        self._warnings: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.files: list[DeviceCode] = []
        self.markers: list[RocmMarker] = []
        self._subfolders: dict[tuple[InputPackage, str], set[str]] = defaultdict(set)
        self.read = 0
        self.ignored: Counter[str] = Counter()

    def add(self, name: str, file: TreeFile, package: InputPackage | None = None) -> None:
        """Record one file, and all that is inside it."""
        package, code = package or self._top, file.code
        if file.inside is not None:
            self._add_tree("archive", name, file.inside, package)
        if is_marker(name):
            text = (file.document or b"").decode(errors="replace")
            self.markers.append(RocmMarker(package, package.inner(name), text))
        is_claimed = self._add_tensile(name, code, package) or self._add_aotriton(
            name, file, package
        )
        if code and (not is_claimed or code.state == "unknown"):
            self.files.append(replace(code, input=self.given, name=name, package=package))
            if code.kind == "host" or ids.from_file_name(package.inner(name)):
                package.paths.add(package.inner(name))
        if file.ignored and not is_claimed:
            self.ignored[file.ignored] += 1
        elif not code or code.state != "unknown":
            self.read += 1
        if file is MISNAMED:
            why = "is named like a binary but holds text, and was skipped"
            self._warnings["not-a-binary"].append((name, why))

    def add_subfolder(self, name: str, package: InputPackage | None = None) -> None:
        """Even an empty one counts, if it is named for a GPU."""
        parent, last = posixpath.split(name)
        if ids.is_target_name(last):
            self._subfolders[package or self._top, parent].add(last)

    def add_images(self, name: str, images: list[Image], outer: InputPackage | None = None) -> None:
        if images[1:]:
            names = some([image.name for image in images])
            why = f"holds {len(images)} images, and all are audited: {names}"
            self._warnings["several-images"].append((name, why))
        for image in images:
            place = join(name, image.name)
            if isinstance(image.root, Refused):
                self.add(place, TreeFile(unreadable(str(image.root))), outer)
            else:
                self._add_tree("image", place, image.root, outer or self._top)

    def skip(self, name: str, why: str) -> None:
        self.ignored[_LINKS] += 1
        self._warnings["link-skipped"].append((name, f"{why}, and was skipped"))

    def _add_tree(self, kind: PackageKind, outer: str, root: Folder, holder: InputPackage) -> None:
        """The content of the archive or image that is named `outer`."""
        package = InputPackage(kind, self.given, outer, holder, partial(_archives_in, root))
        pending = [("", root)]
        while pending:
            path, folder = pending.pop()
            parts: set[str] = set()
            open_file = partial(_file_at, root, path)
            if is_image(folder, open_file):
                images = Images(folder, open_file)
                self.add_images(join(outer, path), images.found, package)
                parts = images.parts
            for name, node in folder.items():
                if name in parts:
                    continue
                inner = join(path, name)
                if isinstance(node, Folder):
                    pending.append((inner, node))
                    self.add_subfolder(join(outer, inner), package)
                    continue
                if isinstance(node, Link):
                    target = find(root, inner) if is_loaded_by_name(inner) else None
                    if node.is_hard and not _holds(root, node.target):
                        target = _LOST
                    if not isinstance(target, TreeFile):
                        self.ignored[_LINKS] += 1
                        continue
                    node = target
                self.add(join(outer, inner), node, package)

    def _folder(self, kind: type[_Kind], folder: str, name: str, package: InputPackage) -> _Kind:
        """The kernel folder that a file is in, which may start outside the file's own archive."""
        while package.outer and len(package.name) > len(folder):
            package = package.outer
        if ids.from_file_name(name[len(folder) :]):
            package.paths.add(package.inner(name))
        return cast("_Kind", self._folders.setdefault((package, folder, kind), kind()))

    def _add_tensile(self, name: str, code: DeviceCode | None, package: InputPackage) -> bool:
        """Whether the file is one of a Tensile folder's, and now counts as a part of that."""
        if not (is_table := tensile.is_table(name)) and not tensile.is_code(name):
            return False
        folder = self._folder(tensile.TensileFolder, tensile.folder_of(name), name, package)
        if is_table:
            folder.add_table(name)
            return code is None
        folder.add_code(name, code)
        if code is None:
            self._warnings["kernel-file-invalid"].append((name, _BY_NAME))
        return True

    def _add_aotriton(self, name: str, file: TreeFile, package: InputPackage) -> bool:
        code = file.code
        is_image = code is not None and code.kind == "aotriton"
        if not is_image and not name.endswith((".aks2", ".zip")):
            return False
        place = aotriton.folder_of(name) or (self._inside_images and ("", self._inside_images[1]))
        if not place or (code and not is_image and code.state != "unknown"):
            return False
        folder, named = self._folder(AotritonFolder, place[0], name, package), place[1]
        if code and is_image:
            folder.targets.update(code.targets)
        elif file.inside and not code:
            pass  # a zip file of images, which were added one by one
        elif named:
            folder.targets.add(named)
            if code is None:
                folder.named_only.add(named.processor)
                self._warnings["kernel-file-invalid"].append((name, _BY_NAME))
        else:
            folder.has_unread_family = True
        return True

    def kernel_folders(self) -> Iterator[KernelFolderPart]:
        for (package, name, _), kernels in self._folders.items():
            if isinstance(kernels, tensile.TensileFolder):
                kernels.subfolders |= self._subfolders[package, name]
            yield KernelFolderPart(package, name, kernels)

    def warnings(self) -> list[Notice]:
        notices = []
        for code, found in self._warnings.items():
            hint = _HINTS.get(code)
            for name, why in sorted(found)[:_SHOWN]:
                path = quoted(join(self.given, name), 400)
                notices.append(Notice(code, f"{path} {why}.", hint))
            if len(found) > _SHOWN:
                notices.append(Notice(code, f"The same holds for {len(found) - _SHOWN} more."))
        return notices


def _file_at(root: Folder, folder: str, path: str) -> TreeFile | None:
    node = find(root, join(folder, path))
    return TreeFile() if isinstance(node, Folder) else cast("TreeFile | None", node)


def _holds(root: Folder, path: str) -> bool:
    """Whether there is a member of this name, even if it is a link to nothing."""
    parent, name = posixpath.split(path)
    return isinstance(folder := find(root, parent), Folder) and name in folder


def _archives_in(root: Folder, path: str) -> dict[str, DeviceCode]:
    """The kpack archives in a folder, by name."""
    if not isinstance(folder := find(root, path), Folder):
        return {}
    names = (name for name in folder if name.endswith(".kpack"))
    files = {name: find(root, posixpath.join(path, name)) for name in names}
    return {name: f.code for name, f in files.items() if isinstance(f, TreeFile) and f.code}
