"""Each known message, as people paste it and as noise surrounds it."""

import json
import re
import textwrap

import pytest

from gfxctl.data.messages import load_signatures
from gfxctl.logs.finder import VISITS
from gfxctl.logs.matcher import match_log
from gfxctl.logs.signatures import regex
from gfxctl.pasted import plain
from tests.logs.lines import LINES
from tests.sampling import sample

SIGNATURES = {each.id: each for each in load_signatures()}
# The messages that need no other line.
ALONE = [name for name, (text, _, _) in LINES.items() if "\n" not in text]


def found(text, signatures=None):
    hits = match_log([text.encode()], signatures or load_signatures())
    errors = [hit for hit in hits if hit.signature.stage != "clue"]
    known = [hit for hit in errors if not hit.signature.is_loose]
    return {(hit.signature.id, hit.fields.get("target")) for hit in known or errors}


def quoted(text):
    return textwrap.indent(text, "> ")


def in_json(text):
    return json.dumps({"stderr": f"step 1\n{text}\n"}).replace("'", "\\u0027")


def typographic(text):
    return re.sub(r"'([^'\n]*)'", "\u2018\\1\u2019", text)


def highlighted(text):
    """As gcc and rich colour what is quoted, and clang its labels."""
    text = re.sub(r"'([^'\n]*)'", "'\x1b[01m\x1b[K\\1\x1b[m\x1b[K'", text)
    return re.sub(r"(error|warning|note): ", "\x1b[0m\x1b[0;1;31m\\1: \x1b[0m\x1b[1m", text)


@pytest.mark.parametrize("dress", [quoted, in_json, typographic, highlighted])
def test_a_dressed_message_is_the_same_message(dress):
    def meant(text):
        """In JSON two lines are one, which may be the form of another signature."""
        return {(SIGNATURES[name].causes, target) for name, target in found(text)}

    texts = {name: LINES[name][0] for name in sample(LINES, 70, seed=dress.__name__)}
    changed = [name for name, text in texts.items() if meant(dress(text)) != meant(text)]
    assert changed == []


def at_the_column(text, shift):
    text = f"{'.' * shift} {text}"
    return "\n".join(text[at : at + 80] for at in range(0, len(text), 80))


def between_words(text, shift):
    options = {"subsequent_indent": "  ", "break_on_hyphens": False, "break_long_words": False}
    return textwrap.fill(f"{'.' * shift} {text}", 80, **options)


def as_spack_does(text, shift):
    return textwrap.indent(at_the_column(text, shift), " " * 12)


@pytest.mark.parametrize("wrap", [at_the_column, between_words, as_spack_does])
def test_a_wrapped_message_is_found_with_its_target(wrap):
    lost = []
    for name in (each for each in ALONE if not SIGNATURES[each].is_loose):
        text = LINES[name][0]
        whole = {target for _, target in found(f". {text}")}
        for shift in sample(range(40, 79, 3), 1, seed=name):
            targets = {target for _, target in found(wrap(text, shift))}
            if not whole <= targets <= whole | {None} and not (whole == {None} and targets):
                lost.append((name, shift))
    assert lost == []


@pytest.mark.parametrize("cut", range(1, 13))
def test_a_wrapped_name_is_not_refused_by_halves(cut):
    name = "gfx90a:xnack+"
    log = f"clang: error: invalid target ID '{name[:cut]}\n{name[cut:]}'; format is"
    hits = match_log([log.encode()], load_signatures())
    assert [hit.fields for hit in hits if hit.signature.stage != "clue"] == [{"value": name}]


def test_a_wrapped_line_that_a_terminal_has_padded():
    log = "RuntimeError: HIP error: invalid dev   \nice function   \n"
    assert found(log) - {("crash", None)} == {("invalid-device-function", None)}


def test_the_list_under_a_message_is_not_taken_for_its_wrapped_end():
    log = (
        "rocBLAS error: Cannot read /opt/rocm/lib/rocblas/library/TensileLibrary.dat: Illegal\n"
        ' List of available TensileLibrary Files : \n"/r/TensileLibrary_lazy_gfx900.dat"'
    )
    assert found(log) == found(json.dumps(log)) == {("rocblas-cannot-read-own", None)}


def test_a_windows_path_has_no_line_ends():
    path = r"C:\torch\aten\native\transformers\notes.txt"
    assert plain(path.encode()) == path


@pytest.mark.parametrize("name", ALONE)
def test_noise_with_the_same_phrases_hides_no_message(name):
    signature = SIGNATURES[name]
    alone = found(LINES[name][0], [signature])
    phrases = [each for each in signature.anchors if not regex(signature.pattern).search(each)]
    noise = "".join(f"x{phrase}x\n" for phrase in phrases)
    padding = f"\n{'.' * 999}" * 200  # so that the message is not in the tail, which is reread
    log = noise * (2 * VISITS[signature.stage]) + LINES[name][0] + padding
    assert alone
    assert alone <= found(log, [signature])


@pytest.mark.parametrize(
    ("noise", "error"),
    [
        ("warning: Cannot read cache", LINES["rocblas-cannot-read-lazy"][0]),
        ("note: this is not supported here", LINES["named-then-refused"][0]),
        ("W: Unsupported option", LINES["refused-by-name"][0]),
        (LINES["pytorch-hipblaslt"][0], LINES["pytorch-hipblaslt-fatal"][0]),
    ],
)
def test_an_error_amid_common_noise(noise, error):
    around = f"{noise}\n" * 8000
    assert found(error) <= found(f"{around}{error}\n{around}")
