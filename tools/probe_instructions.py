"""Find out which instructions, intrinsics and constant operands each target takes.

    python -m tools.probe_instructions generate clang-22 clang-23     rewrite the package's data
    python -m tools.probe_instructions verify clang-22 [--sample N]   probe a sample again

Instructions go through clang's assembler. Given a bare mnemonic, it either asks for operands or
says that the GPU lacks it. Intrinsics go through the code generator of the libLLVM that this
clang is linked with. A refusal counts only if another target takes the very same input.
"""

import argparse
import ctypes
import os
import random
import re
import signal
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path

from gfxctl.data.builtins import BACK_END, COMPILES, UNKNOWN, load_table
from gfxctl.data.builtins import PREFIX as BUILTIN
from gfxctl.data.catalog import DATA
from tools.probe_builtins import Clang, write_json

SUFFIXES = ("_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp")
UNITS = "v|s|ds|buffer|tbuffer|flat|global|scratch|image|lds|tensor|cluster"
LACKS = re.compile(r"not supported on this GPU|variant of this instruction|invalid instruction")

MEMORY = r"(global|flat|scratch|buffer)_(load|store|atomic)_\w+"
LOAD, MOVE = "flat_load_dword v0, v[0:1]", "v_mov_b32 v0, v1"
BUFFER_LOAD = "buffer_load_dword v0, off, s[0:3], s4"
MODIFIERS = (
    (MEMORY, LOAD, ("glc", "slc", "dlc", "sc0", "sc1", "nt", "th:TH_LOAD_NT", "scope:SCOPE_SYS")),
    (r"v_\w+", MOVE, ("row_bcast:15", "row_newbcast:1", "row_share:1", "row_xmask:1")),
    (r"v_\w+", MOVE, ("wave_shl:1", "wave_shr:1", "wave_rol:1", "wave_ror:1")),
    (r"v_\w+", MOVE, ("dpp8:[0,1,2,3,4,5,6,7]", "src0_sel:WORD_1")),
)
# Operands of assembly: each in words, patterns for the mnemonics and for it, and a sample line
# without it and with it.
FORMS = {
    **{
        f"={word}": (word, mnemonics, rf"(?<![\w%\[]){word}\b", line, f"{line} {modifier}")
        for mnemonics, line, modifiers in MODIFIERS
        for modifier in modifiers
        for word in modifier.split(":")[:1]
    },
    **{
        f"=lds{size}": (
            "lds",
            f"buffer_load_(dword{words}|b{8 * size})",
            r"(?<![\w%\[])lds\b",
            BUFFER_LOAD,
            f"buffer_load_dword{words} off, s[0:3], s4 lds",
        )
        for size, words in ((4, ""), (12, "x3"), (16, "x4"))
    },
    "=vcc": (
        "the 64-lane mask vcc",
        r"v_(cmp_|cndmask_b32|(add|sub|subrev)c?_co_)\w*",
        r"^([^,]*,\s*)?vcc\s*,|,\s*vcc\s*$",
        MOVE,
        "v_cmp_eq_u32 vcc, v0, v1",
    ),
    "=agpr": (
        "an accumulator register",
        r"(v|ds|buffer|global|flat|scratch)_\w+",
        r"(^|,)\s*a(\d+\b|\[)",
        MOVE,
        "v_accvgpr_read_b32 v0, a0",
    ),
}
# The ranges of DppCtrl in LLVM's SIDefines.h, as assembly spells them. The assembler is asked,
# because clang 23 emits a control that the target lacks without a word, where clang 22 stops.
DPP = {
    "0-255": ("quad_perm:[0,0,0,0]",),
    "257-271": ("row_shl:1",),
    "273-287": ("row_shr:1",),
    "289-303": ("row_ror:1",),
    "304-304": ("wave_shl:1",),
    "308-308": ("wave_rol:1",),
    "312-312": ("wave_shr:1",),
    "316-316": ("wave_ror:1",),
    "320-321": ("row_mirror",),
    "322-323": ("row_bcast:15",),
    "336-351": ("row_newbcast:1", "row_share:1"),
    "352-367": ("row_xmask:1",),
}
# Constant arguments of intrinsics, and of the builtins with the same names, by position.
CONTROLS = {"update.dpp": 2, "mov.dpp": 1}
LOADS_TO_LDS = dict.fromkeys(
    (
        *("global.load.lds", "load.to.lds", "raw.buffer.load.lds", "struct.buffer.load.lds"),
        *("raw.ptr.buffer.load.lds", "struct.ptr.buffer.load.lds"),
    ),
    2,
)
WIDTHS = (1, 2, 4, 12, 16)
# The types with which to probe the overloaded intrinsics that sources name.
OVERLOADS = {
    r"(raw|struct)(\.ptr)?\.buffer\.(load|store)|s\.buffer\.load": ("i32",),
    r"(raw|struct)(\.ptr)?\.buffer\.atomic\.(add|sub|[su]m(in|ax)|and|x?or|(cmp)?swap)": ("i32",),
    r"(raw|struct)(\.ptr)?\.buffer\.atomic\.fadd": (
        "float",
        "double",
        "<2 x half>",
        "<2 x bfloat>",
    ),
    r"(raw|struct)(\.ptr)?\.buffer\.atomic\.fm(in|ax)": ("float", "double"),
    r"rcp|rsq|sqrt|exp2|log|sin|cos|tanh|fract|fmed3": ("float",),
    r"(update|mov)\.dpp8?|read(first)?lane|writelane|permlane(x?16|64)": ("i32",),
    r"load\.to\.lds": ("ptr addrspace(1)",),
}
PREFIX = "llvm.amdgcn."


