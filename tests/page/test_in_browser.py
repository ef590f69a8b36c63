"""The page in Chromium and in Firefox. Making it is slow, so one page serves every test."""

import json
import random
import shlex
from urllib.parse import urlencode

import pytest

from gfxctl.data.catalog import Catalog
from tests.page.comparing import READING, SUBJECTS, Terminal, compared, go, sample
from tools import in_process

pytest.importorskip("selenium", reason="needs the Python package selenium")
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from tools.browser import PROGRAMS, resize, set_scheme, started, visit

MARKUP = "</script><img src=x onerror=alert(1)> $data `x` \x01\x02\x03 &amp; <!--"
CONFIG_NAME = "it's <b>$ours.toml"
CONFIG = f"""
rocm = "7.2"
pytorch = "2.10"
os = "wsl"

[[overrides]]
component = "rocblas"
targets = ["gfx1031", "gfx942"]
status = "experimental"
reason = {json.dumps(MARKUP)}

[[overrides]]
component = "packages"
targets = ["gfx803"]
from = "7.0"
status = "supported"
reason = {json.dumps(MARKUP)}

[[overrides]]
component = "ollama"
targets = ["gfx1030"]
status = "unsupported"
reason = "It crashes for us."

[new_targets.gfx1400]
architecture = {json.dumps(MARKUP)}
features = ["compiler"]

[new_components.constructor]
summary = {json.dumps(MARKUP)}
requires = ["rocblas"]
supported = ["gfx942", "gfx1100", "gfx1400"]

[new_components.our-attention]
requires = ["pytorch-flash-attention"]
supported = ["cdna2+", "rdna3"]
"""
OWN_TARGETS = ("gfx803", "gfx942", "gfx1030", "gfx1031", "gfx1100", "gfx1400")
OWN_COMPONENTS = ("constructor", "our-attention")
DESKTOP, PHONE = (1280, 900), (360, 640)
WATCH = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
"""
FAULTS = "return [...faults, ...performance.getEntriesByType('resource').map((each) => each.name)]"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / CONFIG_NAME).write_text(CONFIG)
    words = ["page", "-o", "page.html", "--config", CONFIG_NAME]
    code, _, err = in_process.call(words, {}, b"", folder)
    assert code == 0, err
    return folder / "page.html"


@pytest.fixture(scope="module")
def terminal(file):
    return Terminal(file.parent)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tool):
    for program in PROGRAMS[request.param]:
        tool(program)
    file = request.getfixturevalue("file")
    with started(request.param) as browser:
        visit(browser, file)
        browser.execute_script(WATCH)
        yield browser


class Tab:
    """The few things that these tests do with the browser."""

    def __init__(self, browser):
        self.browser, self.script = browser, browser.execute_script

    def go(self, size=DESKTOP, **address):
        if self.script("return [innerWidth, innerHeight]") != list(size):
            resize(self.browser, *size)
        go(self.browser, q="elsewhere")  # so that the view is drawn and scrolled afresh
        go(self.browser, **address)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.script(f"return {found}.map((each) => each.textContent)", selector)

    def press(self, *keys, at=None):
        if at:
            self.script("arguments[0].focus()", self.find(at))
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def until(self, selector, *texts):
        """A link, unlike a key in a menu, changes the view only after the click has returned."""
        wait = WebDriverWait(self.browser, 20, 0.02)
        wait.until(lambda _: self.texts(selector) == list(texts), f"{selector} is not {texts}")

    def click(self, selector):
        self.script("arguments[0].scrollIntoView({block: 'center'})", link := self.find(selector))
        link.click()

    def is_in_sight(self, selector):
        """Whether its middle and its left edge are on the screen, with nothing over them."""
        return self.script(
            """const node = document.querySelector(arguments[0]);
            const { left, top, width, height } = node.getBoundingClientRect();
            return [2, width / 2].every((x) => node.contains(document.elementFromPoint(left + x, top + height / 2)));""",  # noqa: E501
            selector,
        )


@pytest.fixture
def tab(browser):
    """No view may raise an error or fetch anything."""
    yield Tab(browser)
    assert browser.execute_script(FAULTS) == []


def test_it_would_stay_under_its_limit_with_the_data_doubled(file):
    assert 2 * file.stat().st_size < 1_500_000


# Each view's command gives that view's answers


def differences(tab, terminal, addresses):
    found = [each for address in addresses for each in compared(tab.browser, terminal, address)]
    assert len({repr(where[0]) for where, _, _ in found}) == len({*map(repr, addresses)})
    return [each for each in found if each[1] != each[2]]


@pytest.mark.parametrize(
    ("kind", "count"), [("card", 12), ("comparison", 2), ("grid", 3), ("cell", 20), ("search", 2)]
)
def test_a_seeded_sample_of_views_equals_their_commands(tab, terminal, kind, count):
    chance = random.Random(13)
    addresses = [sample(chance, kind, OWN_TARGETS, OWN_COMPONENTS) for _ in range(count)]
    assert differences(tab, terminal, addresses) == []


def test_each_install_choice_on_each_system_equals_its_command(tab, terminal):
    card = {"gpu": "Radeon RX 7700 XT", "rocm": "7.14.0"}
    systems = ("linux", "windows", "wsl")
    addresses = [{**card, "install": name, "os": os} for name in SUBJECTS for os in systems]
    assert differences(tab, terminal, addresses) == []


def test_the_views_that_are_easy_to_get_wrong_equal_their_commands(tab, terminal):
    addresses = [
        {"gpu": "Radeon 840M gfx1153"},  # sold as two targets
        {"gpu": "Radeon RX 6800", "vs": "Radeon PRO W6800"},  # the command line would merge them
        {"gpu": "gfx1100", "rocm": "7.2.0", "pytorch": "2.12.0"},
        {"gpu": "Radeon VII", "os": "windows", "install": "llama.cpp"},
        {"gpu": "Instinct MI50", "os": "windows", "install": "llama.cpp"},  # the VII's target
        {"gpu": "gfx803", "install": "rocm"},  # by an override
        {"component": "official", "row": "Radeon PRO W7600"},
        {"component": "our-attention"},  # it turns on the config's PyTorch
        {"component": "fp8-ocp", "all": "1"},
        {"q": "none", "why": "official", "of": "gfx1201", "at": "6.4.0"},  # 6.4.1 differs
    ]
    assert differences(tab, terminal, [{"os": "linux", **each} for each in addresses]) == []


# The project


def test_it_opens_on_the_configs_versions_and_system(tab):
    tab.go(gpu="gfx1100")
    assert tab.texts("#systems [aria-current]") == ["WSL"]
    assert tab.texts("option:checked") == [f"7.2.0 ({CONFIG_NAME})", f"2.10.0 ({CONFIG_NAME})"]
    assert tab.texts("#install h2") == ["Install on WSL for ROCm 7.2 and PyTorch 2.10"]
    tab.go(PHONE, component="rocblas", every="1")
    assert tab.texts("thead .chosen") == ["7.2.0 this project"]
    assert tab.is_in_sight("thead .chosen")


@pytest.mark.parametrize(
    ("address", "marked", "plain"),
    [
        ("gpu=gfx942", "[data-name=rocblas] .pill", "[data-name=rocfft]"),
        ("gpu=Instinct+MI300X", "[data-name=hipblas] .pill", "h1"),  # it needs rocBLAS
        ("gpu=gfx942", "[data-name=constructor] th", "[data-name=rocblas] th"),
        ("gpu=gfx1400", "h1", "#install"),
        ("gpu=gfx803&install=rocm", "#install .pill", "h1"),
        ("gpu=gfx1030", "#programs [href*=ollama]", "#programs [href*=comfyui]"),
        ("gpu=gfx942&vs=gfx1400", ".pair thead th:last-child", ".pair thead th:nth-child(2)"),
        ("gpu=gfx803&vs=gfx900", "#builds [data-name=rocm]", "#builds [data-name=ollama]"),
        ("component=rocblas", "[data-name=gfx942] td", "[data-name=gfx950]"),
        ("component=rocblas", "[data-name=gfx1400] th", "h1"),
        ("component=constructor", "h1", "[data-name=gfx942] th"),
        ("why=rocsolver&of=gfx942", "dialog .pill", "dialog h2"),
        ("", ".tile[href*=gfx1400]", ".tile[href*=gfx950]"),
        ("", ".chip[href*=constructor]", ".chip[href*=rocblas]"),
        ("q=constructor", ".tile", "h1"),
    ],
)
def test_what_comes_from_the_config_is_marked(tab, address, marked, plain):
    tab.script("go(arguments[0])", f"#os=linux&{address}")
    assert "!" in tab.texts(marked)[0].replace(MARKUP, "")
    assert "!" not in tab.texts(plain)[0]
    assert "marked ! comes from that file" in tab.texts("#project:not([hidden])")[0]


def test_a_configs_text_stays_text(tab):
    tab.go(component="constructor")
    assert tab.texts("main p")[0] == MARKUP
    assert tab.texts("tr.family th")[0] == f"{MARKUP} !"
    tab.go(gpu="gfx803", os="linux", install="rocm", why="rocblas", of="gfx1031")
    assert MARKUP in tab.texts("#reason")[0]
    assert MARKUP in tab.texts("#install-reason")[0]
    assert f"overrides of {CONFIG_NAME}" in tab.texts("footer")[0]
    assert shlex.split(*tab.texts("dialog code"))[-2:] == ["--config", CONFIG_NAME]
    assert tab.texts("img, b:not(.own, .brand b)") == []


# The search


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("AMD Radeon(TM) RX 7900 XTX", "Radeon RX 7900 XTX"),
        ("7900xt", "Radeon RX 7900 XT"),
        ("xtx 7900", "Radeon RX 7900 XTX"),
        ("Sapphire Pulse RX 7900 XTX 24GB", "Radeon RX 7900 XTX"),
        ("W7600", "Radeon PRO W7600"),
        ("MI308X", "Instinct MI308X"),
        ("6800", "Radeon RX 6800"),
        ("480", "Radeon RX 480"),
        ("GFX90A", "gfx90a"),
        ("navi 31", "gfx1100"),
        ("1002:744c", "gfx1100"),
        ("0x744c", "gfx1100"),
        ("PCI\\VEN_1002&DEV_744C&REV_C8", "gfx1100"),
        ("rocblas", "rocBLAS"),
    ],
)
def test_search_leads_to_a_product_a_target_or_a_library(tab, query, first):
    go(tab.browser, q=query)
    assert tab.texts("#results strong")[0] == first
    tab.press(Keys.ENTER, at="#search")
    tab.until("title", f"{first} · AMD GPU support")


def test_each_name_that_the_command_line_takes_for_a_product_finds_that_product(tab):
    catalog, wanted = Catalog(), {}
    for name in (name for names in catalog.products.values() for name in names):
        words = name.split()
        for start in range(len(words)):
            for text in (" ".join(words[start:]), "".join(words[start:]).lower()):
                if (found := catalog.product_names.find(text)) and found.product:
                    wanted[text] = found.product
    first = tab.script("return arguments[0].map((q) => search(q).found[0]?.name)", list(wanted))
    assert len(wanted) > 1000
    assert dict(zip(wanted, first, strict=True)) == wanted


@pytest.mark.parametrize(
    ("query", "near"), [("RX 7800 XTX", "Radeon RX 7800 XT"), ("RX 6800 GRE", "Radeon RX 6800")]
)
def test_another_gpu_is_offered_as_near_and_not_opened(tab, query, near):
    tab.go(q=query)
    tab.press(Keys.ENTER, at="#search")
    assert tab.texts("h1") == [f"No matches for “{query}”"]
    assert tab.texts("#near :focus strong") == [near]


def test_a_name_that_the_data_lacks_says_so(tab):
    tab.go(gpu="RTX 4090")
    assert tab.texts("h1, .tile") == ["No matches for “RTX 4090”"]


def test_a_search_can_name_a_package_or_a_component_beside_the_gpu(tab):
    for query, opened, text in (
        ("pytorch 7800xt", "#install [aria-current]", "PyTorch"),
        ("7800 xt for llama.cpp", "#install [aria-current]", "llama.cpp"),
        ("hipblaslt on rx 7800 xt", "dialog[open] h2", "hipBLASLt on Radeon RX 7800 XT"),
    ):
        tab.go(q=query)
        tab.press(Keys.ENTER, at="#search")
        tab.until("title", "Radeon RX 7800 XT · AMD GPU support")
        assert tab.texts(opened) == [text]


# Addresses and controls


def test_a_deep_link_opens_its_cell_on_its_system(tab, file):
    address = {"component": "rocblas", "os": "windows", "why": "rocblas", "of": "gfx1100"}
    visit(tab.browser, file, urlencode({**address, "at": "7.14.0"}))
    tab.script(WATCH)
    assert tab.texts("#detail-title, #systems [aria-current]") == ["Windows", "rocBLAS on gfx1100"]
    command = "gfxctl support gfx1100 --for rocblas --rocm 7.14.0 --os windows --why --config"
    assert tab.texts("dialog code")[0].startswith(command)


def test_a_link_names_a_release_as_the_command_line_does(tab):
    tab.go(gpu="gfx1100", rocm="6.3", pytorch="2.9", why="rocblas", of="gfx1100", at="7.10")
    assert tab.texts("option:checked, .notice") == ["6.3.0", "2.9.0", "7.10.0"]
    tab.go(gpu="gfx1100", rocm="9.9", why="rocblas", of="gfx1100", at="8")
    assert [each.split("“")[1].split("”")[0] for each in tab.texts(".notice")] == ["9.9", "8"]


def test_the_install_steps_follow_the_chosen_release(tab):
    tab.go(gpu="gfx1100", os="linux")
    before = tab.script(READING)["install"]
    Select(tab.find("#set-rocm")).select_by_visible_text("7.1.1")
    tab.until("#install h2", "Install on Linux for ROCm 7.1.1 and PyTorch 2.10")
    after = tab.script(READING)["install"]
    assert "for ROCm 7.2" in before["summary"] and "for ROCm 7.1" in after["summary"]


def test_a_release_can_be_typed_into_its_menu(tab):
    tab.go(gpu="gfx1100")
    tab.press("6.4.2", at="#set-rocm")
    assert tab.texts("#set-rocm:focus :checked") == ["6.4.2"]


def test_another_systems_cell_leaves_the_page_on_its_own(tab):
    tab.go(gpu="Radeon RX 7900 XTX", os="linux")
    tab.click("#official [href*='on=windows']")
    tab.until("dialog[open] h2", "Official support on Radeon RX 7900 XTX")
    assert "--os windows" in tab.texts("dialog code")[0]
    tab.click("#close")
    assert tab.texts("dialog[open], #systems [aria-current]") == ["Linux"]


def test_official_support_is_the_products_and_not_its_targets(tab):
    for gpu, answer in (("Radeon RX 7700 XT", "✕ WSL: no"), ("Radeon RX 7800 XT", "✓ WSL: yes")):
        tab.go(gpu=gpu, rocm="10.2.0")
        assert answer in tab.texts("#official .pill")
    tab.go(gpu="gfx1101")
    assert "for at least one product" in tab.texts("#official")[0]


def test_the_back_button_retraces_each_step(tab):
    tab.go()
    tab.press("mi50", at="#search")
    tab.click("#results a")
    tab.until("h1", card := "Instinct MI50 gfx906 · " + Catalog().processors["gfx906"].architecture)
    tab.click("[data-name=rocblas] .pill")
    tab.until("dialog[open] h2", "rocBLAS on Instinct MI50")
    tab.browser.back()
    tab.until("h1, dialog[open]", card)
    tab.browser.back()
    tab.until("#results a:first-child strong", "Instinct MI50")
    assert tab.find("#search").get_property("value") == "mi50"
    tab.browser.back()
    tab.until("h1", "What works on an AMD GPU?")


# Two GPUs


def test_two_gpus_side_by_side(tab):
    tab.go(gpu="gfx942", os="linux")
    tab.press("Radeon RX 9070", Keys.ENTER, at="#set-vs")
    assert tab.texts("h1") == ["gfx942 and Radeon RX 9070"]
    tab.click("#set-differences")
    assert tab.texts("[data-name=mfma] td, [data-name=compiler]") == ["✓ Yes", "✕ No"]
    tab.find("#set-gpu").clear()
    tab.press("mi355x", Keys.ENTER, at="#set-gpu")
    assert tab.texts("h1, #set-gpu:focus") == ["Instinct MI355X and Radeon RX 9070", ""]


def test_builds_that_differ_are_marked(tab):
    tab.go(gpu="Radeon RX 6800", vs="Radeon RX 7900 XTX", os="linux", pytorch="", rocm="10.2.0")
    assert tab.texts("#builds [data-name=rocm] th") == ["≠ ROCm for ROCm 10.2.0"]
    assert tab.texts("#builds [data-name='llama.cpp'] th") == ["llama.cpp"]


# The grid


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_a_card_leads_to_its_own_row_of_a_grid(tab, size):
    tab.go(size, gpu="Instinct MI50")
    tab.click("[data-name=rocblas] th a")
    tab.until("tr.chosen th", "gfx906MI50")
    assert tab.is_in_sight("tr.chosen th span")
    tab.find("tr.chosen th a").click()
    tab.until("tr.chosen")
    tab.browser.back()
    tab.until("tr.chosen th", "gfx906MI50")
    assert tab.is_in_sight("tr.chosen th span")


def test_the_grid_works_by_keyboard(tab):
    tab.go(component="rocblas", every="1")
    tab.press(Keys.TAB, Keys.DOWN, Keys.LEFT, at="#set-all")
    cell = ".grid [data-name=gfx1250] a:focus[title*=', 7.1.1:']"
    assert tab.texts(cell)
    tab.press(Keys.ENTER)
    tab.until("#close:focus", "Close")
    tab.press(Keys.ESCAPE)
    tab.until("dialog[open]")
    assert tab.texts(cell)
    tab.press("/")
    assert tab.texts("#search:focus")


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_focus_stays_in_sight_as_it_moves_through_the_grid(tab, size):
    tab.go(size, component="rocblas", every="1")
    tab.press(Keys.RIGHT * 15, Keys.DOWN * 25, at=".grid [tabindex='0']")
    for key in (Keys.LEFT * 30, Keys.LEFT, Keys.LEFT, Keys.UP * 20, Keys.UP):
        tab.press(key)
        assert tab.is_in_sight(".grid :focus")


def test_a_grids_headings_stay_on_a_phones_screen(tab):
    tab.go(PHONE, component="rocblas")
    tab.script("scrollTo(0, document.body.scrollHeight)")
    assert tab.script("return document.querySelector('.scroll').getBoundingClientRect().top") < -50
    WebDriverWait(tab.browser, 30, 0.02).until(lambda _: tab.is_in_sight("thead th"))


# Looks

VIEWS = [
    {},
    {"q": "rx 9070"},
    {"q": "hipblaslt"},
    {"gpu": "Ryzen AI Max+ 395", "rocm": "7.2.0", "pytorch": "2.12.0"},
    {"gpu": "gfx1400"},
    {"gpu": "Radeon RX 7900 XTX", "vs": "Instinct MI300X"},
    {"gpu": "gfx1100", "vs": "gfx1103", "os": "linux"},
    {"gpu": "gfx942", "vs": "gfx11-generic", "os": "linux"},
    {"component": "vllm"},
    {"component": "fp8-ocp"},
]


def test_every_view_fits_a_phone_and_shows_a_command(tab):
    overflowing = """return [document.documentElement, ...document.querySelectorAll(".answers td")]
      .filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.textContent)"""
    for address in VIEWS:
        tab.go(PHONE, **address)
        assert [each[:50] for each in tab.script(overflowing)] == [], address
        assert tab.texts("main code[data-kind=gfxctl]"), address


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_status_has_its_own_mark_and_enough_contrast(tab, scheme):
    """4.5 is the least that WCAG 2 allows for text."""

    def luminance(colour):
        parts = [int(each) / 255 for each in colour.removeprefix("rgb(")[:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    tab.go(component="rocblas")
    set_scheme(tab.browser, scheme)
    marks = tab.script(
        """return [...document.querySelectorAll(".pill, .own")].map((mark) => {
          const { color, backgroundColor } = getComputedStyle(mark);
          return [mark.textContent[0], color, backgroundColor];
        })"""
    )
    assert len({mark for mark, _, _ in marks}) == 5
    for _, text, fill in marks:
        ratio = luminance(text) / luminance(fill)
        assert (ratio if scheme == "dark" else 1 / ratio) >= 4.5
