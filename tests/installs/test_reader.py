"""The reader of wheel indexes."""

import gzip
import json
from itertools import groupby

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.errors import UnreadableError
from gfxctl.indexes.builds import ChannelPages
from gfxctl.indexes.companions import companions_of
from gfxctl.indexes.simple import Index
from tests.installs import live

PYTORCH = Catalog().package("pytorch")
LINK = b'<a href="torch-2.15.0-py3-none-any.whl">x</a>'


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with live.serving() as server:
        yield server


@pytest.mark.filterwarnings("ignore::mousebender.simple.APIVersionWarning")
def test_both_forms_of_a_page_give_the_same_file(server):
    name = "torch-2.15.0+rocm10.2.0-cp312-cp312-linux_x86_64.whl"
    href = f"../{name.replace('+', '%2B')}"
    html = (
        '<html><meta name="pypi:repository-version" content="1.4"><a href="../">up</a>'
        f'<a href="{href}#sha256=ab" data-requires-python="&gt;=3.10" data-core-metadata="true">'
        "</html>"
    )
    entry = {"filename": name, "url": href, "hashes": {"sha256": "ab"}, "size": 7}
    entry |= {"requires-python": ">=3.10", "core-metadata": True}
    server.replies["torch"] = lambda h: h.send(html.encode(), kind="text/html; charset=utf-8")
    (file,) = Index(server.url).files("Torch")
    server.replies["torch"] = lambda h: h.send(
        json.dumps({"files": [entry]}).encode(), 200, live.JSON
    )
    assert Index(server.url).files("torch") == [file._replace(size=7)]
    assert (str(file.version), file.url) == ("2.15.0+rocm10.2.0", server.url + href[3:])
    assert (file.sha256, file.requires_python) == ("ab", ">=3.10")


@pytest.mark.parametrize(
    ("ending", "linux", "windows"),
    [
        ("-cp312-cp312-manylinux_2_28_x86_64.whl", [12], []),
        ("-cp312-cp312-win_amd64.whl", [], [12]),
        ("-cp313-abi3-linux_x86_64.whl", [13, 14], []),
        ("-py3-none-win_amd64.whl", [], [12, 13, 14]),
        ("-cp313-cp313t-linux_x86_64.whl", [], []),
        ("-cp312-cp312-manylinux_2_28_aarch64.whl", [], []),
        ("-cp312-cp312-musllinux_1_2_x86_64.whl", [], []),
        (".tar.gz", [12, 13, 14], [12, 13, 14]),
    ],
)
def test_which_systems_a_file_fits(server, ending, linux, windows):
    server.files[f"rocm-10.2.0{ending}"] = b""
    (file,) = Index(server.url).files("rocm")
    for os, minors in ("linux", linux), ("wsl", linux), ("windows", windows):
        assert [minor for minor in (12, 13, 14) if (3, minor) in file.pythons(os)] == minors


@pytest.mark.parametrize("status", [403, 404])
def test_an_absent_project_has_no_files(server, status):
    server.absent = status
    assert Index(server.url).files("torch") == []


@pytest.mark.parametrize(
    ("body", "options", "why"),
    [
        (b"", {}, "lists none"),
        (LINK, {"Content-Length": 999}, "connection failed"),
        (b"<html>" + LINK, {}, "cut short"),
        (b'<html><a href="/login">Sign in</a></html>', {}, "lists none"),
        (LINK.replace(b"torch", b"other"), {}, "lists none"),
        (b'{"files": [', {"kind": live.JSON}, "not a page"),
        (b'{"files": [3]}', {"kind": live.JSON}, "not a page"),
        (LINK, {"kind": "image/png"}, "not a page"),
        (LINK, {"status": 500}, "status 500"),
        (gzip.compress(b" " * (17 << 20), 1), {"Content-Encoding": "gzip"}, "over 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_an_error(server, body, options, why):
    server.replies["torch"] = lambda handler: handler.send(body, **options)
    with pytest.raises(UnreadableError, match=why):
        Index(server.url).files("torch")


def test_a_password_goes_to_the_index_alone(server):
    with live.serving() as other:
        other.files["torch-2.15.0-py3-none-any.whl"] = b""
        server.replies["torch"] = lambda h: h.send(b"", 302, Location=f"{other.url}torch/")
        index = Index(server.url.replace("//", "//me:s%40cret@"))
        index.session.get(index.files("torch")[0].url)
    assert index.url == server.url
    assert server.requests[0][1]["Authorization"] == "Basic bWU6c0BjcmV0"
    assert [headers.get("Authorization") for _, headers in other.requests] == [None, None]


def test_the_builds_of_a_channel_and_their_gpus(server):
    server.files = live.release("10.9.0", "2.40.0", "0.55.0", "2.30.0", ("gfx1100", "gfx1399"))
    server.retag("torch-", "cp312-cp312-linux_x86_64", "cp313-cp313-win_amd64")
    server.retag("amd_torch_device_gfx1399", "cp312-cp312-linux_x86_64")
    for name in ("torch-2.40.0+rocm10.9", "amd_torch_device_gfx110x-2.40.0+rocm10.9.0"):
        server.files[f"{name}-py3-none-any.whl"] = b""
    (build,) = ChannelPages(Index(server.url), PYTORCH, PYTORCH.file.channels["amd"]).builds()
    assert build[:3] == ("2.40.0", "10.9.0", ("0.55.0", "2.30.0"))
    assert (build.pythons("linux"), build.pythons("windows")) == ([(3, 12)], [(3, 13)])
    whole = ([t for t in build.devices if build.pythons(os, [t])] for os in ("linux", "windows"))
    assert tuple(whole) == (
        ["gfx1100", "gfx1399"],
        ["gfx1100"],
    )
    assert build.pythons("linux", ["gfx942"]) == []


def groups():
    builds = (each for each in PYTORCH.builds if each.row.python)
    return [list(same) for _, same in groupby(builds, lambda b: (b.channel.name, b.rocm_name))]


@pytest.mark.parametrize("group", groups(), ids=lambda group: group[0].rocm_name)
def test_companions_are_never_paired_otherwise_than_in_the_data(group):
    names = [each.name for each in group]
    others = [[c for each in group for c in each.row.companions[n : n + 1]] for n in (0, 1)]
    unmet = [each for each in PYTORCH.builds if each.name not in names]
    for known in (unmet, [each for each in PYTORCH.builds if each not in group]):
        found = companions_of(names, others, known)
        for each in group:
            assert found[each.name][0] == each.row.companions[0]
            assert not each.row.companions[1:] or found[each.name][1:] in (
                (),
                each.row.companions[1:],
            )


@pytest.mark.parametrize(
    "visions", [["0.29.2"], ["0.29.2", "0.55.0", "0.56.0"], ["0.20.0", "0.29.2"]]
)
def test_a_torchvision_that_is_in_doubt_gives_no_companions(visions):
    found = companions_of(["2.15.0", "2.40.0"], [visions, ["2.11.1"]], PYTORCH.builds)
    assert found == {"2.15.0": ("0.29.2", "2.11.1"), "2.40.0": None}
