"""Find out where each __builtin_amdgcn_* compiles, by compiling it to an object file.

    probe_builtins.py generate clang-22 clang-23 [--cache DIR]   rewrite the package's data
    probe_builtins.py verify clang-22 [--sample N] [--seed N]    probe a sample again

A refusal counts only if clang says that the target lacks it, or if the back end refuses the
very call that it compiles for another target. Any other failure may be the probe's: unknown.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from gfxctl.data.builtins import BACK_END, COMPILES, FRONT_END, PREFIX, UNKNOWN
from gfxctl.data.catalog import DATA
from gfxctl.target import sort_key

# These take a name or a string and become a constant; they are no instructions.
PREDICATES = {"is_invocable", "processor_is"}
# Arguments that the signature does not tell: strings, and immediates for which 0 is invalid.
FIXED_ARGUMENTS = {
    r"fence": {0: "__ATOMIC_SEQ_CST", 1: '"workgroup"'},
    r"atomic_(inc|dec)(32|64)": {2: "__ATOMIC_SEQ_CST", 3: '"workgroup"'},
    r"cooperative_atomic_load_.*": {1: "__ATOMIC_RELAXED", 2: '"agent"'},
    r"cooperative_atomic_store_.*": {2: "__ATOMIC_RELAXED", 3: '"agent"'},
    r".*(load_lds|load_async_lds)|load_(async_)?to_lds": {2: "4"},
    r"[us]icmpl?": {2: "32"},
    r"fcmpf?": {2: "1"},
    r"image_(load|sample|gather4)_.*": {0: "1"},
    r"interp_mov": dict.fromkeys((0, 1, 2), "0"),
    r"interp_p1": dict.fromkeys((1, 2), "0"),
    r"interp_p2": dict.fromkeys((2, 3), "0"),
    r"interp_p1_f16": dict.fromkeys((1, 2, 3), "0"),
    r"interp_p2_f16": dict.fromkeys((2, 3, 4), "0"),
    r"image_store_.*_f32_i32": {1: "1"},
    r"image_store_.*_v4f.*": {1: "15"},
}
# Branch relaxation crashes on the size of an instruction that has no encoding on the target.
REFUSAL = re.compile(r"Cannot select|Do not know how to|Running pass 'Branch relaxation")
# Clang 23 prints a pointer to a vector as if it were a vector of pointers.
VECTOR_POINTER = re.compile(r"^(__\w+__ )?([\w ]+? )(__\w+__ )?\* (__attribute__.*)")
PRELUDE = """
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, always_inline))
#define __device__ __attribute__((address_space(1)))
#define __shared__ __attribute__((address_space(3)))
template <class T> using Same = T;
template <class T> DEVICE T any(char *p) { return *(T *)p; }
template <class T> DEVICE void keep(char *p, T value) { *(T *)p = value; }
"""


class Clang:
    """One compiler. A column is a target and a wave size, such as "gfx1100/32"."""

    def __init__(self, program):
        self.program = shutil.which(program) or sys.exit(f"{program} is not a program.")
        self.version = self.run("-dumpversion").stdout.strip()
        self.major = self.version.split(".")[0]

    def run(self, *flags, source=""):
        return subprocess.run(
            ["prlimit", "--cpu=10", self.program, *flags],  # the back end can loop for ever
            input=source,
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        )

    def hip(self, column, source, *flags):
        target, _, wave = column.partition("/")
        return self.run(
            *("-x", "hip", "-", f"--offload-arch={target}", "--offload-device-only", "-O2"),
            *("--target=x86_64-unknown-linux-gnu", "--no-default-config", "-fuse-cuid=none"),
            *("-nogpulib", "-nogpuinc", "-fno-crash-diagnostics", "-ferror-limit=0", "-w"),
            *(["-mwavefrontsize64"] if wave == "64" else []),
            *flags,
            source=source,
        )

    def compile(self, column, source):
        """The error, or None. An object file, as assembly text hides unencodable instructions."""
        done = self.hip(column, PRELUDE + source, "-S", "-Xclang", "-emit-obj", "-o", os.devnull)
        return done.stderr if done.returncode else None

    def columns(self):
        """Every target with each wave size that it has, its default first."""
        listing = self.run("--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
        targets = re.findall(r"^\s+(gfx\S+)", listing.stdout + listing.stderr, re.MULTILINE)
        found = []
        # gfxctl knows no target before gfx8, and on those the back end hangs on some calls.
        for target in sorted(
            (t for t in targets if not t.startswith(("gfx6", "gfx7"))), key=sort_key
        ):
            for column in (target, f"{target}/64"):
                done = self.hip(column, PRELUDE + "KERNEL k() {}", "-S", "-o", "-")
                wave = re.search(r"\.wavefront_size: *(\d+)", done.stdout)
                if wave and not done.returncode:
                    found.append(f"{target}/{wave[1]}")
        return list(dict.fromkeys(found))

    def macros(self, column):
        lines = self.hip(column, "", "-E", "-dM").stdout
        return dict(re.findall(r"^#define (\S+) ?(.*)$", lines, re.MULTILINE))

    def declared(self, column, names):
        """The names for which __has_builtin is true."""
        source = "".join(f"#if __has_builtin({PREFIX}{n})\nhas {n}\n#endif\n" for n in names)
        return set(re.findall(r"^has (\w+)", self.hip(column, source, "-E").stdout, re.MULTILINE))

    @cached_property
    def names(self):
        """Clang cannot list its builtins, but their names are strings in its library."""
        folder = Path(self.program).resolve().parent.parent / "lib"
        binary = next(folder.glob("libclang-cpp.so*"), Path(self.program)).read_bytes()
        found = re.findall(rb"%b(\w+)\0" % PREFIX.encode(), binary)
        return sorted({name.decode() for name in found} - PREDICATES)

    def calls(self, names):
        """A statement that calls each builtin, from the signature in clang's syntax tree."""
        mentions = "".join(f"{PREFIX}{name};" for name in names)
        flags = ("-fsyntax-only", "-Xclang", "-ast-dump")
        tree = self.hip("gfx1250", f"{PRELUDE}KERNEL k() {{ {mentions} }}", *flags).stdout
        arguments, returns = {}, {}
        for node in tree.split("-FunctionDecl ")[1:]:
            match = re.match(rf"[^\n']* {PREFIX}(\w+) '(void \()?", node)
            if match and match[1] in names:
                name, types = match[1], re.findall(r"-ParmVarDecl [^'\n]*'([^']*)'", node)
                types = [VECTOR_POINTER.sub(r"\1\3Same<\2\4> *", text) for text in types]
                arguments[name] = [f"any<{t}>(p + {256 * n})" for n, t in enumerate(types)]
                returns[name] = not match[2]
                for pattern, fixed in FIXED_ARGUMENTS.items():
                    for position, text in fixed.items() if re.fullmatch(pattern, name) else ():
                        arguments[name][position] = text
        for target in ("gfx1100", "gfx1250"):  # a missing feature can hide the other errors
            while self._make_immediates(target, arguments):
                pass
        calls = {name: f"{PREFIX}{name}({', '.join(a)})" for name, a in arguments.items()}
        return {n: f"keep(p, {call});" if returns[n] else f"{call};" for n, call in calls.items()}

    def _make_immediates(self, target, arguments):
        """Turn into 0 each argument that clang wants constant. It names one per call and run."""
        lines, owners = [*PRELUDE.splitlines(), "KERNEL k(char *p) {"], {}
        for name, values in arguments.items():
            lines.append(f"{PREFIX}{name}(")
            for position, value in enumerate(values):
                lines.append(value + ("," if position + 1 < len(values) else ""))
                owners[len(lines)] = (values, position)
            lines.append(");")
        source = "\n".join([*lines, "}"])
        done = self.hip(target, source, "-fsyntax-only", "-fdiagnostics-print-source-range-info")
        changed = False
        for line in re.findall(r"\{(\d+):[^ ]*: error: .*must be a constant", done.stderr):
            values, position = owners[int(line)]
            changed |= values[position] != "0"
            values[position] = "0"
        return changed

    def front_end_errors(self, column, calls):
        """Each call's error before the back end. Errors of one phase hide those of the next."""
        errors = {}
        while pending := [name for name in calls if name not in errors]:
            body = "\n".join(calls[name] for name in pending)
            source = f"{PRELUDE}KERNEL k(char *p) {{\n#line 1001\n{body}\n}}"
            flags = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", os.devnull)
            done = self.hip(column, source, *flags)
            found = re.findall(r"^<stdin>:(\d{4}):\d+: error: (.*)", done.stderr, re.MULTILINE)
            if not found:
                break
            errors |= {pending[int(line) - 1001]: message for line, message in found}
        return errors

    def back_end_errors(self, column, calls, suspects=()):
        """Each call's error in a compile of its own. Calls that pass may share a compile."""
        errors = {}
        batches = [[name] for name in calls if name in suspects]
        rest = [name for name in calls if name not in suspects]
        batches += [rest[start : start + 100] for start in range(0, len(rest), 100)]
        while batches:
            batch = batches.pop()
            source = "".join(f"KERNEL probe_{n}(char *p) {{ {calls[n]} }}\n" for n in batch)
            error = self.compile(column, source)
            if error is None:
                continue
            if len(batch) == 1:
                errors[batch[0]] = error[:2500]
            elif blamed := set(re.findall(r"function '?@?probe_(\w+)", error)) & set(batch):
                batches += [[name] for name in blamed] + [[n for n in batch if n not in blamed]]
            else:
                batches += [batch[::2], batch[1::2]]
        return errors

    def probe(self, column, calls, suspects=()):
        """What clang says of each call: whether __has_builtin is true, and the error or None."""
        declared = self.declared(column, calls)
        errors = self.front_end_errors(column, calls)
        accepted = {name: call for name, call in calls.items() if name not in errors}
        errors |= self.back_end_errors(column, accepted, suspects)
        return {name: (name in declared, errors.get(name)) for name in calls}


