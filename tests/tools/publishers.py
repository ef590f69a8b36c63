"""Publishers on loopback: a web server, a wheel index, an apt repository and invented releases.

The index is laid out as by TheRock's manage_structured.py, and the device wheels as by its
build_python_packages.py. Real pip can install the wheels.
"""

import gzip
import hashlib
import lzma
import re
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from tests.binary import samples
from tools.refresh.packages.fetching import sha256_of

PLATFORMS = {"linux": "linux_x86_64", "windows": "win_amd64"}
THIS_PYTHON = "{}.{}".format(*sys.version_info)
PYTHONS = tuple(dict.fromkeys(("3.11", "3.12", "3.13", "3.14", THIS_PYTHON)))


@dataclass
class Request:
    path: str
    range: str | None
    sent: int = 0  # bytes of the body


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes


class Server(ThreadingHTTPServer):
    """`with Server(folder) as server` serves the folder at `server.url`, which ends in a slash.

    `spoil` may be set to a function of a Request and its Reply, which changes the Reply.
    """

    def __init__(self, folder, ranges=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.ranges, self.spoil, self.requests = Path(folder), ranges, None, []
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    @property
    def for_packages(self):
        """The requests for wheels and .deb files."""
        return [each for each in self.requests if each.path.endswith((".whl", ".deb"))]

    @property
    def sent(self):
        return sum(each.sent for each in self.requests)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        request = Request(unquote(urlsplit(self.path).path), self.headers["Range"])
        self.server.requests.append(request)
        path = self.server.folder / request.path.lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        if ".." in path.parts or not path.is_file():
            return self._send(request, 404, {"Content-Length": 0}, [])
        size = path.stat().st_size
        status, start, end = 200, 0, size
        kind = "text/html" if path.suffix == ".html" else "application/octet-stream"
        headers = {"Content-Type": kind}
        if self.server.ranges and (
            asked := re.fullmatch(r"bytes=(\d+)-(\d+)", request.range or "")
        ):
            status, start, end = 206, int(asked[1]), min(int(asked[2]) + 1, size)
            if start >= size:
                return self._send(request, 416, {"Content-Length": 0}, [])
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        with path.open("rb") as file:
            file.seek(start)
            pieces = (file.read(min(1 << 20, end - at)) for at in range(start, end, 1 << 20))
            return self._send(request, status, {**headers, "Content-Length": end - start}, pieces)

    def _send(self, request, status, headers, pieces):
        if self.server.spoil:
            self.server.spoil(request, reply := Reply(status, headers, b"".join(pieces)))
            status, headers, pieces = reply.status, reply.headers, [reply.body]
            headers["Connection"] = "close"
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in pieces:
            request.sent += len(piece)
            self.wfile.write(piece)


def wheel(project, version, files=(), tag="py3-none-linux_x86_64", requires=(), summary=""):
    """{file name: bytes}. A requirement may end in `; extra == "NAME"`."""
    stem = f"{project.replace('-', '_')}-{version}"
    extras = dict.fromkeys(re.findall(r'extra == "(.+?)"', "\n".join(requires)))
    metadata = [
        *("Metadata-Version: 2.1", f"Name: {project}", f"Version: {version}"),
        f"Summary: {summary or 'Invented for a test.'}",
        *(f"Provides-Extra: {each}" for each in extras),
        *(f"Requires-Dist: {each}" for each in requires),
    ]
    about = f"Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: false\nTag: {tag}\n"
    members = dict(files)
    members[f"{stem}.dist-info/METADATA"] = "\n".join([*metadata, ""]).encode()
    members[f"{stem}.dist-info/WHEEL"] = about.encode()
    record = f"{stem}.dist-info/RECORD"
    members[record] = "".join(f"{name},,\n" for name in [*members, record]).encode()
    return {f"{stem}-{tag}.whl": samples.zip_of(members)}


def _sdist(project, version, requires):
    """Its build backend needs no other package, and only hands over a wheel."""
    ((name, data),) = wheel(project, version, tag="py3-none-any", requires=requires).items()
    backend = (
        "import shutil\n"
        "def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):\n"
        f"    shutil.copy({name!r}, wheel_directory)\n"
        f"    return {name!r}\n"
    )
    settings = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files = {name: data, "backend.py": backend.encode(), "pyproject.toml": settings.encode()}
    packed = samples.tar_of(samples.under(f"{project}-{version}", files))
    return {f"{project}-{version}.tar.gz": gzip.compress(packed, mtime=0)}


def _page(folder, links):
    lines = [f'    <a href="{href}">{text}</a><br/>' for text, href in links.items()]
    page = ["<!DOCTYPE html>", "<html>", "  <body>", *lines, "  </body>", "</html>"]
    (folder / "index.html").write_text("\n".join([*page, "<!--TIMESTAMP 0-->"]))


def list_folders(folder):
    _page(folder, {p.name: f"{p.name}/" for p in sorted(folder.iterdir()) if p.is_dir()})


def _place(path, content):
    """Bytes are written, and a Path is linked to."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if isinstance(content, Path):
        path.symlink_to(content.resolve())
    else:
        path.write_bytes(content)


def publish(index, files, hashes=True):
    """Add {file name: bytes or Path} to the index in a folder, and write its pages again."""
    index, folders = Path(index), set()
    for name, content in files.items():
        folders.add(folder := index / name.partition("-")[0].replace("_", "-"))
        _place(folder / name, content)
    for folder in folders:
        paths = sorted(path for path in folder.iterdir() if path.suffix != ".html")
        marks = {path: f"#sha256={sha256_of(path)}" if hashes else "" for path in paths}
        _page(folder, {path.name: quote(path.name) + marks[path] for path in paths})
    list_folders(index)


def device_files(target, os="linux", tensile=("rocblas", "hipblaslt"), packed=None):
    """A device wheel's files, with these Tensile folders and the `packed` libraries' own code."""
    if packed is None:
        packed = ["rocblas", "rocsolver", "rocsparse", "rocrand", "rocfft"]
        packed += ["rccl"] if os == "linux" else []
    lib, pattern = ("lib", "lib/lib{}.so.1.0") if os == "linux" else ("bin", "bin/{}.dll")
    files = {}
    for name in tensile:
        files |= samples.under(f"{lib}/{name}/library", samples.tensile_files(target))
    for name in packed:
        contents = {f"math-libs/{name}/stage/{pattern.format(name)}#0": [target]}
        files[f".kpack/{name}_lib_{target}.kpack"] = samples.kpack_archive(contents)
    return samples.under("_rocm_sdk_libraries", files)


def python_tag(python, platform):
    return "cp{0}-cp{0}-{1}".format(python.replace(".", ""), platform)


def publish_rocm(
    index,
    rocm,
    targets,
    windows=(),
    torch=("2.17.0", "0.32.0", "2.11.2"),
    pythons=PYTHONS,
    without_hipblaslt=(),
    hashes=True,
):
    """A whole release for `targets` on Linux and `windows` on Windows.

    `torch` has the versions of torch, torchvision and torchaudio, or is empty.
    """
    by_os = {os: names for os, names in (("linux", targets), ("windows", windows)) if names}

    def devices(package, version, names):
        return [f'{package}-{name}=={version}; extra == "device-{name}"' for name in names]

    needs = [f"rocm-sdk-core=={rocm}", f'rocm-sdk-libraries=={rocm}; extra == "libraries"']
    every = dict.fromkeys([*targets, *windows])
    files = _sdist("rocm", rocm, [*needs, *devices("rocm-sdk-device", rocm, every)])
    for os, names in by_os.items():
        tag = f"py3-none-{PLATFORMS[os]}"
        files |= wheel("rocm-sdk-core", rocm, tag=tag) | wheel("rocm-sdk-libraries", rocm, tag=tag)
        for name in names:
            tensile = ["rocblas", *([] if name in without_hipblaslt else ["hipblaslt"])]
            held, needs = device_files(name, os, tensile), [f"rocm-sdk-libraries=={rocm}"]
            files |= wheel(f"rocm-sdk-device-{name}", rocm, held, tag, needs)
        for tag in (python_tag(each, PLATFORMS[os]) for each in pythons):
            for project, number in zip(("torch", "torchvision", "torchaudio"), torch, strict=False):
                version, needs = f"{number}+rocm{rocm}", [f"rocm[libraries]=={rocm}"]
                if project != "torchaudio":
                    needs += devices(f"amd-{project}-device", version, names)
                    for name in names:
                        code = samples.kpack_archive({f"{project}/lib/lib_hip.so#0": [name]})
                        held = {f"{project}/.kpack/{project}_{name}.kpack": code}
                        sdk = [f"rocm-sdk-device-{name}=={rocm}"]
                        files |= wheel(f"amd-{project}-device-{name}", version, held, tag, sdk)
                files |= wheel(project, version, {f"{project}/__init__.py": b""}, tag, needs)
    publish(index, files, hashes)


def deb(files):
    data = lzma.compress(samples.tar_of(files), preset=0)
    control = gzip.compress(samples.tar_of({"./control": b""}), mtime=0)
    return samples.ar_of(
        {"debian-binary": b"2.0\n", "control.tar.gz": control, "data.tar.xz": data}
    )


def publish_apt(root, version, packages, depends=None, suite="jammy"):
    """{package: bytes or Path} as the repository root/VERSION, which root's page then lists."""
    folder, stanzas = Path(root, version), []
    for name, content in packages.items():
        inner = f"pool/main/{name[0]}/{name}/{name}_{version}_amd64.deb"
        _place(path := folder / inner, content)
        fields = {"Package": name, "Version": version, "Architecture": "amd64", "Filename": inner}
        fields |= {"Size": path.stat().st_size, "SHA256": sha256_of(path)}
        fields |= {"Depends": depends[name]} if name in (depends or {}) else {}
        stanzas.append("".join(f"{key}: {value}\n" for key, value in fields.items()))
    text = "\n".join(stanzas).encode()
    lists = {"Packages": text, "Packages.gz": gzip.compress(text, mtime=0)}
    lists = samples.under("main/binary-amd64", lists)
    rows = [f" {hashlib.sha256(v).hexdigest()} {len(v)} {name}\n" for name, v in lists.items()]
    release = f"Codename: {suite}\nArchitectures: amd64\nComponents: main\nSHA256:\n{''.join(rows)}"
    samples.write(folder / "dists" / suite, {**lists, "Release": release.encode()})
    list_folders(Path(root))
