"""Container images, as the file systems that their layers make.

It reads OCI layouts (https://github.com/opencontainers/image-spec/blob/v1.1.0/image-layout.md),
what `docker save` writes, and skopeo's `dir:` folders.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from gfxctl.binary.containers.tree import Folder, TreeFile, apply_layer
from gfxctl.binary.limits import GIB, Budget, Refused
from gfxctl.binary.readers.compression import corruption
from gfxctl.wording import quoted

_OpenFile = Callable[[str], TreeFile | None]  # a file of the image, by its path

_HEX = "[0-9a-f]{64}"
_BLOB = re.compile(rf"(?:sha256:)?({_HEX})(?:\.json|\.tar(?:\.gz|\.zst)?)?")
_LISTS = ("oci-layout", "index.json", "manifest.json")
_MOST_IMAGES = 256


class Image(NamedTuple):
    name: str  # empty if it is the only one
    root: Folder | Refused


def may_be_part(path: str) -> bool:
    """Whether an image may need a file's checksum or its JSON, which must be taken as it passes."""
    name = path.rpartition("/")[2]
    return name in _LISTS or name == "layer.tar" or bool(name[63:] and _BLOB.fullmatch(name))


def may_be_needed(document: bytes) -> bool:
    """Other programs have a manifest.json too, and theirs need not be kept."""
    return len(document) < 4096 or bool(re.search(rb'"(?:[Ll]ayers|manifests|rootfs)"', document))


def is_image(names: Collection[str], open_file: _OpenFile) -> bool:
    """Whether a folder is an image, or what is left of one: loose layers are not its content."""
    if "oci-layout" in names:
        return True
    if "manifest.json" in names and (manifest := open_file("manifest.json")):
        text = manifest.document or b""
        if re.search(rb'"Layers"\s*:|application/vnd\.(?:oci|docker)\.image\.config', text):
            return True
    if "blobs" in names and ("index.json" in names or len(names) == 1):
        return open_file("blobs/sha256") is not None
    blobs = [name for name in names if len(name) >= 64 and _BLOB.fullmatch(name)]
    tars = sum(".tar" in name for name in blobs)
    if tars and (tars < len(blobs) or "manifest.json" in names):
        return True
    return any(open_file(f"{name}/layer.tar") for name in blobs)


