"""Which list an anchor or a mark leads to, and what `sync` says about its places."""

import pytest

from gfxctl.errors import InputError
from gfxctl.lists.editing.places import PlaceFinder, accepts
from gfxctl.lists.text.document import Document
from tests.lists.forms import locate
from tests.lists.test_sync import config

LIST = "gfx803;gfx900"
PRESETS = """{"presets": [
  {
    "name": "a",
    "inherits": ["base"],
    "cacheVariables": {"X": "1"%s}
  },
  {
    "name": "b",
    "cacheVariables": {"T": "gfx1100;gfx1101"}
  }
], "skip": "gfx906"}"""


def found(name, text, after):
    text = text.replace("@@", LIST)
    return PlaceFinder(Document(name, text), [after]).after(after)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "after"),
    [
        ("Dockerfile", "ARG A=native\nARG SKIP=@@", "ARG A="),
        ("Dockerfile", "ARG A\nARG SKIP=@@", "ARG A"),
        ("Dockerfile", "ARG A=\nARG SKIP=@@", "ARG A="),
        ("Dockerfile", "ENV A=native \\\n    SKIP=@@", "A="),
        ("Dockerfile", "FROM x AS a\nRUN make\nFROM x AS b\nARG T=@@", "AS a"),
        ("a.sh", 'cmake -DA=native -DSKIP="@@"', "-DA="),
        ("a.sh", 'ARGS="-DA=native -DSKIP=@@"', "-DA="),
        ("a.sh", 'A=$(detect); skip "@@"', "A="),
        ("a.sh", 'A=dist-gfx942\nSKIP="@@"', "A="),
        ("a.sh", 'A="${B:-native}"\n  SKIP="@@"', "A="),
        ("Makefile", "A ?= native\nSKIP = @@", "A ?="),
        ("a.py", 't = load_targets()\nskip = "@@"', "t ="),
        ("a.py", 'TARGETS: list = load()\nskip = "@@"', "TARGETS"),
        ("a.py", 'f(a=native, skip="@@")', "a="),
        ("a.json", '{"a": null, "skip": "@@"}', '"a"'),
        ("a.yml", 'x: {own: 1, skip: "@@"}', "own"),
        ("a.py", 'def a():\n    return load()\n\ndef b():\n    return "@@"', "def a"),
        ("a.py", 'P = [\n  P(\n    name="a",\n  ),\n  P(\n    t="@@",\n  ),\n]', 'name="a"'),
        ("a.py", 'def f():\n    # a\n    pass\nskip = "@@"', "# a"),
        ("a.yml", "a:\nskip: @@", "a:"),
        ("a.yml", "a: native\nskip:\n  - @@", "a:"),
        ("a.yml", "- name: a\n  run: x\n- name: b\n  t: @@", "name: a"),
        ("a.cmake", 'set(A "" CACHE STRING "x")\nset(SKIP "@@")', "set(A"),
        ("a.cmake", 'set(A "all" CACHE STRING "as in @@")', "set(A"),
        ("a.cmake", 'if(X)\n  set(A ${B})\n    set(SKIP "@@")\nendif()', "set(A"),
        ("a.json", '{"a": "native", "skip": "@@"}', '"a":'),
        ("a.json", '[{"name": "a"}, {"name": "b", "t": "@@"}]', '"a"'),
        ("a.json", PRESETS % "", '"name": "a"'),
        ("a.toml", '[[p]]\nname = "a"\n[[p]]\nt = "@@"', '"a"'),
        ("a.h", '#define A load()\n#define SKIP "@@"', "#define A"),
        ("a.md", "## A\nNone.\n## B\n@@", "## A"),
        ("a.md", "- A: none\n- B: @@", "A:"),
        ("a.rst", "A\n===\nnone\n\nB\n===\n@@", "A"),
        ("a.cmake", 'set(A ${B}) set(SKIP "@@")', "set(A"),
        ("a.sh", 'a() {\n  make\n}\nb() {\n  T="@@"\n}', "a()"),
        ("a.md", "| A | none |\n| B | @@ |", "| A |"),
        ("a.py", "start()\n" + "x()\n" * 50 + 'skip = "@@"', "start()"),
    ],
)
def test_an_anchor_does_not_slide_to_the_next_list(name, text, after, newline):
    with pytest.raises(InputError, match="belongs to something else"):
        found(name, text.replace("\n", newline), after)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "after"),
    [
        ("a.json", PRESETS % ', "T": "@@"', '"name": "a"'),
        ("a.json", PRESETS % ', "T": "@@"', '"a"'),
        ("a.json", '{"a": {"x": 1, "t": "@@"}}', '"a":'),
        ("a.yml", "- name: a\n  os: x\n  env:\n    T: @@", "name: a"),
        ("a.yml", "jobs:\n  a:\n    steps:\n    - run: x\n\n    - run: T=@@", " a:"),
        ("a.yml", "a:\n- native\n- @@", "a:"),
        ("a.toml", '[a]\nx = 1\n\n[a.env]\nT = "@@"', "[a]"),
        ("Dockerfile", "FROM x AS a\nRUN make\n\nARG T=@@", "AS a"),
        ("a.py", 'def a(\n    x,\n):\n    y = 1\n\n    return "@@"', "def a"),
        ("a.py", 'A = [\n    "native",\n    # gfx950 later\n    "@@",\n]', "A ="),
        ("a.py", 'A = os.getenv("B", "@@")', "A ="),
        ("a.py", 'A = """\nnative\n@@\n"""', "A ="),
        ("a.cc", 'auto a(int x)\n{\n  f();\n#if X\n  return "@@";', "auto a"),
        ("a.cc", 'const char *A =\n    "@@";', "*A"),
        ("a.h", '// a\n// more\n\n#define T "@@"', "// a"),
        ("a.cmake", '# a\nset(T\n"@@")', "# a"),
        ("a.cmake", 'if(WIN32)\n  set(X 1)\n  set(T "@@")', "if(WIN32)"),
        ("a.sh", 'case $v in\n  7.2)\n    X=1\n    T="@@" ;;', "7.2)"),
        ("a.sh", 'cmake -S a \\\n-DX=1 \\\n-DT="@@"', "cmake -S a"),
        ("a.sh", 'ARGS="-DX=1 -DT=@@"', "ARGS="),
        ("Makefile", "FLAGS=-DX=1 -DT=@@", "FLAGS="),
        ("a.md", "## A\nText.\n\n### Linux\n```sh\n# build\nT=@@", "## A"),
        ("a.rst", "A\n===\n\nText.\n\nLinux\n-----\n\n@@", "A"),
        ("a.md", "We build for:\n\n- @@", "We build"),
    ],
)
def test_an_anchor_reaches_its_own_list_some_lines_below(name, text, after, newline):
    run, is_firm = found(name, text.replace("\n", newline), after)
    assert (";".join(item.id for item in run.items), is_firm) == (LIST, True)


