"""Edits that would damage a file: each gives the right text, or is refused with its reason."""

import pytest

from gfxctl.errors import InputError
from gfxctl.lists.editing import syntax
from gfxctl.lists.editing.edits import Refusal, edit_of, edited
from gfxctl.lists.editing.rewrite import Edit
from gfxctl.lists.text.document import Document
from tests.lists.forms import locate
from tests.lists.test_rewrite import written

MORE = "gfx90a gfx942 gfx950"


@pytest.mark.parametrize(
    ("name", "old", "targets", "new"),
    [
        # A tuple stays a tuple.
        ("a.py", 'HERE = (\n "gfx90a",\n "gfx942"\n)', "gfx942", 'HERE = (\n "gfx942",\n)'),
        (
            "a.py",
            'HERE = (\n "gfx90a",  # a\n "gfx942"  # b\n # c\n)',
            "gfx90a",
            'HERE = (\n "gfx90a",  # a\n # c\n)',
        ),
        ("a.py", "HERE = (A.gfx90a, A.gfx942)", "gfx942", "HERE = (A.gfx942,)"),
        (
            "a.py",
            'HERE = ("--offload-arch=gfx90a", "--offload-arch=gfx942")',
            "gfx942",
            'HERE = ("--offload-arch=gfx942",)',
        ),
        (
            "a.py",
            'def HERE():\n yield "gfx90a", "gfx942"',
            "gfx942",
            'def HERE():\n yield "gfx942",',
        ),
        ("a.py", 'HERE = "gfx90a",', "gfx90a gfx942", 'HERE = "gfx90a", "gfx942"'),
        # A new line ends as its neighbours do.
        (
            "a.sh",
            "# a\r\nHERE \\\n gfx90a \\\n gfx942\n",
            MORE,
            "# a\r\nHERE \\\n gfx90a \\\n gfx942 \\\n gfx950\n",
        ),
        ("a.sh", "HERE \\\n gfx90a\r\n", "gfx90a gfx942", "HERE \\\n gfx90a \\\n gfx942\r\n"),
        # A blank line does not end an array.
        ("a.sh", "HERE=(\n gfx90a\n\n gfx942\n)", MORE, "HERE=(\n gfx90a\n\n gfx942\n gfx950\n)"),
        ("a.sh", 'HERE=(\n "gfx90a"\n\n "gfx942"\n)', "gfx90a", 'HERE=(\n "gfx90a"\n\n)'),
        # A length, a size or a declaration that fits is no obstacle.
        (
            "a.c",
            'HERE = strncmp(a, "gfx90a", 6) == 0 || strncmp(a, "gfx942", 6) == 0;',
            "gfx90a gfx950",
            'HERE = strncmp(a, "gfx90a", 6) == 0 || strncmp(a, "gfx950", 6) == 0;',
        ),
        (
            "a.c",
            'char *HERE[2] = {"gfx90a", "gfx942"};',
            "gfx90a gfx950",
            'char *HERE[2] = {"gfx90a", "gfx950"};',
        ),
        (
            "a.cc",
            "enum class A { gfx90a, gfx942, gfx950 };\nA HERE[] = {A::gfx90a, A::gfx942};",
            MORE,
            "enum class A { gfx90a, gfx942, gfx950 };\n"
            "A HERE[] = {A::gfx90a, A::gfx942, A::gfx950};",
        ),
        # A suffix that all have goes to each new GPU that takes it.
        (
            "a.sh",
            'HERE="gfx90a:xnack+;gfx942:xnack+"',
            f"{MORE} gfx1100",
            'HERE="gfx90a:xnack+;gfx942:xnack+;gfx950:xnack+;gfx1100"',
        ),
        (
            "a.sh",
            'HERE="gfx90a:xnack+;gfx1100"',
            "gfx90a gfx942 gfx1100",
            'HERE="gfx90a:xnack+;gfx942:xnack+;gfx1100"',
        ),
        ("a.sh", 'HERE="gfx90a:xnack+;gfx942"', MORE, 'HERE="gfx90a:xnack+;gfx942;gfx950"'),
        ("a.sh", 'HERE="gfx90a:xnack+"', "gfx90a:xnack+ gfx942", 'HERE="gfx90a:xnack+;gfx942"'),
        # One argument of CMake stays one.
        (
            "a.cmake",
            "set_target_properties(a PROPERTIES HERE gfx90a)",
            "gfx90a gfx942",
            'set_target_properties(a PROPERTIES HERE "gfx90a;gfx942")',
        ),
    ],
)
def test_the_right_text(name, old, targets, new):
    assert written(name, old, targets.split()) == new


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("a.c", 'HERE = strncmp(a, "gfx90a", 6) == 0 || strncmp(a, "gfx942", 6) == 0;', "6 char"),
        ("a.py", 'HERE = a[:6] in ("gfx90a", "gfx942")', "compares 6 characters"),
        ("a.py", 'HERE = a[:6] == "gfx90a" or a[:6] == "gfx942"', "compares 6 characters"),
        ("a.c", 'const char *HERE[2] = {"gfx90a", "gfx942"};', "fixed size"),
        ("a.c", 'const char *HERE[COUNT] =\n{\n "gfx90a",\n "gfx942",\n};', "fixed size"),
        ("a.c", 'char HERE[][7] = {"gfx90a", "gfx942"};', "fixed size"),
        ("a.cc", 'std::array<const char *, 2> HERE{{"gfx90a", "gfx942"}};', "fixed size"),
        ("a.go", 'var HERE = [2]string{"gfx90a", "gfx942"}', "fixed size"),
        ("a.rs", 'const HERE: [&str; 2] = ["gfx90a", "gfx942"];', "fixed size"),
        ("a.rs", 'let HERE = ("gfx90a", "gfx942");', "another type"),
        ("a.py", 'HERE, b = "gfx90a", "gfx942"', "a name of its own"),
        ("a.cc", "enum B { gfx1100 };\nA HERE[] = {A::gfx90a, A::gfx942};", "not declare gfx1100"),
        ("a.cc", "bool HERE = a == A::gfx90a || a == A::gfx942;", "not declare gfx1100"),
        ("a.py", "HERE = [Arch.gfx90a, Arch.gfx942]", "not declare gfx1100"),
        ("a.go", 'switch HERE {\ncase "gfx90a", "gfx942":\ncase "gfx1100":\n}', "another case"),
        ("a.md", "HERE\n- gfx90a\n- gfx942 (MI300)\n", "next to gfx942"),
        ("a.md", "HERE\n* gfx90a\n* gfx942 for servers\n", "next to gfx942"),
        ("a.md", "HERE gfx90a, gfx942 (MI300)", "next to gfx942"),
        ("a.py", 'HERE = ["gfx90a", "gfx942" if new else "x"]', "next to gfx942"),
        ("a.py", 'HERE = ["gfx90a", "gfx942" + mode]', "next to gfx942"),
        ("a.sh", 'HERE="gfx90a;gfx942:${MODE}"', "next to gfx942"),
        ("a.sh", 'HERE="gfx90a|gfx942.*"', "next to gfx942"),
        ("a.py", 'HERE = ["gfx90a" "gfx942"]', "are one string"),
        ("a.md", "HERE are the files in `gfx90a/lib`", "how to write several"),
        ("a.md", "HERE\n```\nbuild --arch gfx90a\n```", "how to write several"),
        ("a.md", "| HERE | gfx90a | gfx942 |", "cells of a table"),
        ("a.py", 'HERE = f("gfx90a", name)', "how to write several"),
        ("a.py", 'HERE = (\n "gfx90a",\n 128,\n)', "how to write several"),
        ("a.py", 'HERE = "gfx90a,256,64"', "how to write several"),
        ("a.py", 'HERE = f(\n "gfx90a",\n name,\n)', "how to write several"),
        ("a.py", 'HERE = f(\n "gfx90a", name\n)', "how to write several"),
        ("a.py", 'HERE = ["--arch", "gfx90a"]', "how to write several"),
        ("a.yml", "HERE:\n - --arch\n - gfx90a\n", "how to write several"),
        ("a.cc", 'Gpu HERE = {"gfx90a", 104};', "how to write several"),
        ("a.py", 'HERE = re.compile(r"^(gfx90a)$")', "how to write several"),
        ("a.cmake", 'if(HERE MATCHES "^(gfx90a)$")', "how to write several"),
        ("a.cmake", "list(APPEND HERE -DGPU_TARGETS=gfx90a)", "how to write several"),
        ("a.sh", 'HERE="hipcc --offload-arch gfx90a"', "how to write several"),
        ("a.sh", "# HERE\nAMDGPU_TARGET=gfx90a", "how to write several"),
    ],
)
def test_a_list_that_cannot_gain_a_target_is_refused(name, text, why):
    with pytest.raises(Refusal, match=why):
        written(name, text, ["gfx90a", "gfx942", "gfx1100"])


