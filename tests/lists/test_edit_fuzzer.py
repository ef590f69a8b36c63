"""Random files of lists, edited at random, and read again by each language's own parser."""

import json
import os
import random
import re
import shlex

import pytest
import tomli
import yaml

from gfxctl.lists.editing.edits import Refusal, edit_of, edited
from gfxctl.lists.text.document import Document
from tests.lists.forms import locate

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "250"))  # for each language
NAMES = ["gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]
NAMES += ["gfx11-generic", "gfx940:xnack+"]
KEYS = ("first", "second", "third")


def array(rng, names, brackets, comma=",", quotes="\"'", comments=True, trailing=True):
    """In any layout: on one line, one a line or filled, with comments and blank lines."""
    quote, per_line = rng.choice(quotes or [""]), rng.choice([1, 1, 2, 7, 99, 99])
    entries = [f"{quote}{name}{quote}" for name in names]
    gap = comma + rng.choice([" ", " ", "" if comma else " "])
    rows = [gap.join(entries[at : at + per_line]) for at in range(0, len(entries), per_line)]
    last = comma * (trailing and (rng.random() < 0.4 or (brackets == "()" and not names[1:])))

    def line_end():
        remarks = ["  # MI300", "  # not gfx803, (old", "\n", "\n    # gfx900 is gone"]
        return rng.choice(["", "", "", *(remarks if comments else ["\n"])]) + "\n    "

    opening, closing = (line_end() if rng.random() < 0.5 else "" for _ in range(2))
    body = "".join(row + comma + line_end() for row in rows[:-1]) + rows[-1] + last
    return brackets[0] + opening + body + closing + brackets[1]


def string(rng, names):
    return '"' + rng.choice(";;, ").join(names) + '"'


def python(rng, key, names):
    bare = ", ".join(map(repr, names)) + "," * (not names[1:])
    arrays = (array(rng, names, each) for each in ("[]", "()", "()", "{}"))
    return f"{key} = {rng.choice([*arrays, bare, string(rng, names)])}\n"


def toml(rng, key, names):
    return f"{key} = {rng.choice([array(rng, names, '[]'), string(rng, names)])}\n"


def json_member(rng, key, names):
    listed = array(rng, names, "[]", quotes='"', comments=False, trailing=False)
    return f'"{key}": {rng.choice([listed, string(rng, names)])},\n'


def yaml_member(rng, key, names):
    indent = rng.choice(["", "  "])
    block = "".join(f"\n{indent}- {name}{rng.choice(['', '', ' # a', chr(10)])}" for name in names)
    flow = array(rng, names, "[]", quotes=rng.choice(["", '"']))
    return f"{key}:{rng.choice([block, f' {flow}', f' {string(rng, names)}'])}\n"


def shell(rng, key, names):
    words = array(rng, names, "()", comma="", quotes=rng.choice(["", '"']))
    return f"{key}={rng.choice([words, string(rng, names)])}\n"


def run_python(text):
    exec(text, {}, values := {})
    return values


def read_shell(text):
    lexer = shlex.shlex(text, posix=True, punctuation_chars="();")
    lexer.whitespace_split = True
    code = "\0".join(lexer)
    arrays = re.findall(r"(\w+)=\0\(\0([^)]*)\0\)", code)
    strings = re.findall(r"(\w+)=([^\0]+)(?=\0\w+=|$)", code)
    return {key: words.split("\0") for key, words in arrays} | dict(strings)


LANGUAGES = {
    "a.py": (python, "%s", run_python),
    "a.toml": (toml, "%s", tomli.loads),
    "a.json": (json_member, '{\n%s"end": 0}', json.loads),
    "a.yml": (yaml_member, "%s", yaml.safe_load),
    "a.sh": (shell, "%s", read_shell),
}


def members(value):
    return sorted(re.split("[;, ]", value) if isinstance(value, str) else value)


def outside(text, key, loses):
    """All but the key's own statement. The comments of entries that it `loses` may move out."""
    head, _, rest = (re.sub(r"(?m)^ +#.*\n", "", text) if loses else text).partition(key)
    return head, re.findall(r'(?s)(?:second|third|"end").*', rest)


def changed(name, text, key, ids, warn):
    document = Document(name, text)
    run = locate(document, key)
    return edited(document, [edit_of(document, run, ids, (), None, warn)])


@pytest.mark.parametrize("name", LANGUAGES)
def test_an_edit_changes_its_own_list_alone_and_can_be_undone(name):
    statement, frame, parse = LANGUAGES[name]
    refused = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        held = {key: rng.sample(NAMES, rng.choice([1, 1, 2, 2, 3, 5, 8])) for key in KEYS}
        text = frame % "".join(statement(rng, key, names) for key, names in held.items())
        text = re.sub("\n", lambda _, rng=rng, odds=seed % 3 / 2: newline(rng, odds), text)
        key, old = rng.choice(KEYS), parse(text)
        more = [*held[key]]
        for extra in rng.sample([each for each in NAMES if each not in more], rng.randint(1, 2)):
            more.insert(rng.randint(0, len(more)), extra)
        for ids, warn in ((more, None), (rng.sample(NAMES, rng.randint(1, 3)), lambda *_: None)):
            try:
                result = changed(name, text, key, ids, warn)
            except Refusal:
                refused += 1
                continue
            new = parse(result)
            assert (type(new[key]), members(new[key])) == (type(old[key]), sorted(ids)), seed
            assert new | {key: None} == old | {key: None}, seed
            assert outside(result, key, bool(warn)) == outside(text, key, bool(warn)), seed
            assert warn or changed(name, result, key, held[key], None) == text, seed
    assert refused < ROUNDS / 2  # of twice as many edits


def newline(rng, odds):
    return "\r\n" if rng.random() < odds else "\n"
