"""Every form of list, written from any targets to any others."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gfxctl.errors import InputError
from gfxctl.lists.editing.edits import edit_of, edited
from gfxctl.lists.editing.spelling import wanted_ids
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import runs_of
from tests.lists.forms import FORMS, REGROWN, locate

FAMILIES = {"gfx110x": ("gfx1100", "gfx1101"), "gfx120x": ("gfx1200", "gfx1201")}
CHOICES = (
    ["gfx942"],
    ["gfx1100"],
    ["gfx90a", "gfx942"],
    ["gfx950", "gfx1100"],
    ["gfx90a", "gfx942", "gfx950", "gfx1100"],
)


def written(name, text, targets, separator=None, warnings=None, spelt=()):
    document = Document(name, text)
    run = locate(document, "HERE")
    ids = wanted_ids(run, targets, FAMILIES, spelt, settings_of)
    warn = ([] if warnings is None else warnings).append
    return edited(document, [edit_of(document, run, ids, FAMILIES, separator, warn)])


def settings_of(name):
    return ("sramecc", "xnack") if name.startswith("gfx9") else ()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_kept_byte_for_byte(form, newline):
    name, text = FORMS[form]

    def saved(targets):
        return "\ufeff" + text(targets).replace("\n", newline)

    for old in (each for each in CHOICES if each[1:] or form in REGROWN):
        for new in CHOICES:
            assert written(name, saved(old), new) == saved(new)


@pytest.mark.parametrize(
    ("name", "old", "targets", "new"),
    [
        (
            "a.py",
            'HERE = [\n  # CDNA\n  "gfx90a",  # not gfx908\n  "gfx942",  # MI300\n\n'
            '  # RDNA\n  "gfx1100",  # Navi\n]\n',
            "gfx942 gfx950 gfx1100 gfx1201",
            'HERE = [\n  # CDNA\n  "gfx942",  # MI300\n  "gfx950",\n\n'
            '  # RDNA\n  "gfx1100",  # Navi\n  "gfx1201",\n]\n',
        ),
        (
            "a.jsonc",
            'HERE: [\n "gfx90a", // a\n "gfx942" // b\n]',
            "gfx90a gfx942 gfx950",
            'HERE: [\n "gfx90a", // a\n "gfx942", // b\n "gfx950"\n]',
        ),
        (
            "a.yml",
            "HERE:\n - gfx90a # a\n # c\n - gfx942 # b\n",
            "gfx90a",
            "HERE:\n - gfx90a # a\n # c\n",
        ),
        ("a.py", 'HERE = ("gfx90a", "gfx942")', "gfx942", 'HERE = ("gfx942",)'),
        (
            "a.c",
            'HERE = {\n "gfx90a",\n /* "gfx908",\n "gfx906", */\n "gfx942",\n};',
            "gfx90a gfx950",
            'HERE = {\n "gfx90a",\n "gfx950",\n /* "gfx908",\n "gfx906", */\n};',
        ),
        ("a.py", 'HERE = "gfx90a", "gfx942"', "gfx942", 'HERE = "gfx942",'),
        ("a.py", 'HERE = """\ngfx90a\ngfx942\n"""', "gfx942", 'HERE = """\ngfx942\n"""'),
        ("a.py", 'getenv("HERE", "gfx90a")', "gfx90a gfx942", 'getenv("HERE", "gfx90a;gfx942")'),
        ("a.py", 'HERE = ("gfx90a",)', "gfx90a gfx942", 'HERE = ("gfx90a", "gfx942")'),
        ("a.py", "HERE = ['gfx90a', \"gfx942\"]", "gfx90a gfx950", "HERE = ['gfx90a', 'gfx950']"),
        (
            "a.py",
            'HERE = ("gfx90a;gfx942;"\n  "gfx1100")',
            "gfx90a gfx1100 gfx1201",
            'HERE = ("gfx90a;"\n  "gfx1100;gfx1201")',
        ),
        (
            "a.md",
            "HERE gfx90a and gfx950.",
            "gfx90a gfx942 gfx950",
            "HERE gfx90a, gfx942 and gfx950.",
        ),
        ("a.md", "HERE gfx90a, gfx942, or gfx950.", "gfx90a gfx942", "HERE gfx90a or gfx942."),
        ("a.sh", "cmake -DHERE=gfx90a .", "gfx90a gfx942", 'cmake -DHERE="gfx90a;gfx942" .'),
        ("a.yml", "a: 'x -DHERE=gfx90a'", "gfx90a gfx942", "a: 'x -DHERE=\"gfx90a;gfx942\"'"),
        ("a.sh", "HERE=gfx1100,gfx90a", "gfx90a gfx942 gfx1100", "HERE=gfx1100,gfx90a,gfx942"),
        ("a.sh", "HERE=gfx942,gfx90a,gfx942", "gfx942 gfx950", "HERE=gfx942,gfx950,gfx942"),
        ("a.md", "HERE gfx90a, gfx940 & gfx942", "gfx90a gfx950", "HERE gfx90a & gfx950"),
        (
            "a.yml",
            "HERE: ${{ a || 'gfx90a' }}",
            "gfx90a gfx950",
            "HERE: ${{ a || 'gfx90a;gfx950' }}",
        ),
        ("a.md", "HERE GFX90A, GFX942", "gfx942 gfx950", "HERE GFX942, GFX950"),
        (
            "a.json",
            '"HERE": "gfx908:xnack-;gfx90a:xnack+;gfx90a:xnack-;gfx942"',
            "gfx90a gfx942:xnack+ gfx950",
            '"HERE": "gfx90a:xnack+;gfx90a:xnack-;gfx942:xnack+;gfx950"',
        ),
        (
            "a.h",
            "/* HERE */\n#if defined(__gfx90a__) || defined(__gfx942__)",
            "gfx90a:xnack+ gfx11-generic",
            "/* HERE */\n#if defined(__gfx90a__) || defined(__gfx11_generic__)",
        ),
        (
            "a.yml",
            "HERE: gfx120X,gfx110X,gfx90a",
            "gfx1200 gfx1201 gfx1100 gfx942",
            "HERE: gfx120X,gfx1100,gfx942",
        ),
        (
            "a.sh",
            "HERE() {\n  # gfx950 comes later\n  url=dist-gfx1151\n  X=gfx90a,gfx942\n}",
            "gfx942 gfx950",
            "HERE() {\n  # gfx950 comes later\n  url=dist-gfx1151\n  X=gfx942,gfx950\n}",
        ),
    ],
)
def test_edits(name, old, targets, new):
    assert written(name, old, targets.split()) == new


def test_a_full_line_is_wrapped():
    names = [f"gfx103{digit}" for digit in range(7)]
    row = " || ".join(f"defined(__{name}__)" for name in names[:3])
    old = f"// HERE\n#if {row} || \\\n    defined(__gfx1033__) || defined(__gfx1034__)\n"
    new = written("a.h", old, names)
    assert new.endswith(" || defined(__gfx1035__) || \\\n    defined(__gfx1036__)\n")


def test_a_family_that_the_list_names_is_written_as_one():
    targets = ["gfx1200", "gfx1201", "gfx1100", "gfx1101"]
    new = written("a.yml", "HERE: [gfx120X]", targets, spelt=["gfx110x"])
    assert new == "HERE: [gfx120X, gfx110X]"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", "HERE ?= gfx90a"),
        ("a.py", 'if HERE == "gfx90a":'),
        ("a.h", "#if HERE && defined(__gfx90a__)"),
        ("a.h", "#if HERE && \\\n defined(__gfx90a__)"),
        ("a.py", 'HERE = table["gfx90a"]'),
        ("a.py", 'HERE = f(a, "gfx90a", b)'),
        ("a.py", 'HERE = {"a": 1, "gfx90a": 2}'),
        ("a.py", 'HERE = [("gfx90a", 1)]'),
        ("a.py", 'HERE = "gfx90a" in arch'),
        ("a.py", 'HERE = arch.startswith("gfx90a")'),
        ("a.sh", 'for HERE in "gfx90a"; do :; done'),
        ("a.cmake", '# HERE\nif("gfx90a" IN_LIST A)'),
        ("a.md", "HERE\n- gfx90a (MI200)\n- gfx942 (MI300)"),
    ],
)
def test_one_target_that_shows_no_separator_is_refused(name, text):
    with pytest.raises(InputError, match="does not show how to write several"):
        written(name, text, ["gfx90a", "gfx942"])


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.c", "enum HERE { gfx90a, gfx942 };"), ("a.py", "HERE = [Arch.gfx90a, Arch.gfx942]")],
)
@pytest.mark.parametrize("target", ["gfx11-generic", "gfx942:xnack+"])
def test_a_name_that_is_no_identifier_is_not_written_as_one(name, text, target):
    with pytest.raises(InputError, match="cannot be one"):
        written(name, text, ["gfx90a", target])


def test_a_separator_is_not_lost_and_a_guessed_one_is_said():
    with pytest.raises(InputError, match="Add separator = ',' to that place"):
        written("a.sh", 'HERE="gfx90a,gfx942"', ["gfx90a"])
    warnings = []
    one = written("a.sh", 'HERE="gfx90a,gfx942"', ["gfx90a"], ",", warnings)
    assert written("a.sh", one, ["gfx90a", "gfx950"], ",", warnings) == 'HERE="gfx90a,gfx950"'
    assert written("a.sh", one, ["gfx90a", "gfx950"], None, warnings) == 'HERE="gfx90a;gfx950"'
    assert [each.code for each in warnings] == ["guessed-separator"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'check(f("gfx942"), "gfx950")'),
        ("a.py", '{"gfx940": "gfx942",\n "gfx941": "gfx950"}'),
        ("a.py", '{"gfx942": 304,\n "gfx950": 304}'),
        ("a.py", "  'gfx942':'gfx942', 'gfx950':'gfx950',"),
        ("a.py", 'a == "gfx942" or "gfx950" in b'),
        ("a.h", "#if !defined(__gfx942__) || defined(__gfx950__)"),
        ("a.yml", "a: gfx942\ngfx950: b"),
        ("a.yml", "- gfx942\n  - gfx950"),
        ("a.sh", "X=gfx942 # gfx950"),
        ("a.md", "gfx942\n\ngfx950"),
    ],
)
def test_names_that_only_stand_near_each_other_are_no_run(name, text):
    document = Document(name, text)
    assert {len(run.items) for run in runs_of(document, document.tokens)} == {1}


NAMES = st.sampled_from(["gfx906", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"])


@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(NAMES, min_size=2, unique=True),
    st.lists(NAMES, min_size=1, unique=True),
)
def test_the_run_holds_the_new_targets_and_those_that_stay_keep_their_order(form, old, new):
    name, text = FORMS[form]
    result = written(name, text(old), new)
    held = [item.id for item in locate(Document(name, result), "HERE").items]
    assert sorted(held) == sorted(new)
    assert [each for each in held if each in old] == [each for each in old if each in new]
    assert result == text(held)