def classify(declared, error, compiles_elsewhere):
    if error is None:
        return COMPILES
    if not declared and "needs target feature" in error:
        return FRONT_END
    if "not supported on subtarget" in error:
        return BACK_END
    return BACK_END if compiles_elsewhere and REFUSAL.search(error) else UNKNOWN


def probe_everything(clang, cache):
    """For each builtin, one letter per column."""
    calls = clang.calls(clang.names)
    results, suspects = {}, {}
    for column in clang.columns():
        saved = cache and cache / f"{clang.version}-{column.replace('/', '-')}.json"
        known = json.loads(saved.read_text()) if saved and saved.exists() else {}
        missing = {name: call for name, call in calls.items() if call not in known}
        wave = column[-2:]
        if missing:
            found = clang.probe(column, missing, suspects.get(wave, ()))
            known |= {calls[name]: result for name, result in found.items()}
        if saved:
            saved.write_text(json.dumps(known))
        results[column] = {name: known[call] for name, call in calls.items()}
        # Neighbouring targets mostly fail alike, which saves searching for the culprits.
        suspects[wave] = {
            n for n, (declared, error) in results[column].items() if declared and error
        }
        print(f"clang {clang.version} {column}", file=sys.stderr)
    rows = {}
    for name in calls:
        cells = [result[name] for result in results.values()]
        compiles = any(error is None for _, error in cells)
        rows[name] = "".join(classify(*cell, compiles) for cell in cells)
    return list(results), rows