def test_an_anchor_that_only_stands_near_is_said_to_and_replaces_no_whole_list(gfxctl, project):
    text = 'prepare\nX="gfx90a;gfx942"\n'
    document = Document("b.sh", text)
    run = locate(document, "prepare")
    assert [accepts(document, run, each) for each in ("prepare", "X=")] == [False, True]
    root = project({"b.sh": text, "gfxctl.toml": config(targets='"rdna4"', after="prepare")})
    assert gfxctl("sync", "--json").json["error"]["code"] == "loose-place"
    project({"gfxctl.toml": config(targets='"cdna2+"', after="prepare")})
    assert "'prepare' only stands near the list at b.sh:2" in gfxctl("sync").err
    assert (root / "b.sh").read_text() == text.replace("gfx942", "gfx942;gfx950")


def test_an_option_only_stands_near_the_value_of_another():
    assert not found("a.sh", 'run --own "$A" --skip "@@"', "--own").is_firm
    assert found("a.sh", 'run --own "@@" --skip x', "--own").is_firm


def test_many_anchors_are_found_as_one_is():
    anchors = [f"A{number}=" for number in range(40)] + ["A1", "twice", "nowhere", "e\nA39"]
    text = "".join(f"twice\r\nA{number}=gfx{900 + number}\r\n" for number in range(40))
    document = Document("a.sh", text)

    def outcome(anchor, among):
        try:
            return PlaceFinder(document, among).after(anchor).run.items[0].id
        except InputError as error:
            return error.code

    together = [outcome(each, anchors) for each in anchors]
    assert together == [outcome(each, [each]) for each in anchors]
    assert together[39:] == ["gfx939", *["ambiguous-place"] * 2, "no-such-place", "gfx939"]


