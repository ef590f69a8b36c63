"""An index on loopback whose wheels and replies a test chooses, laid out as TheRock's is."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

from tests.installs.indexes import wheel

JSON = "application/vnd.pypi.simple.v1+json"
GPUS = ("gfx1100", "gfx1201")


def release(rocm, torch, vision, audio, gpus=GPUS, jax=None):
    """{file name: bytes} for one release of AMD's."""
    local, found = f"+rocm{rocm}", [wheel("rocm-sdk-core", rocm), wheel("rocm-sdk-libraries", rocm)]
    for name, version, prefix, needs in (
        ("rocm", rocm, "rocm-sdk", f"rocm-sdk-core=={rocm}"),
        ("torch", torch + local, "amd-torch", f"rocm[libraries]=={rocm}"),
        ("torchvision", vision + local, "amd-torchvision", "torch"),
    ):
        extras = {f"device-{gpu}": f"{prefix}-device-{gpu}=={version}" for gpu in gpus}
        extras |= {"libraries": f"rocm-sdk-libraries=={rocm}"} if name == "rocm" else {}
        found.append(wheel(name, version, [needs], extras))
        for gpu in gpus:
            kernels = [f"rocm-sdk-device-{gpu}=={rocm}"] * (name == "torch")
            found.append(wheel(f"{prefix}-device-{gpu}", version, kernels))
    found.append(wheel("torchaudio", audio + local))
    for part in ("plugin", "pjrt") if jax else ():
        found.append(wheel(f"jax-rocm{rocm.partition('.')[0]}-{part}", jax + local))
    return dict(found)


def project_of(file):
    return file.partition("-")[0].replace("_", "-")


class Server(ThreadingHTTPServer):
    """`replies` has a function of the handler for a project, for "" as the root, or for "*"."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.replies, self.requests, self.yanked = {}, {}, [], set()
        self.absent, self.as_json, self.ended = 403, False, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/whl/"

    def remove(self, start):
        gone = [name for name in self.files if name.startswith(start)]
        assert gone
        return {name: self.files.pop(name) for name in gone}

    def retag(self, start, *tags):
        for name, data in self.remove(start).items():
            self.files |= {name.replace("py3-none-any", tag): data for tag in tags}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, dict(self.headers)))
        project, _, file = unquote(urlsplit(self.path).path).removeprefix("/whl/").partition("/")
        own = [name for name in server.files if project_of(name) == project]
        if reply := server.replies.get(project) or server.replies.get("*"):
            with suppress(OSError):
                reply(self)
        elif file in own:
            self.send(server.files[file], kind="application/octet-stream")
        elif not project:
            names = sorted(set(map(project_of, server.files)))
            self.page(f'<a href="{name}/">{name}</a>' for name in names)
        elif not own:
            self.send(b"", server.absent)
        elif server.as_json:
            files = [
                {
                    "filename": name,
                    "url": quote(name),
                    "hashes": {},
                    "yanked": name in server.yanked,
                }
                for name in own
            ]
            page = {"meta": {"api-version": "1.0"}, "name": project, "files": files}
            self.send(json.dumps(page).encode(), kind=JSON)
        else:
            marks = {name: " data-yanked" * (name in server.yanked) for name in own}
            self.page(f'<a href="{quote(name)}"{marks[name]}>{name}</a>' for name in own)

    def page(self, links):
        self.send(f"<!DOCTYPE html><html><body>{'<br/>'.join(links)}</body></html>".encode())

    def send(self, body, status=200, kind="text/html", **headers):
        self.send_response(status)
        headers = {"Content-Type": kind, "Content-Length": len(body), **headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()