class Images:
    """The images in a folder, and the names in it that they account for."""

    def __init__(self, names: Collection[str], open_file: _OpenFile) -> None:
        self._open_file, self._budget = open_file, Budget(GIB)  # it counts what the layers add
        own = (*_LISTS, "blobs", "repositories", "version")
        self.parts = {name for name in names if name in own or _BLOB.fullmatch(name)}
        self._opened = 0
        try:
            with corruption("its list of layers"):
                stacks = list(self._stacks(names))
            if not stacks:
                raise Refused("is an image whose index names no image")
        except Refused as refusal:
            self.found = [Image("", refusal)]
            return
        unique = {tuple(layers): name for name, layers in reversed(stacks)}
        self.found = []
        for number, (layers, name) in enumerate(reversed(unique.items()), 1):
            if not name or list(unique.values()).count(name) > 1:
                name = f"{name or 'image'}-{number}"
            name = name.replace("/", "_") if len(unique) > 1 else ""
            self.found.append(Image(name, self._file_system(layers)))

    def _stacks(self, names: Collection[str]) -> Iterator[tuple[str, list[_Layer]]]:
        """Docker's list has the names. Its OCI index may have more platforms, saved or not."""
        if "manifest.json" in names:
            manifest = self._json("manifest.json")
            if isinstance(manifest, dict):
                yield "", [_Layer(_hex(each), _hex(each)) for each in manifest["layers"]]
                return
            if len(manifest) > _MOST_IMAGES:
                raise Refused(f"goes past the limit of {_MOST_IMAGES} images")
            saved = [
                (str((each.get("RepoTags") or [""])[0]), self._saved_layers(each))
                for each in manifest
            ]
            yield from saved
            if "index.json" in names:
                known = {tuple(layer.path for layer in layers) for _, layers in saved}
                for name, layers in self._listed(self._json("index.json"), "", may_lack=True):
                    paths = tuple(layer.path for layer in layers)
                    own = set(paths).difference(*known)  # none of them is there if it was not saved
                    if paths not in known and (not own or any(map(self._open_file, own))):
                        yield name, layers
        elif "index.json" in names:
            yield from self._listed(self._json("index.json"), "")
        else:
            raise Refused("holds an image's layers, but not the manifest that puts them in order")

    def _listed(
        self, index: Any, outer: str, may_lack: bool = False
    ) -> Iterator[tuple[str, list[_Layer]]]:
        for entry in index["manifests"] or ():
            self._opened += 1
            if self._opened > _MOST_IMAGES:
                raise Refused(f"goes past the limit of {_MOST_IMAGES} images")
            platform = entry.get("platform") or {}
            if platform.get("os") == "unknown":  # BuildKit's attestations
                continue
            tag = (entry.get("annotations") or {}).get("org.opencontainers.image.ref.name")
            name = "-".join(filter(None, [outer, tag or platform.get("architecture")]))
            path = f"blobs/sha256/{_hex(entry)}"
            if may_lack and self._open_file(path) is None:
                continue
            document = self._json(path)
            if "manifests" in document:
                yield from self._listed(document, name, may_lack)
            else:
                digests = map(_hex, document["layers"] or ())
                yield name, [_Layer(f"blobs/sha256/{digest}", digest) for digest in digests]

    def _saved_layers(self, image: Any) -> list[_Layer]:
        """Docker lists paths, and the config has the checksum of each layer once unpacked."""
        paths = image["Layers"] or []
        config = self._json(image["Config"]) if image.get("Config") else {}
        stated = (config.get("rootfs") or {}).get("diff_ids") or [""] * len(paths)
        if len(stated) != len(paths):
            raise Refused("is corrupt: its manifest and its config list different layers")
        layers = []
        for path, unpacked in zip(paths, stated, strict=True):
            is_compressed = self._file(path).is_compressed
            digest = _named_digest(path) if is_compressed else unpacked.removeprefix("sha256:")
            layers.append(_Layer(path, digest or _named_digest(path)))
        return layers

    def _file(self, path: str) -> TreeFile:
        path = posixpath.normpath(path)
        file = None if path.startswith(("/", "..")) else self._open_file(path)
        if file is None:
            raise Refused(f"is an image that lacks its part {_shown(path)}")
        self.parts.add(path.partition("/")[0])
        return file

    def _json(self, path: str) -> Any:
        file = self._file(path)
        if file.document is None or _named_digest(path) not in (None, file.digest):
            raise Refused(f"is an image whose part {_shown(path)} is damaged")
        return json.loads(file.document)

    def _file_system(self, layers: Collection[_Layer]) -> Folder | Refused:
        """Nothing is known of an image with a layer unread, as that may delete or add anything."""
        root = Folder()
        try:
            for path, digest in layers:
                layer, whose = self._file(path), f"is an image whose layer {_shown(path)}"
                is_verified = digest is not None and digest == layer.digest
                if layer.code and layer.code.note and not (layer.is_unfinished and is_verified):
                    raise Refused(f"{whose} {layer.code.note}")
                if layer.inside is None:
                    raise Refused(f"{whose} is not a tar archive")
                if digest and layer.digest and not is_verified:
                    raise Refused(f"{whose} does not match its checksum")
                apply_layer(root, layer.inside, self._budget.count_member)
        except Refused as refusal:
            return refusal
        return root


class _Layer(NamedTuple):
    path: str
    digest: str | None


def _hex(descriptor: Any) -> str:
    if match := re.fullmatch(f"sha256:({_HEX})", descriptor["digest"]):
        return match[1]
    raise Refused(f"is an image with the digest {quoted(descriptor['digest'], 20)}, not SHA-256")


def _named_digest(path: str) -> str | None:
    match = _BLOB.fullmatch(posixpath.basename(path))
    return match[1] if match else None


def _shown(path: str) -> str:
    return quoted(re.sub(_HEX, lambda digest: digest[0][:12], path))
