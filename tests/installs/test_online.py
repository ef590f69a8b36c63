"""recommend --online, against indexes on loopback. ROCm 10.9 and PyTorch 2.40 are invented."""

import shlex
import subprocess
import sys

import pytest
import tomli

from gfxctl.run.online import advice as online
from gfxctl.run.online import offers
from tests.installs import indexes, live
from tests.installs.indexes import wheel

KNOWN = ("10.2.0", "2.15.0", "0.29.2", "2.11.1")
OLDER = ("10.1.0", "2.14.0", "0.29.0a0", "2.11.0.3")
NEW = ("10.9.0", "2.40.0", "0.55.0", "2.30.0")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with live.serving() as server:
        server.files = live.release(*KNOWN, jax="0.11.2")
        yield server


@pytest.fixture
def ask(gfxctl, server):
    def run(words, code=0, url=None, env=None):
        flags = ("--online", "--index-url", url or server.url, "--json")
        env = env or {"no_proxy": "127.0.0.1"}
        done = gfxctl("recommend", *words.split(), *flags, env=env)
        assert done.code == code, done.out
        return {**(done.json["result"] or {}), "all": done.out + done.err} | {
            "warnings": [w["code"] for w in done.json["warnings"] if w["code"].count("index")]
        }

    return run


def standings(result):
    return [each["standing"] for each in result["targets"]]


@pytest.mark.parametrize("package", ["pytorch", "rocm", "jax"])
@pytest.mark.parametrize("layout", ["html", "json", "no root"])
def test_it_confirms_the_offline_answer(gfxctl, ask, server, package, layout):
    server.as_json = layout == "json"
    if layout == "no root":
        server.absent, server.replies[""] = 404, lambda handler: handler.send(b"", 404)
    words = f"{package} gfx1100 --rocm 10.2 --python 3.12"
    offline, result = gfxctl("recommend", *words.split(), "--json").json["result"], ask(words)
    assert (offline["checked_online"], result["checked_online"]) == (False, True)
    assert result["command"] == offline["command"].replace(offline["index_url"], server.url)
    assert (standings(result), result["warnings"]) == (["official"], [])


@pytest.mark.parametrize(
    "project",
    [
        *("torch", "torchvision", "torchaudio", "amd_torch_device_gfx1100"),
        *("amd_torchvision_device_gfx1100", "rocm_sdk_device_gfx1100"),
    ],
)
def test_a_build_with_a_wheel_missing_is_passed_over(ask, server, project):
    server.remove(f"{project}-")
    server.files[f"{project}-0.0.1.dev0-py3-none-any.whl"] = b""
    result = ask("pytorch gfx1100", code=1)
    assert (result["command"], result["checked_online"], standings(result)) == (
        None,
        True,
        ["none"],
    )
    assert f"lacks {project.replace('_', '-')}==" in result["targets"][0]["reason"]
    server.files |= live.release(*OLDER)
    result = ask("pytorch gfx1100")
    assert (result["rocm"], result["warnings"]) == ("10.1.0", ["not-on-index"])
    assert result["alternatives"] == []


def test_a_family_wheel_counts_for_its_members(ask, server):
    server.files |= dict([wheel("amd-torch-device-gfx110x", "2.14.0+rocm10.1.0")])
    assert "gfx110x==2.15.0" in ask("pytorch gfx1100", code=1)["targets"][0]["reason"]
    assert standings(ask("pytorch gfx1100 gfx1201", code=1)) == ["none", "official"]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_yanked_wheel_is_no_build(ask, server, as_json):
    server.as_json, server.yanked = as_json, {"torch-2.15.0+rocm10.2.0-py3-none-any.whl"}
    ask("pytorch gfx1100", code=1)


def test_the_python_and_the_os_must_have_wheels(ask, server, tmp_path):
    server.retag("torch-", "cp313-cp313-linux_x86_64", "cp315-cp315-linux_x86_64")
    ask("pytorch gfx1100 --python 3.12", code=1)
    ask("pytorch gfx1100 --python 3.13 --os windows", code=1)
    assert standings(ask("pytorch gfx1100 --python 3.13")) == ["official"]
    assert standings(ask("pytorch gfx1100 --python 3.15")) == ["published"]
    (tmp_path / "pyvenv.cfg").write_text("version = 3.12.3\n")
    env = {"VIRTUAL_ENV": tmp_path, "no_proxy": "127.0.0.1"}
    assert ask("pytorch gfx1100", env=env)["command"].startswith("python3.13 -m venv")


