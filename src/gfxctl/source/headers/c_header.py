"""The text of the C/C++ header that holds a guard macro and a host test for each feature."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gfxctl.source.headers.gates import (
    LDS_FUNCTION,
    LDS_MACRO,
    MARK,
    Feature,
    Gates,
    RocmSpan,
    grouped,
    target_macro,
)
from gfxctl.version import Version

_ROCM = "GFXCTL_ROCM_VERSION"
_OPENING = f"""\
/* {MARK}; run it again after you upgrade gfxctl.
 *
 * In device code, guard with the macros. Each is 0 or 1, so write #if and not #ifdef:
 *
 *     #if GFXCTL_HAS_WMMA_GFX11
 *         c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
 *     #endif
 *
 * In host code, where every macro is 0, dispatch with the function of the same name:
 *
 *     if (gfxctl_has_wmma_gfx11(properties.gcnArchName)) ...
 *
 * Everything is 0 for a target that is not named here.
 */
#ifndef GFXCTL_GENERATED_H
#define GFXCTL_GENERATED_H

#if defined(__GNUC__) || defined(__clang__)
#define GFXCTL_INLINE_ static __inline__ __attribute__((__unused__))
#else
#define GFXCTL_INLINE_ static __inline
#endif

/* Whether the processor in `arch`, as in "gfx90a:sramecc+:xnack-", is among `names`, each of
 * which a space ends. */
GFXCTL_INLINE_ int gfxctl_among_(const char *arch, const char *names) {{
    while (arch && *names) {{
        const char *rest = arch;
        for (; *names != ' ' && *rest == *names; ++names) ++rest;
        if (*names == ' ' && (*rest == '\\0' || *rest == ':')) return 1;
        while (*names++ != ' ') {{
        }}
    }}
    return 0;
}}
"""
_ROCM_VERSION = f"""\
/* The ROCm that the library gates answer for, as 70204 for 7.2.4. A build may define it. Otherwise
 * it is ROCM_VERSION, as PyTorch defines it, or what ROCm's own header says. */
#if !defined({_ROCM}) && defined(ROCM_VERSION)
#define {_ROCM} ROCM_VERSION
#endif
#if !defined({_ROCM}) && defined(__has_include)
#if __has_include(<rocm-core/rocm_version.h>)
#include <rocm-core/rocm_version.h>
#endif
#endif
#if !defined({_ROCM}) && defined(ROCM_VERSION_MAJOR)
#define {_ROCM} \\
    (ROCM_VERSION_MAJOR * 10000L + ROCM_VERSION_MINOR * 100 + ROCM_VERSION_PATCH)
#endif
#ifndef {_ROCM}"""
_NO_ROCM = f'#error "The ROCm version is not known. Define {_ROCM}, as 70204 for 7.2.4."'


def header_text(gates: Gates) -> str:
    lines = [_OPENING]
    for feature in gates.features:
        lines += [
            _comment(f"{feature.name}: {feature.summary}"),
            *_selection(feature.macro, {1: feature.targets}),
            f"GFXCTL_INLINE_ int {feature.function}(const char *arch) {{",
            f"    return {_among(gates.on_host(feature.targets))};",
            "}\n",
        ]
    by_size = grouped(gates.lds_bytes)
    lines += [
        _comment("The most LDS (__shared__ memory) that one workgroup can have."),
        *_selection(LDS_MACRO, by_size),
        f"GFXCTL_INLINE_ long {LDS_FUNCTION}(const char *arch) {{",
        *(f"    if ({_among(gates.on_host(own))}) return {size};" for size, own in by_size.items()),
        "    return 0;",
        "}\n",
        _comment('The name of the architecture, such as "CDNA3", or "" if it has none yet.'),
        "GFXCTL_INLINE_ const char *gfxctl_architecture(const char *arch) {",
        *(
            f"    if ({_among(own)}) return {_string(name)};"
            for name, own in grouped(gates.architectures).items()
        ),
        '    return "";',
        "}\n",
    ]
    if gates.libraries:
        default = f"#define {_ROCM} {_number(gates.rocm)}" if gates.rocm else _NO_ROCM
        lines += [_ROCM_VERSION, default, "#endif\n"]
    for library in gates.libraries:
        lines += _gate(library)
    return "\n".join([*lines, "#endif\n"])


def _gate(library: Feature) -> Iterator[str]:
    yield _comment(f"{library.name}: {library.summary}")
    yield "#if 0"
    for span in library.spans:
        yield f"#elif {_within(span, _ROCM)} && ( \\\n    {_any_defined(span.targets)})"
        yield f"#define {library.macro} 1"
    yield f"#else\n#define {library.macro} 0\n#endif"
    yield f"GFXCTL_INLINE_ int {library.function}_at(const char *arch, long rocm) {{"
    for span in library.spans:
        yield f"    if ({_within(span, 'rocm')} && {_among(span.targets)}) return 1;"
    yield "    return 0;\n}" if library.spans else "    return (void)arch, (void)rocm, 0;\n}"
    yield f"GFXCTL_INLINE_ int {library.function}(const char *arch) {{"
    yield f"    return {library.function}_at(arch, {_ROCM});\n}}\n"


def _within(span: RocmSpan, version: str) -> str:
    end = f" && {version} < {_number(span.end)}" if span.end else ""
    return f"{version} >= {_number(span.start)}{end}"


def _number(version: Version) -> int:
    return version.major * 10000 + version.minor * 100 + version.patch


def _string(text: str) -> str:
    """A literal. Octal escapes keep a config's quotes, trigraphs and non-ASCII letters as text."""
    escaped = re.sub(rb"[^\w ./+-]", lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{escaped.decode()}"'


def _comment(text: str) -> str:
    """Printable ASCII with nothing that could end the comment, or form a trigraph or a splice."""
    safe = re.sub(r"[^ -~]|\\|\*(?=/)|(?<=/)\*|\?(?=\?)", " ", text)
    return "/* " + "\n * ".join(textwrap.wrap(safe, 94, break_on_hyphens=False)) + " */"


def _selection(macro: str, targets_by_value: Mapping[int, Sequence[str]]) -> list[str]:
    lines: list[str] = []
    for value, targets in targets_by_value.items():
        directive = f"#{'elif' if lines else 'if'} {_any_defined(targets)}"
        lines += [directive, f"#define {macro} {value}"]
    return [*lines, "#else", f"#define {macro} 0", "#endif"]


def _any_defined(targets: Iterable[str]) -> str:
    tests = "|| ".join(f"defined({target_macro(target)})" for target in targets) or "0"
    return " \\\n    ".join(textwrap.wrap(tests, 86)).replace("||", " ||")


def _among(names: Iterable[str]) -> str:
    rows = textwrap.wrap(" ".join(names), 80, break_on_hyphens=False)
    literals = "".join(f'\n        "{row} "' for row in rows) or ' ""'
    return f"gfxctl_among_(arch,{literals})"
