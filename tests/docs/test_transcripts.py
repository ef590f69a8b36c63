"""The runner of the pages' commands fails whenever a page is wrong."""

import pytest

from tests.docs.transcripts import faults, matches


def page(*blocks):
    return "".join(f"Some prose.\n\n```console\n{block}\n```\n\n" for block in blocks)


def test_the_blocks_share_one_shell_on_a_terminal(tmp_path):
    text = page(
        "$ mkdir a && cd a\n$ name=b",
        '$ echo "${PWD##*/}" \\\n    $name\na b',
        "$ test -t 1 && test -t 2 && echo warned >&2\nwarned",
        "$ (exit 3)\n$ echo $?\n3",
    )
    assert faults(text, tmp_path) == []


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ("$ echo gfx942\ngfx950", "line 4: `echo gfx942` printed\ngfx942\n"),
        ("$ echo gfx942", "printed"),
        ("$ echo warned >&2", "printed\nwarned"),
        ("$ true\ngfx942", "but the page shows\ngfx942"),
        ("$ false", "exited 1"),
        ("$ false | cat", "exited 1"),
        ("$ (exit 3)\n$ echo $?\n1", "line 5: `echo $?` printed\n3"),
        ("$ true\n$ echo $?\n1", "printed\n0"),
    ],
)
def test_a_wrong_line_or_status_is_a_fault(tmp_path, block, fault):
    (found,) = faults(page(block), tmp_path)
    assert fault in found


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (page("$ exit", "$ true"), "the shell ended at line 4"),
        (page("$ true", "gfxctl detect"), "line 10 is not a command"),
        ("Only prose.", "no command"),
    ],
)
def test_a_page_that_is_not_run_to_its_end_fails(tmp_path, text, reason):
    with pytest.raises(AssertionError, match=reason):
        faults(text, tmp_path)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("one\n...\nfour\n", True),
        ("o...\ntwo\n...\n", True),
        ("one\n...\n", True),
        ("one\ntwo\n...\nthree\nfour\n", False),
        ("one...\n...\n", False),
        ("o...\nthree\nfour\n", False),
        ("...\nthree\n", False),
        ("...\nthree\n...\ntwo\n...\n", False),
        ("o.e\n...\n", False),
    ],
)
def test_dots_stand_only_for_what_was_left_out(shown, expected):
    assert matches(shown, "one\ntwo\nthree\nfour\n") == expected


def test_gfxctls_own_version_and_date_do_not_count():
    def output(version, date, rocm="7.2.0"):
        return (
            f'"gfxctl": {{\n  "version": "{version}",\n  "data_date": "{date}"\n}}\n'
            f'"rocm": {{\n  "version": "{rocm}"\n}}\n'
            f"gfxctl {version}\nThe data is from {date}. --why gives its sources.\n"
        )

    old_data = (
        "warning: gfxctl's data is 91 days old, so there are likely to be newer builds.\n"
        "  Add --online to ask the index, or upgrade gfxctl.\n"
    )
    shown = output("0.2.0", "2026-12-25")
    assert matches(shown, old_data + output("0.10.1", "2027-03-01"))
    assert not matches(shown, output("0.2.0", "2026-12-25", rocm="7.2.1"))
    assert not matches(shown, f"warning: Something else.\n{shown}")