def test_a_newer_build_is_another_way_whose_command_gives_it(gfxctl, ask, server):
    server.files |= live.release(*NEW)
    result = ask("pytorch gfx1100")
    (way,) = result["alternatives"]
    assert result["version"] == "2.15.0"
    assert "PyTorch 2.40.0 for ROCm 10.9.0 (published). It is only published" in way["text"]
    done = gfxctl(*shlex.split(way["command"])[1:], "--json", env={"no_proxy": "127.0.0.1"})
    assert standings(done.json["result"]) == ["published"]
    assert done.json["result"]["requirements"] == [
        "torch[device-gfx1100]==2.40.0+rocm10.9.0",
        "torchvision[device-gfx1100]==0.55.0+rocm10.9.0",
        "torchaudio==2.30.0+rocm10.9.0",
    ]


@pytest.mark.parametrize("package", ["pytorch", "rocm", "jax"])
def test_a_gpu_that_the_data_has_not_met(ask, server, package):
    server.files |= live.release(*NEW, ("gfx1100", "gfx1399"), jax="0.40.0")
    result = ask(f"{package} gfx1399")
    assert (result["rocm"], standings(result)) == ("10.9.0", ["published"])
    assert "only published" in result["targets"][0]["reason"]
    limited = ask(f"{package} gfx1399 --rocm 10.2", code=1)
    assert "ROCm 10.2" in limited["summary"]
    assert "--rocm 10.9.0" in limited["alternatives"][0]["command"]
    ask(f"{package} gfx1398", code=1)
    ask(f"{package} gfx1399 --os wsl", code=1)


@pytest.mark.skipif(not (3, 11) <= sys.version_info[:2] <= (3, 14), reason="needs AMD's Pythons")
def test_pip_installs_a_newer_build(ask, server, tmp_path):
    server.files |= live.release(*NEW, ("gfx1399",))
    command = ask("pytorch gfx1399")["command"].replace("python", sys.executable, 1)
    env = indexes.environment(tmp_path, server.url)
    subprocess.run(["sh", "-c", command], env=env, check=True, capture_output=True)
    installed = {path.stem for path in tmp_path.glob(".venv/lib/*/site-packages/*.dist-info")}
    assert installed >= {
        "amd_torch_device_gfx1399-2.40.0+rocm10.9.0",
        "rocm_sdk_device_gfx1399-10.9.0",
    }


def test_a_known_defect_holds_for_a_newer_build(ask, server):
    server.files |= live.release(*NEW, ("gfx1033", "gfx1151"))
    assert standings(ask("pytorch gfx1033", code=1)) == ["broken"]
    assert standings(ask("pytorch gfx1033 --rocm 10.9", code=1)) == ["broken"]
    assert "known defect" in ask("pytorch gfx1151 --rocm 10.9")["targets"][0]["reason"]


def test_wheels_without_device_packages_add_no_gpu(ask, server):
    pins = ("torch", "2.40.0"), ("torchvision", "0.55.0"), ("torchaudio", "2.30.0")
    server.files = dict(wheel(name, f"{version}+rocm10.9") for name, version in pins)
    result = ask("pytorch gfx1100")
    assert (result["requirements"][0], standings(result)) == (
        "torch==2.40.0+rocm10.9",
        ["published"],
    )
    for gpu in ("gfx803", "gfx906", "gfx1399"):
        ask(f"pytorch {gpu}", code=1)


def test_vllm(ask, server):
    server.files = dict([wheel("vllm", "0.34.0+rocm100"), wheel("vllm", "0.90.0+rocm109")])
    result = ask("vllm gfx1201 --python 3.12")
    assert result["requirements"] == ["vllm==0.34.0+rocm100"]
    assert "vllm@0.90.0" in result["alternatives"][0]["command"]
    assert ask("vllm@0.90.0 gfx1201")["requirements"] == ["vllm==0.90.0+rocm109"]
    ask("vllm@0.90.0 gfx803", code=1)


@pytest.mark.parametrize("has_root", [True, False])
def test_the_requests_say_nothing_of_the_machine(ask, server, has_root):
    server.replies |= {} if has_root else {"": lambda handler: handler.send(b"", 404)}
    seen = []
    for words, code in ("gfx1100 --python 3.12", 0), ("gfx803 --os windows", 1):
        ask(f"pytorch {words}", code)
        seen.append(sorted(server.requests, key=lambda each: each[0]))
        server.requests.clear()
    assert seen[0] == seen[1]
    assert {headers["User-Agent"] for _, headers in seen[0]} == {"gfxctl"}


def drip(handler):
    handler.send(b"", **{"Content-Length": 9999})
    while not handler.server.ended.wait(0.05):
        handler.wfile.write(b" ")


