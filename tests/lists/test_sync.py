"""`gfxctl sync`, and named lists in other commands."""

import json
import os
import re
import subprocess

import pytest

BUILD = 'X="gfx90a;gfx942;gfx1103"\n'


def config(more="", targets='["cdna2+", "gfx1103"]', top='rocm = "7.2"', file="b.sh", after="X="):
    place = f"in = [{{ file = {json.dumps(file)}, after = {json.dumps(after)} }}]"
    return f"{top}\n[lists.linux]\ntargets = {targets}\n{place}\n{more}\n"


def test_check_shows_the_diff_and_the_reasons_and_sync_writes_it(gfxctl, project):
    root = project({"b.sh": BUILD, "gfxctl.toml": config('except = ["gfx1103"]')})
    (root / "b.sh").chmod(0o755)
    checked = gfxctl("sync", "--check")
    assert checked.code == 1
    assert '-X="gfx90a;gfx942;gfx1103"\n+X="gfx90a;gfx942;gfx950"\n' in checked.out
    assert "gains gfx950: The list linux has it through cdna2+" in checked.out
    assert "loses gfx1103: The list linux has it in `except`." in checked.out
    assert "warning" not in checked.err
    assert (root / "b.sh").read_text() == BUILD

    synced = gfxctl("sync", "--json")
    (change,) = synced.json["result"]["changes"]
    assert synced.code == 0
    assert [change[key] for key in ("list", "path", "line")] == ["linux", "b.sh", 1]
    assert (change["added"], change["removed"]) == (["gfx950"], ["gfx1103"])
    assert (root / "b.sh").read_text() == 'X="gfx90a;gfx942;gfx950"\n'
    assert os.access(root / "b.sh", os.X_OK)
    assert gfxctl("sync", "--check").code == 0


def test_a_target_that_the_data_drops_is_lost_with_its_source(gfxctl, project):
    project({"b.sh": 'X="gfx940;gfx942"', "gfxctl.toml": config(targets='["gfx940", "gfx942"]')})
    assert "loses gfx940: ROCm dropped gfx940 in 7.0" in gfxctl("sync", "--check").out
    annotated = gfxctl("sync", "--check", "--format", "github").out
    assert annotated.startswith("::error file=b.sh,line=1,title=gfxctl sync::")
    assert "%0Aloses gfx940" in annotated


def test_the_diff_leaves_out_lines_that_only_repeat(gfxctl, project):
    project({"b.sh": "fi\n" * 3 + BUILD + "fi\n" * 3, "gfxctl.toml": config()})
    new = BUILD.replace("gfx942", "gfx942;gfx950")
    assert f"@@ -3,3 +3,3 @@\n fi\n-{BUILD}+{new} fi\nb.sh:4" in gfxctl("sync", "--check").out


def test_keep_holds_a_target_without_a_warning(gfxctl, project):
    text = config('keep = ["gfx940", "gfx1037"]', '["gfx940", "gfx1037"]')
    project({"b.sh": 'X="gfx940;gfx1037"', "gfxctl.toml": text})
    checked, listed = gfxctl("sync", "--check"), gfxctl("arch-list", "linux")
    assert (checked.code, listed.out) == (0, "gfx940;gfx1037\n")
    assert "warning" not in checked.err + listed.err


def test_the_machine_and_the_environment_decide_nothing(gfxctl, project):
    root = project({"b.sh": BUILD, "gfxctl.toml": config(), "sub/x": ""})
    env = {"GFXCTL_ROCM": "6.0", "GFXCTL_TARGETS": "gfx906", "GFXCTL_OS": "windows"}
    assert gfxctl("sync", env=env, cwd=root / "sub").code == 0
    assert (root / "b.sh").read_text() == 'X="gfx90a;gfx942;gfx950;gfx1103"\n'


def test_bytes_that_are_not_utf8_and_two_places_on_a_line_survive(gfxctl, project):
    second = '[lists.b]\ntargets = "rdna4"\nin = { file = "b.sh", after = "X=", skip = 1 }'
    old = b'\xef\xbb\xbf# caf\xe9\r\nX="gfx90a;gfx942" Y="gfx1100,gfx1200"\r\n'
    root = project({"b.sh": old, "gfxctl.toml": config(second, '"cdna3+"')})
    assert gfxctl("sync").code == 0
    new = b'\xef\xbb\xbf# caf\xe9\r\nX="gfx942;gfx950" Y="gfx1200,gfx1201"\r\n'
    assert (root / "b.sh").read_bytes() == new