def marked(name):
    return f'rocm = "7.2"\n[lists.linux]\ntargets = "cdna2+"\nin = [{{ file = "{name}" }}]\n'


@pytest.mark.parametrize(
    ("name", "text", "delimiter"),
    [
        ("a.sh", '# gfxctl: list linux\nA="@@"\nB=gfx803\nC="@@"  # gfxctl: list linux\n', ";"),
        ("a.py", '# gfxctl: list linux\n# More.\nA = [\n  "@@",\n]\n', '",\n  "'),
        ("a.py", 'A = [  # gfxctl: list linux\n  "@@",\n]\n', '",\n  "'),
        ("a.h", "/* gfxctl: list linux */\n#if defined(__@@__)\n", "__) || defined(__"),
        ("a.yml", "# gfxctl: list linux\na:\n- @@\n", "\n- "),
        ("a.md", "<!-- gfxctl: list linux -->\nIt runs on @@.\n", ", "),
    ],
)
def test_a_comment_marks_a_place(gfxctl, project, name, text, delimiter):
    old = text.replace("@@", delimiter.join(["gfx908", "gfx942"]))
    root = project({name: old, "gfxctl.toml": marked(name)})
    assert gfxctl("sync").code == 0
    new = text.replace("@@", delimiter.join(["gfx90a", "gfx942", "gfx950"]))
    assert (root / name).read_text() == new


def test_a_mark_stays_on_the_first_line(gfxctl, project):
    text = 'A = ["gfx908",  # gfxctl: list linux\n     "gfx942"]\n'
    root = project({"a.py": text, "gfxctl.toml": marked("a.py")})
    assert gfxctl("sync").code == 0
    new = 'A = ["gfx90a",  # gfxctl: list linux\n     "gfx942",\n     "gfx950"]\n'
    assert (root / "a.py").read_text() == new


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('A = ["gfx90a"]', "has no comment `gfxctl: list linux`"),
        ('B = "a # gfxctl: list linux"\nA = ["gfx90a"]', "has no comment"),
        (
            '# gfxctl: list linux\nA = load()\nB = ["gfx90a"]',
            "No list starts at the mark in a.py:1",
        ),
        ('A = load()  # gfxctl: list linux\nB = ["gfx90a"]', "No list starts"),
        ('# gfxctl: list linux\nif a:\n  B = ["gfx90a"]', "No list starts"),
        ('A = [\n "gfx90a",\n # gfxctl: list linux\n "gfx942",\n]', "No list starts"),
    ],
)
def test_a_mark_leads_to_no_other_list(gfxctl, project, text, words):
    root = project({"a.py": text, "gfxctl.toml": marked("a.py")})
    run = gfxctl("sync")
    assert (run.code, (root / "a.py").read_text()) == (2, text)
    assert words in run.err


def test_a_mark_that_no_list_uses_is_a_warning(gfxctl, project):
    project({"b.sh": 'X="gfx90a;gfx942"\n# gfxctl: list linus\n', "gfxctl.toml": config()})
    assert "b.sh:2 is marked for the list linus" in gfxctl("sync").err


def lists(targets, *files, more=""):
    places = ", ".join(f'{{ file = "{each}", after = "X=" }}' for each in files)
    return f'rocm = "7.2"\n[lists.linux]\ntargets = "{targets}"\nin = [{places}]\n{more}\n'