@pytest.mark.parametrize(
    "reply",
    [drip, lambda h: h.send(b"", 503), lambda h: h.send(b"", 403), lambda h: h.page(["\x1b[2J"])],
)
def test_an_unreadable_index_gives_the_offline_answer(ask, server, monkeypatch, reply):
    monkeypatch.setattr(online, "SECONDS", 0.3)
    server.replies["*"] = reply
    result = ask("pytorch gfx1100 --rocm 10.2", url=server.url.replace("//", "//me:secret@"))
    assert (result["checked_online"], result["warnings"]) == (False, ["index-unreadable"])
    assert (result["version"], result["index_url"]) == ("2.15.0", server.url)
    assert "secret" not in result["all"]


def test_the_publishers_indexes_and_a_failure_after_a_lack(gfxctl, server, monkeypatch):
    asked, real = [], offers.Index

    def on_loopback(url):
        asked.append(url)
        return real(server.url if "stable" in url or "pypi" in url else f"{server.url}broken/")

    monkeypatch.setattr(offers, "Index", on_loopback)
    server.replies["broken"] = lambda handler: handler.send(b"", 500)
    server.files |= dict([wheel("jax", "0.11.2"), wheel("jaxlib", "0.11.2")])
    env = {"no_proxy": "127.0.0.1"}
    result = gfxctl("recommend", "jax", "gfx1100", "--online", "--json", env=env).json["result"]
    assert asked == [result["index_url"], "https://pypi.org/simple/"]
    assert result["checked_online"]
    server.remove("torchaudio")
    done = gfxctl("recommend", "pytorch", "gfx1100", "--online", "--json", env=env)
    assert (done.code, done.json["result"]["command"]) == (3, None)


def test_proxies(ask, server):
    with live.serving() as proxy:
        proxy.files, env = server.files, {"HTTP_PROXY": proxy.url.removesuffix("/whl/")}
        assert ask("rocm gfx1100", env=env | {"no_proxy": "localhost"})["checked_online"]
        assert proxy.requests[0][0].startswith(server.url)
        assert not server.requests
        ask("rocm gfx1100", env=env | {"no_proxy": "127.0.0.1"})
        assert server.requests


def test_the_address_stays_text(ask, server):
    url = f"{server.url}$(id);\"'`{{0}} %x\\/"
    server.replies["*"] = lambda handler: handler.send(b"", 500)
    safe = f"{server.url}%24%28id%29%3B%22%27%60%7B0%7D%20%25x%5C/"
    assert shlex.split(ask("rocm gfx1100", url=url)["command"])[5] == safe
    project = tomli.loads(ask("rocm gfx1100 --format pyproject", url=url)["command"])
    assert project["tool"]["uv"]["index"][0]["url"] == safe


@pytest.mark.parametrize("url", ["secret", "{}?secret", "{}secret@x/", "{}\nsecret"])
def test_a_bad_address_is_refused_and_not_repeated(ask, server, url):
    assert "secret" not in ask("rocm gfx1100", code=2, url=url.format(server.url))["all"]
    assert not server.requests


def test_a_device_package_that_was_only_inferred_holds_no_gpu_back(ask, server):
    for each in KNOWN, ("10.0.0", "2.13.0", "0.28.0", "2.11.0.2"):
        server.files |= live.release(*each, ("gfx1031",))
    result = ask("pytorch gfx1031")
    assert (result["rocm"], result["alternatives"]) == ("10.2.0", [])
    assert "no extra" not in " ".join(result["conditions"])


def test_where_the_flags_do_not_apply(gfxctl, ask, server):
    assert gfxctl("recommend", "rocm", "gfx1100", "--index-url", server.url).code == 2
    result = ask("comfyui gfx1100")
    assert (result["checked_online"], server.requests) == (False, [])
    assert "unused-option" in result["all"]


@pytest.mark.parametrize("typed", [" {} ", '"{}"', "'{}'\r"])
def test_blanks_and_quotes_around_the_address_mean_nothing(ask, server, typed):
    result = ask("pytorch gfx1100 --rocm 10.2", url=typed.format(server.url))
    assert (result["checked_online"], result["index_url"]) == (True, server.url)


def test_an_address_with_no_index_is_not_taken_for_one_without_builds(ask, server):
    server.files, server.absent = {}, 404
    server.replies[""] = lambda handler: handler.send(b"", 404)
    result = ask("pytorch gfx1100")
    assert (result["checked_online"], result["warnings"]) == (False, ["index-unreadable"])
    assert "there is no package index at that address" in result["all"]
