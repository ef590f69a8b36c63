import json
import os

import pytest

from gfxctl.errors import InputError
from gfxctl.host.cluster.saved import MAX_BYTES, read_saved
from tests.host.outputs import interleave, rocminfo, snapshot


def read(tmp_path, text):
    (tmp_path / "all").write_text(text)
    return read_saved([str(tmp_path / "all")])


def summary(saved):
    return [(os.path.split(machine.name)[1], *machine.targets) for machine in saved.machines]


def test_a_folder_is_read_in_natural_order_and_each_file_once(tree):
    tree.file("n10.json", snapshot("gfx942")).file("n2.json", snapshot("gfx90a"))
    tree.file("rack/n1.txt", rocminfo("gfx908")).file(".DS_Store", "x")
    tree.file("z.json", snapshot("gfx950", hostname="login"))
    os.mkfifo(tree.root / "pipe")
    saved = read_saved([str(tree.root), str(tree.root / "n2.json")])
    expected = [("n2.json", "gfx90a"), ("n10.json", "gfx942"), ("n1.txt", "gfx908")]
    assert (summary(saved), saved.broken) == ([*expected, ("login", "gfx950")], ())


def test_broken_files_are_named_and_the_rest_count(tree):
    tree.file("a.json", snapshot("gfx942")[:200]).file("b.json", snapshot("gfx90a")).file("c.json")
    saved = read_saved([str(tree.link("d.json", "gone").root)])
    assert summary(saved) == [("b.json", "gfx90a")]
    assert [notice.message.rpartition("/")[2] for notice in saved.broken] == [
        "a.json' is JSON that was cut short.",
        "c.json' is empty.",
        "d.json' cannot be read: No such file or directory.",
    ]


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize("cut", [5, 60, -30])
def test_a_broken_snapshot_in_a_stream_does_not_take_the_next(tmp_path, indent, cut):
    first, second, third = (snapshot(t, indent=indent) for t in ("gfx90a", "gfx942", "gfx950"))
    saved = read(tmp_path, first + second[:cut] + third)
    assert [machine.targets for machine in saved.machines] == [("gfx90a",), ("gfx950",)]
    assert len(saved.broken) == 1


def test_a_json_array_of_snapshots(tmp_path):
    text = json.dumps([json.loads(snapshot(target)) for target in ("gfx90a", "gfx942")], indent=2)
    saved = read(tmp_path, text)
    assert (summary(saved), saved.broken) == ([("all#1", "gfx90a"), ("all#2", "gfx942")], ())


def test_sruns_stream(tmp_path):
    texts = {" 9": snapshot("gfx90a", hostname="n9"), "10": snapshot("gfx942", indent=None)}
    noise = (
        "srun: job 7 queued and waiting for resources\nme@login:~$ srun -l gfxctl detect --json\n"
    )
    exit_3 = "srun: error: n9: task 9: Exited with exit code 3\n"
    saved = read(tmp_path, noise + interleave(texts) + exit_3)
    assert (summary(saved), saved.broken) == ([("n9", "gfx90a"), ("task 10", "gfx942")], ())


def test_a_task_that_printed_nothing_is_missed(tmp_path):
    stream = interleave({"0": snapshot("gfx90a")}) + "srun: error: n1: tasks 0-1: Killed\n"
    assert "tasks 0-1: Killed" in read(tmp_path, stream).broken[0].message


def test_pdshs_stream(tmp_path):
    texts = {
        "a1.site": "Warning: Permanently added 'a1'.\n" + snapshot("gfx90a", hostname="localhost"),
        "a2": rocminfo("gfx942"),
        "a3": "bash: gfxctl: command not found",
        "pdsh@login": "a3: ssh exited with exit code 127\na4: connect: Connection refused",
    }
    saved = read(tmp_path, interleave(texts))
    assert summary(saved) == [("a1.site", "gfx90a"), ("a2", "gfx942")]
    lost, failed = (notice.message for notice in saved.broken)
    assert "a4: connect" in lost
    assert failed.startswith("a3 in ")
    assert "command not found" in failed


def test_stderr_inside_a_snapshot_does_not_break_it(tmp_path):
    text = snapshot("gfx90a").replace('  "result"', 'error: one\nWarning: two\n  "result"')
    saved = read(tmp_path, interleave({"n1": text}))
    assert (summary(saved), saved.broken) == ([("n1", "gfx90a")], ())


def test_a_word_before_the_json_is_no_label(tmp_path):
    assert summary(read(tmp_path, "Output: " + snapshot("gfx90a"))) == [("all", "gfx90a")]


def test_unlabelled_lines_of_several_nodes_get_advice(tmp_path):
    mixed = interleave({"0": snapshot("gfx90a"), "1": snapshot("gfx942")})
    with pytest.raises(InputError, match="srun -l"):
        read(tmp_path, "".join(line[3:] for line in mixed.splitlines(keepends=True)))


def test_nodes_with_the_same_warning_share_it(tmp_path):
    warning = {"code": "override", "message": "Overridden.", "hint": None}
    texts = {f"n{n}": snapshot("gfx90a", warnings=[warning]) for n in range(5)}
    warnings = {machine.warnings for machine in read(tmp_path, interleave(texts)).machines}
    assert [each.message for (each,) in warnings] == ["n0, n1, n2 and 2 more: Overridden."]


def test_paths_that_cannot_be_meant(tree):
    tree.gpu("gfx90a").file("good.json", snapshot("gfx90a"))
    (tree.root / "empty").mkdir()
    for name, words in (("gone", "no file"), ("empty", "is empty"), ("", "--sysroot")):
        with pytest.raises(InputError, match=words):
            read_saved([str(tree.root / "good.json"), str(tree.root / name)])


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 512 MiB"):
        read_saved([str(tmp_path / "huge")])