GOOD = '[lists.first]\ntargets = "cdna4"\nrocm = "7.2"\nin = [{ file = "a.sh", after = "A=" }]\n'


@pytest.mark.parametrize(
    ("text", "content", "code", "words"),
    [
        (config(after="Y="), BUILD, 2, "b.sh does not contain 'Y='"),
        (config(), BUILD * 2, 2, "twice, on lines 1 and 2"),
        (config(), "gfx942\nX=\n", 2, "No target follows 'X='"),
        (config(file="../b.sh"), BUILD, 2, "outside the project"),
        (config(file="/etc/hostname"), BUILD, 2, "outside the project"),
        (config(file="link"), BUILD, 2, "outside the project"),
        (config(file="c.sh"), BUILD, 2, "'c.sh' does not exist"),
        (config(file="."), BUILD, 2, "is not a text file"),
        (config(), BUILD.encode("utf-16"), 2, "is UTF-16"),
        (config(), b'X=[\r"gfx90a",\r"gfx942"]', 2, "CR alone"),
        (config(), 'X=["gfx90a", "native", "gfx942"]', 2, "the list goes on at b.sh:1"),
        (config(), 'X="gfx90a;${MORE};gfx942"', 2, "the list goes on at b.sh:1"),
        (config(), 'X=[]\nY=["gfx90a", "gfx942"]', 2, "No target follows 'X='"),
        (config(), 'X=a == "gfx90a" or a == "gfx942" and b', 2, "applies to just one"),
        (config(), "X=B && defined(__gfx90a__) || defined(__gfx942__)", 2, "just one"),
        (config(), "X=\n - a: gfx90a\n - a: gfx942\n   os: b\n", 2, "its last entry goes on"),
        (config(), "X=\n - gfx90a\n - native\n - gfx942\n", 2, "the list goes on at b.sh:4"),
        (config(), "X=(gfx90a ${MORE} gfx942)", 2, "the list goes on at b.sh:1"),
        (config(top=""), BUILD, 2, "lists.linux: The list has no ROCm version"),
        (config('[lists.b]\ntargets = "linux"', '"b"'), BUILD, 2, "has a loop"),
        (config(targets='"native"'), BUILD, 2, "`native` cannot be in a list"),
        (config(targets='"cdna9"'), BUILD, 2, "lists.linux: 'cdna9'"),
        (config('for = "rocblass"'), BUILD, 2, "rocblas"),
        (config('exept = "gfx90a"'), BUILD, 2, "Did you mean except?"),
        (config('[lists.rdna3]\ntargets = "gfx1100"'), BUILD, 2, "Choose another name"),
        (config(targets='"gfx90a gfx90a:xnack+"'), BUILD, 2, "clang refuses"),
        (config(file="a.sh", after="A"), BUILD, 2, "both lead to a.sh:1"),
        (config(), 'X=["gfx9", "gfx1250"]', 2, "gfx9 is not a whole target's name"),
        (config(targets='"gfx1250"'), BUILD, 1, "The list linux is empty at ROCm 7.2.0"),
    ],
)
def test_an_error_is_clear_and_changes_no_file(gfxctl, project, text, content, code, words):
    top, lists = text.split("\n", 1)
    files = {"a.sh": 'A="gfx942"', "b.sh": content, "gfxctl.toml": f"{top}\n{GOOD}{lists}"}
    root = project({f"p/{name}": each for name, each in files.items()} | {"b.sh": BUILD}) / "p"
    (root / "link").symlink_to("../b.sh")
    before = {path: path.read_bytes() for path in root.iterdir()}
    run = gfxctl("sync", "--json", cwd=root)
    assert (run.code, bool(run.json["error"])) == (code, True)
    assert words in run.err
    assert {path: path.read_bytes() for path in root.iterdir()} == before


def test_a_place_that_could_not_be_found_again_is_not_written(gfxctl, project):
    second = '[lists.b]\ntargets = "rdna4"\nin = [{ file = "b.sh", after = "gfx1103\\"" }]'
    project({"b.sh": BUILD + 'Y="gfx1200"', "gfxctl.toml": config(second, '"cdna3+"')})
    assert gfxctl("sync", "--json").json["error"]["code"] == "unstable-place"