def test_all_broken_places_are_named_at_once(gfxctl, project):
    files = {"a.sh": 'X="gfx90a;gfx942"', "b.sh": "Y=gfx90a", "c.sh": 'X="gfx9;gfx942"'}
    root = project(files | {"gfxctl.toml": lists("cdna2+", *files, "d.sh", "../e.sh")})
    run = gfxctl("sync", "--json")
    codes = [each["code"] for each in run.json["warnings"]]
    assert codes == ["outside-project", "no-such-place", "bad-place", "bad-place"]
    assert "4 places are broken, so no file was changed: linux in ../e.sh, linux in b.sh" in run.err
    assert (run.code, (root / "a.sh").read_text()) == (2, files["a.sh"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", 'X="gfx90a;gfx908,gfx942"'),
        ("a.sh", "X=(gfx90a\n $(more)\n gfx942)"),
        ("a.py", 'X=["gfx90a", *more(), "gfx906", None, "gfx942"]'),
        ("a.md", "X=\n\n- gfx90a (MI200)\n- gfx942 (MI300)\n"),
        ("a.h", "#if X=defined(__gfx90a__) || MORE || defined(__gfx942__)"),
    ],
)
def test_half_a_list_is_not_taken_for_the_whole(gfxctl, project, name, text):
    project({name: text, "gfxctl.toml": lists("gfx90a gfx942", name)})
    assert gfxctl("sync", "--json").json["error"]["code"] == "split-place"


def test_a_dropped_target_is_reported_even_in_sync(gfxctl, project):
    inner = '[lists.base]\ntargets = "gfx950 cdna5"'
    project({"a.sh": 'X="gfx90a;gfx942"'})
    project({"gfxctl.toml": lists("gfx90a MI300X base", "a.sh", more=inner).replace("7.2", "6.2")})
    run = gfxctl("sync", "--check")
    assert run.code == 0
    assert "warning: gfx950 is dropped from the list linux at ROCm 6.2.0." in run.err
    assert "dropped: The data rules gfx950 and gfx1250 out of the list linux." in run.err
    document = gfxctl("sync", "--check", "--json").json
    assert [each["target"] for each in document["result"]["dropped"]] == ["gfx950", "gfx1250"]
    assert [each["code"] for each in document["warnings"]] == ["dropped-target"]


def test_a_hand_edit_is_told_from_a_change_of_the_config(gfxctl, project):
    files = {"a.sh": 'X="gfx90a;gfx942"', "b.sh": 'X="gfx942;gfx1100"', "c.sh": "X=gfx90a,gfx942"}
    project(files | {"gfxctl.toml": lists("cdna2+", *files)})
    (warning,) = gfxctl("sync", "--check", "--json").json["warnings"]
    assert warning["code"] == "hand-edit"
    assert warning["message"].startswith("b.sh:1 has gfx1100 and lacks gfx90a, unlike the list")
    project({"gfxctl.toml": lists("cdna2+", "b.sh")})
    assert "If it was added here by hand" in gfxctl("sync", "--check").out


def test_the_diff_is_one_that_patch_could_apply(gfxctl, project):
    text = "X=(\n gfx90a\n)\nY=(gfx90a) Z=(gfx90a)\n1\n2\n3\nW=(gfx90a)\n"
    places = ", ".join(f'{{ file = "a.sh", after = "{each}=" }}' for each in "XYZW")
    toml = f'rocm = "7.2"\n[lists.a]\ntargets = "gfx90a gfx942"\nin = [{places}]'
    project({"a.sh": text, "gfxctl.toml": toml})
    assert gfxctl("sync", "--check").out.startswith(
        "--- a/a.sh\n+++ b/a.sh\n@@ -2,4 +2,5 @@\n  gfx90a\n+ gfx942\n )\n-Y=(gfx90a) Z=(gfx90a)\n"
        "+Y=(gfx90a gfx942) Z=(gfx90a gfx942)\n 1\n"
        "@@ -7,2 +8,2 @@\n 3\n-W=(gfx90a)\n+W=(gfx90a gfx942)\na.sh:2:"
    )
