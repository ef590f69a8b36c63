"""The preprocessor and the builtin data, compared with the real compiler."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gfxctl.source.syntax.expressions import truth
from gfxctl.source.syntax.macros import Expander, parse_macro
from gfxctl.source.syntax.tokens import tokenize
from tests.conftest import REPO
from tests.source.kernels import PRELUDE, clang, scanned, write

PROBE = REPO / "tools" / "probe_builtins.py"
TARGETS = ("gfx90a", "gfx1030", "gfx1100", "gfx1250")
NUMBERS = ("0", "1", "2", "7", "010", "0x1f", "0b11", "1u", "3ULL", "1'0", "'a'", "true", "false")
OPERATORS = ("+", "-", "*", "&", "|", "^", "&&", "||", "and", "<", ">=", "==", "!=")


def expression(pick, atoms, depth):
    def inner():
        return expression(pick, atoms, depth - 1)

    forms = (
        lambda: pick.choice(atoms),
        lambda: f"{pick.choice('!~-')} {inner()}",
        lambda: f"({inner()})",
        lambda: f"{inner()} {pick.choice(OPERATORS)} {inner()}",
        lambda: f"({inner()} {pick.choice(('/', '%', '<<', '>>'))} 3 == {inner()})",
        lambda: f"({inner()} ? {inner()} : {inner()})",
    )
    return pick.choice(forms if depth else forms[:1])()


def test_expressions_have_the_value_that_clang_gives_them(tmp_path, tool):
    pick = random.Random(1)
    texts = [expression(pick, NUMBERS, 4) for _ in range(1500)]
    write(tmp_path, "".join(f"#if {text}\n1\n#else\n0\n#endif\n" for text in texts))
    done = clang(tool("clang-22"), tmp_path / "k.hip", "gfx942", "-E", "-P", "-w")
    values = [truth([token.text for token in tokenize(text)]) for text in texts]
    assert list(zip(texts, values, strict=True)) == [
        (text, value == "1") for text, value in zip(texts, done.stdout.split(), strict=True)
    ]


@pytest.mark.parametrize(
    ("definitions", "code"),
    [
        (["f(a) a*g", "g(a) f(a)"], "f(2)(9)"),
        (["x x + y", "y x"], "x y"),
        (["t(a) a", "g f", "f(a) f(2 * (a))"], "t(t(g)(0) + t)(1) f(f(1))"),
        (["c(a,b,d) a ## b ## d"], "c(1,2,3) c(,4,5) c(6,,7) c(8,9,) c(,,0) c(,,) c(a b,c d,e)"),
        (["c(a,b) a##b", "x(a,b) c(a,b)", "N 4", "N1 yes"], "c(N,1) x(N,1)"),
        (["p(f,...) q(f, ##__VA_ARGS__)", "n(r...) [r]"], "p(1) p(1,2,3) n() n(1,(2,3))"),
        (["o(a,...) a __VA_OPT__((, a))", "E"], "o(1) o(1,E) o(1,2)"),
        (["z() 1", "L (", "k(a) <a>"], "z z() k L 2) k((1,2))"),
    ],
)
def test_macros_expand_as_in_clang(tmp_path, tool, definitions, code):
    write(tmp_path, "".join(f"#define {each}\n" for each in definitions) + code)
    expected = clang(tool("clang-22"), tmp_path / "k.hip", "gfx942", "-E", "-P").stdout
    macros = {macro.name: macro for macro in map(parse_macro, definitions)}
    tokens = Expander(lambda token: (macros.get(token.text), False)).expand(tokenize(code))
    assert [token.text for token in tokens] == [token.text for token in tokenize(expected)]


def program(pick, depth, headers, extra_atoms):
    atoms = ("A", "B", "defined A", "defined(B)", "__GFX9__", "__GFX11__", "__gfx1250__", "0", "1")
    lines = []
    for _ in range(pick.randint(1, 5)):
        name, kind = pick.choice("AB"), pick.randrange(8 if depth else 6)
        if kind < 2:
            lines.append(f"{pick.choice(('OP', '__builtin_amdgcn_sdot4'))}();")
        elif kind == 2:
            lines.append(
                f"#undef {name}\n" + pick.choice(("", f"#define {name} 0", f"#define {name} 2"))
            )
        elif kind == 3:
            lines.append(
                f"#undef OP\n#define OP __builtin_amdgcn_{pick.choice(('sdot2', 'sdot8'))}"
            )
        elif kind < 6:
            lines.append(f'#include "{pick.choice(headers)}"' if headers else "")
        else:
            for word in ("if", *pick.choice(((), ("else",), ("elif",), ("elif", "else")))):
                test = "" if word == "else" else expression(pick, atoms + extra_atoms, 1)
                lines += [f"#{word} {test}", program(pick, depth - 1, headers, extra_atoms)]
            lines.append("#endif")
    return "\n".join(lines) + "\n"


def random_project(seed, extra_atoms=()):
    pick = random.Random(seed)
    headers = ["once.h", "guard.h", "plain.h"]
    body = "".join(program(pick, 3, headers, extra_atoms) for _ in range(5))
    return {
        "k.hip": f"#undef A\n#undef B\n__global__ void k() {{\n{body}}}\n",
        "once.h": "#pragma once\n" + program(pick, 2, headers[1:], extra_atoms),
        "guard.h": f"#ifndef G\n#define G\n{program(pick, 2, headers[:1], extra_atoms)}#endif\n",
        "plain.h": program(pick, 2, [], extra_atoms),
    }


def left_in(program, folder, target, *flags):
    done = clang(program, folder / "k.hip", target, "-E", "-w", *flags)
    assert not done.returncode, done.stderr
    found = set()
    for text in done.stdout.splitlines():
        if marker := re.match(r'# (\d+) "(.*)"', text):
            name, line = Path(marker[2]).name, int(marker[1])
        else:
            found |= {(name, line, each) for each in re.findall(r"__builtin_amdgcn_\w+", text)}
            line += 1
    return found


def reached(entries, target):
    return {(Path(e.path).name, e.line, e.builtin) for e in entries if target in e.targets}


@pytest.mark.parametrize("seed", range(12))
def test_random_directives_leave_what_clang_leaves(tmp_path, tool, seed):
    report = scanned(tmp_path, random_project(seed), ",".join(TARGETS), paths=["k.hip"])
    assert all(finding.certain for finding in report.findings)
    for target in TARGETS:
        assert reached(report.uses, target) == left_in(tool("clang-22"), tmp_path, target)


@pytest.mark.parametrize("seed", range(12))
def test_unseen_macros_neither_hide_a_use_nor_make_one_certain(tmp_path, tool, seed):
    report = scanned(tmp_path, random_project(seed, ("X", "Y")), ",".join(TARGETS), paths=["k.hip"])
    certain = reached([each for each in report.findings if each.certain], "gfx1100")
    for flags in ((), ("-DX",), ("-DY",), ("-DX", "-DY=2")):
        left = left_in(tool("clang-22"), tmp_path, "gfx1100", *flags)
        assert certain <= left <= reached(report.uses, "gfx1100")


FRAGMENTS = (
    *"(){}[];,:?=<>\"'\\#\n",
    *("if", "else", "constexpr", "template", "struct", "return", "case", "for", "do", "&&", "##"),
    *("\n#if ", "\n#else\n", "\n#endif\n", "\n#define F(x,...) ", "\n#include ", "F", "x", "/*"),
    *("USE", "defined", "__has_builtin", "__VA_OPT__", "__builtin_amdgcn_is_invocable", 'R"('),
    *("namespace", "extern", "_Pragma", "sizeof", "operator", "1"),
)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
def test_any_text_after_a_kernel_leaves_its_use_found(tmp_path_factory, fragments):
    source = PRELUDE + "__global__ void k() { USE; }\n" + " ".join(fragments)
    report = scanned(tmp_path_factory.mktemp("fuzz"), source)
    assert report.findings[0].line == 4


def test_a_seeded_sample_of_the_data_is_what_clang_says_today(tool):
    command = [sys.executable, PROBE, "verify", tool("clang-22"), "--sample", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert re.fullmatch(r"[1-9]\d+ builtins on 2 columns: 0 differences\n", done.stdout)


def test_a_seeded_sample_of_the_instructions_is_what_clang_says_today(tool):
    command = [sys.executable, "-m", "tools.probe_instructions", "verify", tool("clang-22")]
    done = subprocess.run([*command, "--sample", "2"], capture_output=True, text=True, cwd=REPO)
    assert re.fullmatch(r"[1-9]\d{3} names on 2 columns: 0 differences\n", done.stdout), done