def test_a_file_that_would_no_longer_parse_is_not_written(gfxctl, project):
    text = 'X=["gfx90a", "gfx942"]\nY = {"k": gfx90a}\n'
    second = '[lists.b]\ntargets = "rdna4"\nin = [{ file = "a.py", after = "Y", separator = "," }]'
    root = project({"a.py": text, "gfxctl.toml": config(second, file="a.py")})
    run = gfxctl("sync")
    assert (run.code, (root / "a.py").read_text()) == (2, text)
    assert "would no longer parse" in run.err


def test_a_failed_write_puts_the_earlier_files_back(gfxctl, project, monkeypatch):
    root = project(
        {"a.sh": 'A="gfx942"', "b.sh": BUILD, "gfxctl.toml": GOOD + config('rocm = "7.2"', top="")}
    )
    replace = type(root).replace

    def full_disk(self, target):
        if target.name == "b.sh":
            raise OSError(28, "No space left on device")
        return replace(self, target)

    monkeypatch.setattr(type(root), "replace", full_disk)
    run = gfxctl("sync")
    assert (run.code, (root / "a.sh").read_text()) == (2, 'A="gfx942"')
    assert "No space left" in run.err


def test_each_piece_of_an_array_that_if_lines_cut_up_is_a_place(gfxctl, project):
    text = 'a = {\n  "gfx942",\n#if ROCM_VERSION >= 70000\n  @@\n#endif\n};\n'
    first = config(targets='"cdna3"', file="a.cc", after="a = {")
    second = '[lists.b]\ntargets = "cdna4 gfx1200"\nin = [{ file = "a.cc", after = "70000" }]'
    root = project({"a.cc": text.replace("@@", '"gfx950"'), "gfxctl.toml": first})
    assert "the list goes on at a.cc:4" in gfxctl("sync").err
    project({"gfxctl.toml": first + second})
    assert "warning" not in gfxctl("sync").err
    assert (root / "a.cc").read_text() == text.replace("@@", '"gfx950",\n  "gfx1200"')


def test_the_arguments_of_one_cmake_command_are_one_list(gfxctl, project):
    text = 'set(X "gfx908;gfx90a"\n  "gfx942;gfx1100")\n'
    project({"a.cmake": text, "gfxctl.toml": config(file="a.cmake", after="set(X")})
    assert gfxctl("sync").code == 2
    assert "the list goes on at a.cmake:2" in gfxctl("sync").err


READERS = {
    "cmake": ("a.cmake", 'foreach(T ${HERE})\n  message(STATUS "${T}")\nendforeach()\n', "-P"),
    "make": ("Makefile", "all:\n\t@echo $(HERE)\n", "-f"),
    "bash": ("a.sh", 'echo "${HERE[@]}"\n', "--"),
}


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("cmake", 'set(HERE "gfx90a" CACHE STRING "")\n'),
        ("cmake", "set(HERE\r\n\tgfx908 # old\r\n\tgfx90a) # the end\r\n"),
        ("make", "HERE = gfx908 \\\n\tgfx90a # the end\n"),
        ("make", "HERE = \\\n\tgfx90a\n"),
        ("bash", 'HERE=(\n  "gfx90a"  # only\n)\n'),
        ("bash", "HERE=gfx90a\n"),
    ],
)
def test_the_real_tool_reads_what_sync_wrote(gfxctl, project, tool, program, text):
    name, prints, flag = READERS[program]
    after = text[: text.index("gfx")].strip('"\r\n\t ')
    root = project({name: text + prints, "gfxctl.toml": config(file=name, after=after)})
    assert gfxctl("sync").code == 0
    out = subprocess.check_output([tool(program), flag, name], cwd=root, text=True)
    assert re.findall(r"gfx\w+", out) == ["gfx90a", "gfx942", "gfx950", "gfx1103"]


def test_without_lists_it_says_how_to_start(gfxctl):
    run = gfxctl("sync", "--check")
    assert run.code == 2
    assert "lint --draft" in run.err


LISTS = """
[lists.base]
targets = ["cdna2+", "rdna4"]
[lists.old]
targets = "base"
rocm = "6.2"
except = "rdna"
[lists.new]
targets = ["base", "gfx90a:xnack-"]
rocm = "7.14"
[lists.mfma]
targets = "new"
rocm = "7.14"
for = "mfma"
"""


