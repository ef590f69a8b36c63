"""Headless Chromium and Firefox for the page's tests, benchmark and screenshot.

Selenium drives both. It is given each driver's path, so it never looks for one to download.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

# The browser's program and its driver's, as Debian and conda-forge name them.
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}

# Both browsers call their makers at every start unless told not to. Neither may look up a name.
_CHROMIUM_FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
    "--hide-scrollbars",
    "--disable-ipc-flooding-protection",  # or it ignores quick changes of the address
)
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "dom.navigation.navigationRateLimit.count": 0,  # or it refuses quick changes of the address
}
# The two browsers have no common way to ask for a dark theme, so this switches the page's own rule.
_SET_SCHEME = """
const rules = [...document.styleSheets[0].cssRules];
window.darkRule ??= rules.find((rule) => rule.media?.mediaText.includes("dark"));
darkRule.media.mediaText = arguments[0] === "dark" ? "all" : "not all";
document.documentElement.style.colorScheme = arguments[0];
"""


@contextmanager
def started(name: str) -> Iterator[WebDriver]:
    program, driver = map(_path_of, PROGRAMS[name])
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location = program
    options.enable_bidi = True  # for a viewport that is narrower than any window
    if isinstance(options, webdriver.ChromeOptions):
        for flag in _CHROMIUM_FLAGS:
            options.add_argument(flag)
        browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
    else:
        options.add_argument("-headless")
        options.preferences.update(_FIREFOX_PREFERENCES)
        browser = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    try:
        yield browser
    finally:
        # Selenium's own quit() closes its socket first, and then often waits ten seconds for that.
        with suppress(WebDriverException):
            browser.execute("quit")
        browser.service.stop()


def _path_of(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise SystemExit(f"This needs {program} on PATH.")


def visit(browser: WebDriver, file: Path, address: str = "") -> None:
    """Loads the file afresh, and returns once it shows a view."""
    browser.get("about:blank")
    browser.get(f"{file.resolve().as_uri()}#{address}")
    WebDriverWait(browser, 60, 0.02).until(lambda _: browser.find_elements("tag name", "h1"))


def resize(browser: WebDriver, width: int, height: int) -> None:
    viewport = {"width": width, "height": height}
    browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=viewport)


def set_scheme(browser: WebDriver, scheme: str) -> None:
    browser.execute_script(_SET_SCHEME, scheme)
