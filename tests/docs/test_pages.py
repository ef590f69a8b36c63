"""Every command in the README and the guides is run, and does what the page shows."""

import re
import shutil

import pytest

from tests.conftest import REPO
from tests.docs.transcripts import code_blocks, faults, steps_of

PAGES = ["README.md", *sorted(f"docs/guides/{each.name}" for each in REPO.glob("docs/guides/*.md"))]
PROGRAMS = {"docs/guides/admin.md": ["clang-22"]}
# These need the network, so .ci/run runs them. Beside each is the text of .ci/run that does.
INSTALL_LINES = {
    "pip install .": 'bash -c "$test_command"',  # the next line's, which only adds an extra
    "pip install '.[test]' && python3 -m pytest -n auto": 'bash -c "$test_command"',
    "sudo apt-get install clang-22 clang-tools-22 lld-22": "clang-22 clang-tools-22 lld-22",
}
RUN_ELSEWHERE = {("README.md", "cmake")}  # by tests/test_cmake.py


def read(page):
    return (REPO / page).read_text(encoding="utf-8")


def not_run(page, text):
    """The lines of code that nothing runs, and the commands in the prose that no block has."""
    lines = [
        line
        for block in code_blocks(text)
        if block.info != "console" and (page, block.info) not in RUN_ELSEWHERE
        for line in block.content.splitlines()
        if line not in INSTALL_LINES
    ]
    commands = [set(step.command.split()) for step in steps_of(text)]
    prose = re.sub(r"(?ms)^```.*?^```$", "", text)
    mentioned = re.findall(r"`(gfxctl\s[^`]*)`", prose)
    return lines + [
        each for each in mentioned if not any(map(set(each.split()).issubset, commands))
    ]


@pytest.mark.parametrize("page", PAGES)
def test_each_command_does_what_the_page_shows(page, tool, tmp_path):
    for program in ("bash", *PROGRAMS.get(page, ())):
        tool(program)
    shutil.copytree(REPO / "examples", tmp_path / "examples")
    if found := faults(read(page), tmp_path):
        pytest.fail("\n".join(f"{page}, {fault}" for fault in found), pytrace=False)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_escapes_the_run(page):
    assert not_run(page, read(page)) == []


@pytest.mark.parametrize(
    "text",
    [
        "```sh\npip install .\ngfxctl lint\n```",
        "```shell-session\ngfxctl lint\n```",
        "```\ngfxctl lint\n```",
        "~~~bash\ngfxctl lint\n~~~",
        "Run this:\n\n    gfxctl lint\n",
        "- First:\n\n  ```sh\n  gfxctl lint\n  ```",
        "Run `gfxctl lint` after `gfxctl sync`.\n```console\n$ gfxctl sync --check\n```",
    ],
)
def test_a_command_outside_a_console_block_is_noticed(text):
    assert not_run("README.md", text) == ["gfxctl lint"]


@pytest.mark.parametrize(("line", "in_ci"), INSTALL_LINES.items())
def test_each_install_line_is_on_a_page_and_in_ci(line, in_ci):
    assert any(line in read(page).splitlines() for page in PAGES)
    assert in_ci in read(".ci/run")
