"""The comparing tool must notice what it is there to notice."""

import json
from types import SimpleNamespace

from tools.comparing import differences, promises
from tools.comparing.side import Answer


def answer(code=0, **result):
    return Answer(code, json.dumps({"result": result}), "")


def side(detect):
    return SimpleNamespace(send=lambda line: None, receive=lambda: detect)


def test_a_verdict_counts_once_under_its_gravest_change():
    def verdicts(status, reason):
        plain = {"version": "7.2.0", "status": "supported", "basis": "cited", "sources": []}
        first = plain | {"target": "gfx90a", "status": status, "reason": reason}
        return answer(verdicts=[first, plain | {"target": "gfx942", "reason": reason}])

    line = "support gfx90a,gfx942 --for ck --rocm 7.2"
    found = differences.of_verdicts(line, verdicts("supported", "A."), verdicts("unknown", "B."))
    assert list(found) == [
        ("verdict status: ck supported -> unknown", "gfx90a", "7.2"),
        ("verdict reason: ck", "gfx942", "7.2"),
    ]


def test_entries_of_a_list_are_compared_by_name():
    old = answer(targets=[{"name": "a", "size": 1}, {"name": "b", "size": 2}])
    new = answer(3, targets=[{"name": "new"}, {"name": "a", "size": 1}, {"name": "b"}])
    assert [each.kind for each in differences.of_call("list targets", old, new)] == [
        "list: exit 0 -> 3",
        "list.result.targets[].size: removed",
        "list.result.targets[]: added",
    ]


def test_a_snapshot_may_gain_keys_but_lose_no_value():
    old = side(detect=answer(gpus=[{"target": "gfx90a", "card": 0}]))
    gained = side(detect=answer(gpus=[{"target": "gfx90a", "card": 0, "os": None}]))
    lost = side(detect=answer(gpus=[{"target": "gfx90a", "card": None}]))
    assert list(promises._same_values(old, gained, "detect")) == []
    assert "card" in next(promises._same_values(old, lost, "detect"))
    assert "now 2" in next(promises._same_values(old, side(detect=answer(2)), "detect"))


def test_keys_may_be_added_anywhere_but_not_reordered():
    def promised(*keys):
        return set(promises._keys({"properties": {key: {} for key in keys}}))

    assert promised("path", "line") - promised("code", "path", "new", "line") == set()
    assert promised("path", "line") - promised("line", "path") == {".path before line"}