class Assembler(Clang):
    @cached_property
    def library(self):
        linked = subprocess.check_output(["ldd", self.program], text=True)
        return re.search(r"libLLVM\S* => (\S+)", linked)[1]

    def errors(self, column, lines):
        """The assembler's complaint about each line, or ""."""
        target, _, wave = column.partition("/")
        done = self.run(
            *("-cc1as", "-triple", "amdgcn-amd-amdhsa", "-filetype", "null", "-target-cpu", target),
            *("-target-feature", f"+wavefrontsize{wave}", "-"),
            source="\n".join(lines) + "\n",
        )
        if done.returncode not in (0, 1):
            sys.exit(f"The assembler crashed for {column}: {done.stderr[-500:]}")
        found = dict(re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", done.stderr, re.MULTILINE))
        return [found.get(str(number), "") for number in range(1, len(lines) + 1)]

    @cached_property
    def mnemonics(self):
        """The assembler's table, whose strings begin with their lengths, and likely aliases."""
        binary = Path(self.library).read_bytes()
        middle = binary.index(b"\x09v_add_f32\x09v_add_f64")
        around = binary[middle - 100_000 : middle + 100_000]
        names = set()
        for match in re.finditer(rb"(?=([\x03-\x3f])((?:%b)_\w+|exp\w*))" % UNITS.encode(), around):
            if len(match[2]) >= match[1][0]:
                names.add(match[2][: match[1][0]].decode())
        # An alias is in no table. Most are an instruction's name in another generation, which
        # LLVM's own name for the instruction keeps.
        records = re.findall(rb"\0((?:%b)_[A-Z0-9_]+)" % UNITS.upper().encode(), binary)
        ends = r"(_(OFFEN|OFFSET|IDXEN|BOTHEN|ADDR64|SADDR|RTN|IMM|SGPR|V\d+|SV|SVS|ST)(_.*)?|_)$"
        aliases = {re.sub(ends, "", name.decode()).lower() for name in records}
        aliases |= {re.sub(r"(x\d+)_(?:\d+b_)?", r"\1", name) for name in names if "mfma" in name}
        return sorted(names), sorted(aliases - names)

    def known_aliases(self, columns):
        """Those of the likely aliases that some generation takes. Wrong guesses are slow."""
        guesses, found = self.mnemonics[1], set()
        for column in {re.match(r"gfx(9.|\d\d\d?)", c)[0]: c for c in columns[::-1]}.values():
            for start in range(0, len(guesses), 200):
                some = guesses[start : start + 200]
                errors = self.errors(column, some)
                found |= {n for n, e in zip(some, errors, strict=True) if not LACKS.search(e)}
        return found

    def instructions(self, column, names):
        errors = self.errors(column, names)
        return "".join(BACK_END if LACKS.search(error) else COMPILES for error in errors)

    def forms(self, column):
        errors = self.errors(column, [line for form in FORMS.values() for line in form[3:]])
        return "".join(
            UNKNOWN if without else BACK_END if with_it else COMPILES
            for without, with_it in zip(errors[::2], errors[1::2], strict=True)
        )

    def controls(self, column):
        spellings = [each for alike in DPP.values() for each in alike]
        errors = self.errors(column, [f"{MOVE} {each}" for each in spellings])
        taken = {each for each, error in zip(spellings, errors, strict=True) if not error}
        return "".join(
            COMPILES if taken.intersection(alike) else BACK_END for alike in DPP.values()
        )

    def operands(self, columns):
        rows = by_name(FORMS, [*map(self.forms, columns)])
        controls = by_name(DPP, [*map(self.controls, columns)])
        return rows | {f"{PREFIX}{n}={own}": row for n in CONTROLS for own, row in controls.items()}


class CodeGenerator:
    """LLVM's C API. One process can load only one version of it."""

    def __init__(self, library):
        self._library = ctypes.CDLL(library)
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
            self.call(f"InitializeAMDGPU{part}")
        self._context = self.call("ContextCreate")
        self._handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(self._diagnose)
        self.call("ContextSetDiagnosticHandler", self._context, self._handler, None)
        self._names = re.findall(rb"llvm\.amdgcn\.([\w.]+)\0", Path(library).read_bytes())

    def call(self, name, *arguments, returns=ctypes.c_void_p):
        function = getattr(self._library, "LLVM" + name)
        function.restype = returns
        result = function(*arguments)
        return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result

    def _diagnose(self, diagnostic, _):
        """From version 23 on, LLVM goes on after an error unless a handler ends the process."""
        severity = self.call(
            "GetDiagInfoSeverity", ctypes.c_void_p(diagnostic), returns=ctypes.c_int
        )
        if severity == 0:  # LLVMDSError
            os._exit(1)

    def parse(self, text):
        size, module = ctypes.c_size_t(len(text)), ctypes.c_void_p()
        buffer = self.call("CreateMemoryBufferWithMemoryRangeCopy", text.encode(), size, b"probe")
        outputs = ctypes.byref(module), ctypes.byref(ctypes.c_char_p())
        self.call("ParseIRInContext", self._context, buffer, *outputs)
        return module

    def declarations(self):
        """Each intrinsic's name without its types, and a declaration of it."""
        module = self.parse("")
        for name in sorted({name.decode() for name in self._names}):
            full = (PREFIX + name).encode()
            number = self.call("LookupIntrinsicID", full, len(full), returns=ctypes.c_uint)
            if not number:
                continue
            choices = [None]
            if self.call("IntrinsicIsOverloaded", number, returns=ctypes.c_int):
                choices = next((t for p, t in OVERLOADS.items() if re.fullmatch(p, name)), ())
            for choice in choices:
                holder = self.call(
                    "GetFirstGlobal", self.parse(f"@g = external global {choice or 'i8'}")
                )
                types = ctypes.byref(self.call("GlobalGetValueType", holder))
                count = ctypes.c_size_t(bool(choice))
                function = self.call("GetIntrinsicDeclaration", module, number, types, count)
                text = self.call("PrintValueToString", function, returns=ctypes.c_char_p).decode()
                yield name, len(choices) > 1, re.search(r"declare (.*\))", text)[1]

    def kernels(self):
        """A module for each intrinsic, and for each width of a load to LDS."""
        found = {}
        for name, by_type, declaration in self.declarations():
            if re.search(r"\b(metadata|token)\b|\.\.\.", declaration):
                continue
            full = re.search(r"@([\w.]+)", declaration)[1]
            position = LOADS_TO_LDS.get(name)
            found[full if by_type else PREFIX + name] = kernel(declaration, {position: 4})
            for size in WIDTHS if position else ():
                found[f"{PREFIX}{name}={size}-{size}"] = kernel(declaration, {position: size})
        return found

    def letters(self, column, kernels):
        """LLVM ends the process at a refusal, so a child compiles until it meets one."""
        name, _, wave = column.partition("/")
        triple, target = b"amdgcn-amd-amdhsa", ctypes.c_void_p()
        self.call("GetTargetFromTriple", triple, ctypes.byref(target), None)
        features = f"+wavefrontsize{wave}".encode()
        machine = self.call("CreateTargetMachine", target, triple, name.encode(), features, 2, 2, 0)
        self._emit(machine, "define amdgpu_kernel void @k() { ret void }")  # sets much up, once
        letters = ""
        while len(letters) < len(kernels):
            reader, writer = os.pipe()
            if not (child := os.fork()):
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                for text in kernels[len(letters) :]:
                    signal.alarm(60)  # the back end can loop for ever
                    os.write(writer, self._emit(machine, text).encode())
                os._exit(0)
            os.close(writer)
            with os.fdopen(reader) as pipe:
                letters += pipe.read()
            if status := os.waitpid(child, 0)[1]:
                letters += UNKNOWN if status == signal.SIGALRM else BACK_END
        return letters

    def _emit(self, machine, text):
        if not (module := self.parse(f'target triple = "amdgcn-amd-amdhsa"\n{text}')):
            return UNKNOWN
        outputs = ctypes.byref(ctypes.c_char_p()), ctypes.byref(ctypes.c_void_p())
        self.call("TargetMachineEmitToMemoryBuffer", machine, module, 1, *outputs)
        return COMPILES


def kernel(declaration, constants):
    """A kernel that calls the intrinsic. Some targets have an atomic only without its result."""
    attributes = r"\b(noundef|nonnull|nocapture|(read|write)(only|none)|inreg|align \d+)\b ?"
    plain = re.sub(rf"\b(range|captures|dereferenceable)\([^)]*\) ?|{attributes}", "", declaration)
    result, name, listed = re.fullmatch(r"(.*?) ?@([\w.]+)\((.*)\)", plain).groups()
    parameters, arguments = ["ptr addrspace(1) %out"], []
    for position, text in enumerate(filter(None, listed.split(", "))):
        if "immarg" in text:
            kind = text.split()[0]
            arguments.append(f"{kind} {constants.get(position, 'zeroinitializer')}")
        else:
            arguments.append(f"{text} %a{position}")
            parameters.append(arguments[-1])
    if ".permlane64" in name:  # of a value that all lanes share, it is folded away
        arguments = ["i32 %lane"]
    call = f"call {result} @{name}({', '.join(arguments)})"
    if result != "void" and ".atomic." not in name:
        call = f"%r = {call}\nstore volatile {result} %r, ptr addrspace(1) %out"
    return (
        f"declare {declaration}\n"
        f"define amdgpu_kernel void @k({', '.join(parameters)}) {{\n"
        f"%lane = call i32 @llvm.amdgcn.workitem.id.x()\n{call}\nret void\n}}\n"
    )


def intrinsics(library, columns, wanted=None):
    """For each intrinsic, one letter per column."""
    generator = CodeGenerator(library)
    kernels = {n: text for n, text in generator.kernels().items() if not wanted or n in wanted}
    found = []
    for column in columns:
        found.append(generator.letters(column, list(kernels.values())))
        print(f"{Path(library).name} {column}", file=sys.stderr)
    return by_name(kernels, found)


def by_name(names, letters_by_column):
    return dict(zip(names, map("".join, zip(*letters_by_column, strict=True)), strict=True))


def columns_of(clang):
    return next(each for each in load_table().compilers if each.major == clang.major)


def probe(clang):
    """For each name, one letter per column of the builtins' table."""
    builtins = columns_of(clang)
    columns = list(builtins.columns)
    names = sorted({*clang.mnemonics[0], *clang.known_aliases(columns)})
    names += [name + end for name in names if name.startswith("v_") for end in SUFFIXES]
    letters = [clang.instructions(column, names) for column in columns]
    rows = {name: row for name, row in by_name(names, letters).items() if COMPILES in row}
    rows |= clang.operands(columns)
    # Targets with the same instructions and builtins share one probe of the intrinsics.
    kinds = [
        (column[-2:], own, *(row[index] for row in builtins.rows.values()))
        for index, (column, own) in enumerate(zip(columns, letters, strict=True))
    ]
    distinct = list(dict.fromkeys(kinds))
    with ProcessPoolExecutor(1) as pool:
        chosen = [columns[kinds.index(kind)] for kind in distinct]
        found = pool.submit(intrinsics, clang.library, chosen).result()
    for name, row in found.items():
        if COMPILES in row:
            rows[name] = "".join(row[distinct.index(kind)] for kind in kinds)
    return rows


def without_doubtful_refusals(clang, rows, earlier):
    """An intrinsic that has gone may only have become overloaded, and one whose builtin compiles
    was refused for the probe's own reasons.
    """
    builtins = columns_of(clang)
    rows = (
        dict.fromkeys((n for n in earlier if n.startswith(PREFIX)), UNKNOWN * len(builtins.columns))
        | rows
    )
    for name, row in rows.items():
        own = name.startswith(PREFIX) and builtins.rows.get(
            name.replace(PREFIX, BUILTIN).replace(".", "_")
        )
        if own:
            pairs = zip(row, own, strict=True)
            rows[name] = "".join(
                UNKNOWN if pair == (BACK_END, COMPILES) else pair[0] for pair in pairs
            )
    return rows


def generate(arguments):
    clangs, rows = [Assembler(program) for program in arguments.clang], []
    for clang in clangs:
        rows.append(without_doubtful_refusals(clang, probe(clang), rows[-1] if rows else ()))
    alike = defaultdict(list)
    for name in sorted(set().union(*rows)):
        alike[" ".join(found.get(name, "-") for found in rows)].append(name)
    sections = {
        "compilers": {clang.version: " ".join(columns_of(clang).columns) for clang in clangs},
        "forms": {label: form[:3] for label, form in FORMS.items()},
        "arguments": {
            **{PREFIX + name: (n, "the DPP control {:#x}") for name, n in CONTROLS.items()},
            **{PREFIX + name: (n, "a width of {} bytes") for name, n in LOADS_TO_LDS.items()},
        },
        "names": {row: " ".join(names) for row, names in alike.items()},
    }
    write_json(DATA / "compiler" / "instructions.json", sections)
    return 0


def verify(arguments):
    """On a seeded sample of columns: every instruction and form, and some intrinsics."""
    from gfxctl.data.instructions import load_instructions

    clang, data = Assembler(arguments.clang), load_instructions()
    compiler = next(each for each in data.table.compilers if each.major == clang.major)
    sample = random.Random(arguments.seed)
    columns = sample.sample(list(compiler.columns), arguments.sample)
    names = sorted(data.mnemonics & compiler.rows.keys())
    found = by_name(names, [clang.instructions(column, names) for column in columns])
    found |= clang.operands(columns)
    wanted = sample.sample(sorted(name for name in compiler.rows if name.startswith(PREFIX)), 60)
    found |= intrinsics(clang.library, columns, wanted)
    wrong = [
        f"{name} on {column}: stored {stored}, found {letter}"
        for name, row in found.items()
        for column, letter in zip(columns, row, strict=True)
        if (stored := compiler.rows[name][compiler.columns[column]]) not in (letter, UNKNOWN)
    ]
    print(
        *wrong, f"{len(found)} names on {len(columns)} columns: {len(wrong)} differences", sep="\n"
    )
    return 1 if wrong else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    verbs = parser.add_subparsers(required=True)
    verb = verbs.add_parser("generate", help="rewrite the package's data")
    verb.add_argument("clang", nargs="+", help="the compilers of the builtins' data, oldest first")
    verb.set_defaults(run=generate)
    verb = verbs.add_parser("verify", help="probe a seeded sample again")
    verb.add_argument("clang")
    verb.add_argument("--sample", type=int, default=6, help="how many columns to probe")
    verb.add_argument("--seed", type=int, default=0)
    verb.set_defaults(run=verify)
    arguments = parser.parse_args()
    return arguments.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
