"""Time the page's search in Chromium. It exits 1 if a keystroke takes over 100 ms.

    python -m tools.bench_page [--rounds N]

Each query is typed letter by letter. A time runs from the input event until the results are laid
out, and a keystroke counts at its median over the rounds. Beside it stands the CPU time of the
page's thread, which a busy machine hardly changes. Both are measured again with every GPU and
component twice in the page.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from selenium.webdriver.remote.webdriver import WebDriver

from tools.browser import resize, started, visit
from tools.measuring import measure

LIMIT_MS = 100
QUERIES = ("rx 7900 xtx", "gfx1201", "mi300x", "flash attention", "ryzen ai max", "no such gpu")
TYPE = """
const box = document.getElementById("search");
box.value = arguments[0];
const start = performance.now();
box.dispatchEvent(new Event("input"));
document.body.offsetHeight;
const took = performance.now() - start;
if (!document.title.includes(`“${box.value.trim()}”`)) throw Error("The page did not search.");
return took;
"""
DOUBLE = """
for (const list of [gpus, data.components]) {
  list.push(...list.map((each) => ({ ...each, name: `${each.name} II` })));
}
"""


def slowest(browser: WebDriver, rounds: int) -> tuple[float, float, str]:
    """The slowest keystroke's milliseconds, the most CPU that one took, and what had been typed."""
    browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> float:
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    def keystroke(text: str) -> tuple[float, float]:
        before = cpu()
        return browser.execute_script(TYPE, text), cpu() - before

    texts = [query[:end] for query in QUERIES for end in range(1, len(query) + 1)]
    passes = [[keystroke(text) for text in texts] for _ in range(rounds)]
    medians = [
        (*map(statistics.median, zip(*times, strict=True)), text)
        for text, *times in zip(texts, *passes, strict=True)
    ]
    wall, _, text = max(medians)
    return wall, max(each[1] for each in medians), text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "page.html")
        made = measure(sys.executable, "-m", "gfxctl", "page", "-o", file, "--no-config")
        print(f"page: {file.stat().st_size / 1000:.0f} kB, made in {made.cpu_seconds:.1f} s of CPU")
        with started("chromium") as browser:
            resize(browser, 1280, 900)
            start = time.perf_counter()
            visit(browser, file)
            print(f"the browser shows it in {time.perf_counter() - start:.2f} s")
            results = {"as it is": slowest(browser, rounds)}
            browser.execute_script(DOUBLE)
            results["doubled"] = slowest(browser, rounds)
    for name, (ours, cpu, text) in results.items():
        print(f"{name}: slowest keystroke {ours:.1f} ms (after {text!r}); most CPU {cpu:.1f} ms")
    return int(any(ours > LIMIT_MS for ours, _, _ in results.values()))


if __name__ == "__main__":
    sys.exit(main())