@pytest.mark.parametrize(
    ("arguments", "out"),
    [
        ("old", "gfx90a;gfx942"),
        ("OLD gfx1100", "gfx90a;gfx942;gfx1100"),
        ("new", "gfx942;gfx950;gfx1250;gfx1200;gfx1201;gfx90a:xnack-"),
        ("mfma", "gfx942;gfx950;gfx90a:xnack-"),
        ("old --rocm 7.2", "gfx90a;gfx942;gfx950"),
        ("new --for wave32", "gfx1250;gfx1200;gfx1201"),
    ],
)
def test_arch_list_takes_a_list_at_its_own_version(gfxctl, project, arguments, out):
    project({"gfxctl.toml": LISTS})
    assert gfxctl("arch-list", *arguments.split()).out == f"{out}\n"


def test_a_list_outranks_the_config_and_works_as_a_group(gfxctl, project):
    project(
        {"gfxctl.toml": 'rocm = "7.2"\ntargets = "a"\n[lists.a]\ntargets = "cdna4+"\nrocm = "7.14"'}
    )
    document = gfxctl("arch-list", "--json").json
    assert document["result"]["targets"] == ["gfx950", "gfx1250"]
    assert document["context"]["rocm"] == {"version": "7.14.0", "origin": "config"}
    assert gfxctl("check", "a", "--for", "mfma").code == 1


def test_an_empty_list_is_never_a_yes(gfxctl, project):
    project({"gfxctl.toml": '[lists.a]\ntargets = "gfx1250"\nrocm = "7.2"'})
    run = gfxctl("arch-list", "a")
    assert (run.code, run.out) == (1, "")
    assert "dropped gfx1250" in run.err
    assert gfxctl("check", "a", "--for", "mfma").code == 2


def test_a_list_can_be_the_targets_of_an_override(gfxctl, project):
    override = (
        '[[overrides]]\ncomponent = "mfma"\ntargets = "old"\nstatus = "unsupported"\nreason = "x"'
    )
    project({"gfxctl.toml": LISTS + override})
    assert gfxctl("arch-list", "cdna", "--for", "mfma").out == "gfx908;gfx950\n"


def jobs(gfxctl, arguments):
    return json.loads(gfxctl("arch-list", *arguments.split(), "--format", "matrix").out)["include"]


@pytest.mark.parametrize("versions", ["--rocm 6.2,7.2", "--rocm 6.2 --rocm 7.2"])
def test_a_matrix_over_versions_has_only_the_pairs_that_build(gfxctl, versions):
    assert jobs(gfxctl, f"cdna3+ {versions}") == [
        {"rocm": "6.2", "target": "gfx942"},
        {"rocm": "7.2", "target": "gfx942"},
        {"rocm": "7.2", "target": "gfx950"},
    ]


def test_a_matrix_by_family_or_by_name(gfxctl, project):
    project({"gfxctl.toml": LISTS})
    assert jobs(gfxctl, "gfx90a cdna3 cdna4 gfx1100 gfx1102 gfx120X --by family --rocm 7.2") == [
        {"rocm": "7.2", "family": family, "targets": targets}
        for family, targets in (
            ("gfx90a", "gfx90a"),
            ("gfx94X", "gfx942"),
            ("gfx950", "gfx950"),
            ("gfx110X", "gfx1100;gfx1102"),
            ("gfx120X", "gfx1200;gfx1201"),
        )
    ]
    assert jobs(gfxctl, "old,gfx120X --by name") == [
        {"rocm": "6.2", "name": "old", "targets": "gfx90a;gfx942"},
        {"name": "gfx120X", "targets": "gfx1200;gfx1201"},
    ]


def test_a_matrix_is_never_empty_and_names_a_version_without_a_job(gfxctl):
    run = gfxctl("arch-list", "gfx1250", "--rocm", "6.4,7.2", "--format", "matrix")
    assert (run.code, run.out) == (1, "")
    run = gfxctl("arch-list", "gfx1250", "--rocm", "7.2,7.14", "--format", "matrix")
    assert run.code == 0
    assert "at ROCm 7.2 has no target left" in run.err
    assert gfxctl("arch-list", "gfx942", "--rocm", "6.4,7.2").code == 2


def test_a_list_takes_its_rocm_from_its_own_pytorch(gfxctl, project):
    own = 'pytorch = "2.5.1+rocm6.2"'
    root = project({"b.sh": BUILD, "gfxctl.toml": config(own, '"cdna2+"')})
    assert gfxctl("sync").code == 0
    assert (root / "b.sh").read_text() == 'X="gfx90a;gfx942"\n'