@pytest.mark.parametrize(
    ("name", "text", "targets", "why"),
    [
        ("a.py", 'HERE = [prefix + "gfx90a", "gfx942"]', "gfx942", "before gfx90a"),
        ("a.ps1", '$HERE = "gfx90a", "gfx942"', "gfx942", "no longer be an array"),
        ("a.py", 'HERE = "gfx90a|gfx942"', "gfx90a gfx950:xnack+", "it is a pattern"),
    ],
)
def test_other_changes_that_are_refused(name, text, targets, why):
    with pytest.raises(Refusal, match=why):
        written(name, text, targets.split())


@pytest.mark.parametrize(
    ("name", "text", "separator"),
    [
        ("a.sh", 'HERE="gfx90a,gfx942"', ","),
        ("a.sh", 'HERE="gfx90a gfx942"', " "),
        ("a.cmake", 'set(HERE "gfx90a,gfx942")', ","),
        ("a.py", 'HERE = "gfx90a|gfx942"', "|"),
        ("a.md", "HERE `gfx90a;gfx942`", ";"),
        ("a.sh", 'HERE="--offload-arch=gfx90a --offload-arch=gfx942"', " "),
    ],
)
def test_a_list_goes_down_to_one_only_if_it_can_come_back(name, text, separator):
    with pytest.raises(Refusal, match=f"Add separator = '[{separator}]'"):
        written(name, text, ["gfx90a"])
    one = written(name, text, ["gfx90a"], separator)
    assert written(name, one, ["gfx90a", "gfx942"], separator) == text


