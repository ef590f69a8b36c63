"""Compares what a view of the page shows with what the commands that it prints give."""

import json
import shlex
from pathlib import Path
from urllib.parse import urlencode

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OSES
from gfxctl.verdicts.timeline import releases_in_order
from tools import in_process

READING = Path(__file__).with_name("reading.js").read_text(encoding="utf-8")
SUBJECTS = ("pytorch", "jax", "rocm", "vllm", "ollama", "llama.cpp", "comfyui")


def go(browser, **address):
    browser.execute_script("go(arguments[0])", f"#{urlencode(address)}")


def releases(axis):
    catalog = Catalog()
    return [catalog.releases(axis).name(each) for each in releases_in_order(catalog, axis)]


def sample(chance, kind, own_targets=(), own_components=()):
    """A random address. Half are about one of `own_targets`, which the config speaks of."""
    catalog = Catalog()
    products = [f"{name} {target}" for target, names in catalog.products.items() for name in names]

    def gpu():
        """Most products are processors with the same few GPUs, so the target is drawn first."""
        others = [*catalog.processors, *catalog.products]
        name = chance.choice(own_targets if own_targets and chance.random() < 0.5 else others)
        return chance.choice([name, *[each for each in products if each.endswith(name)]])

    def version(axis, share):
        return {axis: chance.choice(releases(axis))} if chance.random() < share else {}

    component = chance.choice([*catalog.component_names, *own_components * 5])
    card = {"gpu": gpu(), **version("rocm", 0.5), **version("pytorch", 0.3)}
    axis = "rocm" if component in own_components else catalog.component(component).axis
    at = chance.choice(releases(axis)) if axis != "none" and chance.random() < 0.7 else ""
    return {"os": chance.choice(OSES)} | {
        "card": {**card, "install": chance.choice(SUBJECTS)},
        "comparison": {**card, "vs": chance.choice([gpu(), chance.choice(products)])},
        "grid": {"component": component, "row": chance.choice(["", gpu()])},
        "cell": {"q": "none", "why": component, "of": gpu(), "at": at},
        "search": {"q": f"{chance.choice([*SUBJECTS, component])} {gpu().partition(' gfx')[0]}"},
    }[kind]


class Terminal:
    """Runs commands in the project's folder, on a machine with no ROCm. It keeps their results."""

    def __init__(self, folder):
        self.folder, self.results = folder, {}
        (folder / "machine").mkdir(exist_ok=True)

    def __call__(self, command):
        if command not in self.results:
            program, *words = shlex.split(command)
            assert program == "gfxctl"
            words += ["--sysroot", "machine", "--json"]
            code, out, _ = in_process.call(words, {}, b"", self.folder)
            assert code in (0, 1), f"{command}: {out}"
            self.results[command] = json.loads(out)["result"]
        return self.results[command]


def compared(browser, run, address):
    """For each answer of the view: where it is, what the page shows, and what the command gives."""
    go(browser, **address)
    for name, part in browser.execute_script(READING).items():
        if part:
            for what, shown, given in _PARTS[name](part, run):
                yield (address, name, what), shown, given


def _verdict(verdict):
    return verdict["status"], verdict["basis"] == "override"


def _pill(pill):
    return pill["status"], pill["marked"]


def _standing(result):
    standing = result["targets"][0]["standing"]
    if result["package"] in Catalog().packages():
        return standing
    is_nightly = standing == "nightly" and result["backend"] == "rocm"
    return "nightly" if is_nightly else result["backend"] or "unknown"


def _install(shown, run):
    (command,) = shown["commands"]
    result = run(command)
    # At a chosen release, the page leaves the other ways to the command.
    ways = [] if "--rocm" in command or "--pytorch" in command else result["alternatives"]
    others = [f"{w['text']} `{w['command']}`" if w["command"] else w["text"] for w in ways]
    (own,) = result["targets"]
    sources = [url for each in (own, result, *ways) for url in each["sources"]]
    yield "status", shown["status"], _standing(result)
    yield "summary", shown["summary"], result["summary"]
    yield "steps", shown["steps"], result["steps"]
    yield "notes", shown["notes"], [*result["conditions"], *others]
    yield "sources", shown["sources"], list(dict.fromkeys(sources))
    if shown["reason"] is not None:
        yield "reason", shown["reason"], own["reason"]
    if "An override in" in own["reason"]:
        yield "mark", shown["marked"], True


def _card(shown, run):
    for section in shown["sections"]:
        results = [run(each) for each in section["commands"] or shown["commands"]]
        for row in section["rows"]:
            given = [
                v for each in results for v in each["verdicts"] if v["component"] == row["name"]
            ]
            yield row["name"], list(map(_pill, row["pills"])), list(map(_verdict, given))
            if version := given[0]["version"]:
                is_named = version in row["heading"].split() or version == section["release"]
                yield f"{row['name']} is at {version}", is_named, True
            if row["name"] == "official" and shown["official"]:
                yield "official", _pill(*shown["official"]), _verdict(*given)
    if shown["programs"]:
        ways = run(*shown["commands"])["programs"]
        given = ["nightly" if way["is_nightly"] else way["backend"] or "unknown" for way in ways]
        yield "programs", [each["status"] for each in shown["programs"]], given


def _builds(shown, run):
    results = map(run, shown["commands"])
    for row in shown["rows"]:
        pair = next(results), next(results)
        yield row["name"], [each["status"] for each in row["pills"]], list(map(_standing, pair))
        for build, result in zip(row["builds"], pair, strict=True):
            yield f"{row['name']} is {build}", build in result["summary"], True
        differs = len({(_standing(each), b) for each, b in zip(pair, row["builds"], strict=True)})
        yield f"{row['name']} differs", "≠" in row["heading"], differs > 1


def _grid(shown, run):
    results = list(map(run, shown["commands"]))
    if "ranges" not in results[0]:  # `support`, once for each column
        for column, result in enumerate(results):
            cells = [(row["name"], _pill(row["cells"][column])) for row in shown["rows"]]
            yield column, dict(cells), {v["target"]: _verdict(v) for v in result["verdicts"]}
        return
    ranges = results[0]["ranges"]
    names = releases(ranges[0]["project"])

    def count(first, last):
        return names.index(last) - names.index(first) + 1

    widths = [count(column[0], column[-1]) for column in shown["columns"]]
    for row in shown["rows"]:
        cells = [_pill(c) for c, n in zip(row["cells"], widths, strict=True) for _ in range(n)]
        own = [each for each in ranges if each["target"] == row["name"]]
        given = [
            _verdict(each) for each in own for _ in range(count(each["from"], each["through"]))
        ]
        yield row["name"], cells, given


def _tiles(shown, run):
    commands = [each for each in shown["commands"] if not each.startswith("gfxctl list")]
    for pill, command in zip(shown["pills"], commands, strict=True):
        if "verdicts" in (result := run(command)):
            yield command, _pill(pill), _verdict(*result["verdicts"])
        else:
            yield command, pill["status"], _standing(result)


def _cell(shown, run):
    (verdict,) = run(*shown["commands"])["verdicts"]
    yield "mark", _pill(shown), _verdict(verdict)
    yield "version", shown["version"], verdict["version"] or ""
    for key in ("basis", "reason", "sources"):
        yield key, shown[key], verdict[key]


_PARTS = {
    "install": _install,
    "card": _card,
    "builds": _builds,
    "grid": _grid,
    "tiles": _tiles,
    "cell": _cell,
}