def predefined_macros(clang, columns):
    """Each definition with the columns that have it; "*" is all of them."""
    where = defaultdict(list)
    for column in columns:
        for name, body in clang.macros(column).items():
            where[f"{name} {body}".strip()].append(column)
    grouped = defaultdict(list)
    for definition, found in where.items():
        grouped["*" if found == columns else " ".join(found)].append(definition)
    return grouped


def write_json(path, sections):
    """JSON with one entry per line, so that a diff shows what changed."""
    blocks = [
        f"{json.dumps(title)}: {{\n"
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for title, entries in sections.items()
    ]
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def generate(arguments):
    compilers, macros, rows = {}, {}, []
    for clang in map(Clang, arguments.clang):
        columns, found = probe_everything(clang, arguments.cache)
        compilers[clang.version] = " ".join(columns)
        macros[clang.version] = predefined_macros(clang, columns)
        rows.append(found)
    alike = defaultdict(list)
    for name in sorted(set().union(*rows)):
        alike[" ".join(found.get(name, "-") for found in rows)].append(name)
    builtins = {row: " ".join(names) for row, names in alike.items()}
    write_json(DATA / "compiler" / "builtins.json", {"compilers": compilers, "builtins": builtins})
    write_json(DATA / "compiler" / "macros.json", macros)
    return 0


def verify(arguments):
    """Compare a seeded sample of builtins and columns with the data."""
    from gfxctl.data.builtins import load_table
    from gfxctl.source.preprocessor.predefined import recorded_macros

    clang = Clang(arguments.clang)
    compiler = next(c for c in load_table().compilers if c.major == clang.major)
    sample = random.Random(arguments.seed)
    # A name from each kind of row, so that rare behaviour is sampled as often as common.
    kinds = defaultdict(list)
    for name, row in compiler.rows.items():
        kinds[row].append(name.removeprefix(PREFIX))
    calls = clang.calls([sample.choice(names) for names in kinds.values()])
    wrong = [
        f"{name} is in only one of clang and the data"
        for name in set(clang.names) ^ {name for names in kinds.values() for name in names}
    ]
    columns = sample.sample(list(compiler.columns), min(arguments.sample, len(compiler.columns)))
    for column in columns:
        stored = {name: compiler.rows[PREFIX + name] for name in calls}
        index = compiler.columns[column]
        suspects = {name for name, row in stored.items() if row[index] != COMPILES}
        for name, result in clang.probe(column, calls, suspects).items():
            found = classify(*result, COMPILES in stored[name])
            if found != stored[name][index]:
                wrong.append(f"{name} on {column}: stored {stored[name][index]}, found {found}")
        defined = {f"{name} {body}".strip() for name, body in clang.macros(column).items()}
        recorded = set(recorded_macros(compiler.version, column))
        wrong += [
            f"macro {text} on {column}"
            for text in defined ^ recorded
            if not re.match(r"__clang_(minor|patchlevel|version)|__VERSION__", text)
        ]
    print(*wrong, sep="\n", end="\n" if wrong else "")
    print(f"{len(calls)} builtins on {len(columns)} columns: {len(wrong)} differences")
    return 1 if wrong else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    verbs = parser.add_subparsers(required=True)
    verb = verbs.add_parser("generate", help="rewrite the package's data")
    verb.add_argument("clang", nargs="+", help="the compilers, oldest first")
    verb.add_argument("--cache", type=Path, help="a folder for the raw results, to resume from")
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