@pytest.mark.parametrize(
    ("name", "text", "separator"),
    [
        ("a.sh", "export HCC_AMDGPU_TARGET=@@", ","),
        ("Dockerfile", "ENV TF_ROCM_AMDGPU_TARGETS=@@", ","),
        ("a.py", 'os.environ.get("HCC_AMDGPU_TARGET", "@@")', ","),
        ("a.sh", 'x="${HIP_ARCHITECTURES:-@@}"', " "),
        ("a.yml", "PYTORCH_ROCM_ARCH: @@", ";"),
        ("a.cmake", 'set_property(TARGET a PROPERTY HIP_ARCHITECTURES "@@")', ";"),
    ],
)
def test_a_known_variable_has_the_separator_of_its_build(name, text, separator):
    warnings = []
    one, two = (f"# HERE\n{text}".replace("@@", e) for e in ("gfx90a", f"gfx90a{separator}gfx942"))
    assert written(name, one, ["gfx90a", "gfx942"], None, warnings) == two
    assert written(name, two, ["gfx90a"], None, warnings) == one
    assert warnings == []


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("a.py", 'HERE = "gfx90a"', "how to write several"),
        ("a.sh", "# HERE\ncmake -DGPU_TARGETS=gfx90a", "how to write several"),
        ("a.py", 'HERE = ["gfx90a", "MI200"]', "how to write several"),
        ("a.py", 'HERE = rename("gfx90a", "gfx942")', "arguments of a call"),
        ("a.py", 'HERE = [("gfx90a", "gfx942"), ("a", "b")]', "row of a table"),
        ("a.c", "enum HERE { gfx90a, gfx942, other };", "an enum"),
        ("a.py", 'HERE = ["gfx90a", "gfx942", *more(), "gfx950"]', "another part"),
    ],
)
def test_without_a_way_to_warn_nothing_is_guessed(name, text, why):
    document = Document(name, text)
    with pytest.raises(Refusal) as refusal:
        edit_of(document, locate(document, "HERE"), MORE.split(), ())
    assert why in refusal.value.message


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'x = "(" # (\nY = {"a": [1, 2], "k": @@, "z": 3}\n'),
        ("a.py", "def f():\n    if a:\n        pass\n    elif g(a, k=@@):\n        pass\n"),
        ("a.json", '{"a": [1, "]"], "b": [{"k": @@}, 2]}'),
        ("a.toml", '[t]\na = """\n["""\nk = @@ # ]\n'),
    ],
)
def test_a_file_that_parsed_still_does(name, text, is_large, monkeypatch):
    if is_large:
        text += "\n" * 100
        monkeypatch.setattr(syntax, "_PARSED_WHOLE", 100)
    start = text.index("@@")
    document = Document(name, text.replace("@@", '"x"'))
    assert edited(document, [Edit(start, start + 3, '"y"')]) == text.replace("@@", '"y"')
    with pytest.raises(InputError, match="would no longer parse"):
        edited(document, [Edit(start, start + 3, '"x", "y"')])


def test_edits_that_overlap_are_refused():
    with pytest.raises(Refusal, match="the same text"):
        edited(Document("a.sh", "abcdef"), [Edit(0, 3, "x"), Edit(2, 4, "y")])
