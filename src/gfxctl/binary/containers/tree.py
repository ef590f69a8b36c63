"""What an archive would unpack to: its folders and links, and what was found in each file."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from gfxctl.binary.limits import FOLDER_DEPTH, Refused
from gfxctl.binary.model import DeviceCode
from gfxctl.wording import quoted

_LINK_STEPS = 400  # ten for each link on a path, and one for each name in it; Linux takes 40 links
_WHITEOUT = ".wh."
_Count = Callable[[], None]  # is told of each new entry, and may refuse it


class TreeFile(NamedTuple):
    """A file was read, was ignored for a reason, or has `code` that says why it is unknown."""

    code: DeviceCode | None = None
    ignored: str | None = None  # completes "files that are ..."
    inside: Folder | None = None  # of an archive, as far as it could be read
    is_unfinished: bool = False  # a tar archive that is sound but for its missing end mark
    # These two are kept only for a part of an image, or a file that states a ROCm's version.
    digest: str | None = None
    document: bytes | None = None
    is_compressed: bool = False


SPECIAL = TreeFile(ignored="devices, pipes or sockets")


class Link(NamedTuple):
    target: str
    is_hard: bool = False  # a hard link's target starts at the archive's root


class Folder(dict[str, "Folder | TreeFile | Link"]):
    __slots__ = ("is_listed",)

    def __init__(self, is_listed: bool = False) -> None:
        self.is_listed = is_listed  # as against only implied by a member's name


TreeNode = Folder | TreeFile | Link


def find(root: Folder, path: str, count: _Count | None = None) -> TreeNode | None:
    """What a path leads to, through links that cannot leave `root`.

    With `count`, the folders that are not there are made.
    """
    pending, trail, steps = path.split("/")[::-1], [root], 0
    while pending:
        name = pending.pop()
        if name in ("", "."):
            continue
        if name == ".." and name not in trail[-1]:
            del trail[max(len(trail) - 1, 1) :]
            continue
        node = trail[-1].get(name)
        if node is None and count and len(trail) <= FOLDER_DEPTH:
            count()
            node = trail[-1][name] = Folder()
        if isinstance(node, Folder):
            trail.append(node)
        elif (
            isinstance(node, Link) and (steps := steps + 10 + node.target.count("/")) <= _LINK_STEPS
        ):
            if node.is_hard or node.target.startswith("/"):
                del trail[1:]
            pending += node.target.split("/")[::-1]
        else:
            return node if isinstance(node, TreeFile) and not pending else None
    return trail[-1]


def put(root: Folder, path: str, node: TreeNode, count: _Count) -> None:
    """Add a member. As in unpacking, a later one replaces an earlier one of its name."""
    if path == "." and isinstance(node, Folder):
        return
    *parents, name = path.split("/", FOLDER_DEPTH)
    folder: TreeNode | None = root
    for parent in parents:  # nearly always, they are plain folders that are there
        if not isinstance(folder := cast("Folder", folder).get(parent), Folder):
            folder = find(root, "/".join(parents), count)
            break
    old = folder.get(name) if isinstance(folder, Folder) else None
    if isinstance(old, Folder) and isinstance(node, Folder):
        old.is_listed = True
        return
    if not isinstance(folder, Folder) or (isinstance(old, Folder) and old):
        raise Refused(f"has both a file and a folder at {quoted(path, 200)}")
    if isinstance(node, Link) and node.is_hard:  # it keeps this content whatever comes later
        node = target if isinstance(target := find(root, node.target), TreeFile) else node
    folder[sys.intern(name)] = node


def apply_layer(root: Folder, layer: Folder, count: _Count) -> None:
    """https://github.com/opencontainers/image-spec/blob/v1.1.0/layer.md#applying-changesets"""
    pending: list[tuple[str, Folder, Folder]] = [("", root, layer)]
    hard_links = []
    while pending:
        path, folder, changes = pending.pop()
        through_links = []
        for name, node in _apply_whiteouts(folder, changes, count):
            old = folder.get(name)
            if not isinstance(node, Folder):
                folder[name] = node
                if isinstance(node, Link) and node.is_hard:
                    hard_links.append((folder, name, node))
            elif isinstance(old, Link) and not node.is_listed:
                through_links.append((f"{path}/{name}", node))
            else:
                if not isinstance(old, Folder):
                    count()
                    old = folder[name] = Folder()
                pending.append((f"{path}/{name}", old, node))
        pending += [(place, _linked(root, place, count), node) for place, node in through_links]
    for folder, name, link in hard_links:
        if isinstance(target := find(root, link.target), TreeFile):
            folder[name] = target


def _apply_whiteouts(
    folder: Folder, changes: Folder, count: _Count
) -> Iterator[tuple[str, TreeNode]]:
    """Gives the other changes. Whiteouts hide only what lower layers hold, so they come first."""
    if f"{_WHITEOUT}{_WHITEOUT}.opq" in changes:
        folder.clear()
    for name in changes:
        count()
        if name.startswith(_WHITEOUT):
            folder.pop(name.removeprefix(_WHITEOUT), None)
    return (change for change in changes.items() if not change[0].startswith(_WHITEOUT))


def _linked(root: Folder, path: str, count: _Count) -> Folder:
    if not isinstance(folder := find(root, path, count), Folder):
        raise Refused(f"has a layer that writes through the broken link {quoted(path)}")
    return folder
