"""Versions of ROCm, PyTorch and the libraries, compared as integers: 7.2 < 7.14 < 10.0."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.wording import quoted

# What may follow the numbers: a build number (7.2.2-86, 7.0.0.70000), a pre-release or nightly
# mark (7.13.0a20260313, 0.11b, 0.12.50tp, 7.0_rc1) or a local part (2.9.1+rocm6.4).
_VERSION = re.compile(
    r"(?:(?P<line>amd)-|rocm-rel-|[a-z]+[-_ /]?)?"
    r"(?P<major>[0-9]{1,4})\.(?P<minor>[0-9]{1,4})(?:\.(?P<patch>[0-9]{1,6}))?"
    r"(?:\.[0-9]{1,9})?"
    r"(?:[-._~]?(?:a|b|rc|alpha|beta|tp|dev|post|git|lw|preview)[0-9a-f.]*)?"
    r"(?:[-+~][0-9a-z][0-9a-z.+~_-]*)?"
)
_ROCM_LABEL = r"\+(?:.*\.)?(?:dev)?rocm(?:sdk)?([0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4})?)(.*)"
# AMD's images: rocm/pytorch:rocm7.2_ubuntu24.04_py3.12_pytorch_release_2.9.1, or that tag alone.
# Only the images of ROCm itself have its bare number, as in rocm/dev-ubuntu-22.04:6.4.3-complete.
_IMAGE = (
    r"(?:(?:[\w.:-]+/)*rocm/(?:(dev-|rocm-terminal|rocm-build-)|)[\w.-]*:|(?=rocm[0-9]))"
    r"([\w.-]+)(?:@sha256:[0-9a-f]+)?"
)
_IN_TAG = r"(?:^|[-_]){}[-_]?([0-9]+\.[0-9]+(?:\.[0-9]+)?)(?![^-_])"
_HIP_BUILD_NUMBERS = 100  # HIP's third number is a build number, and ROCm's never gets this high
# From 7.1 on, TheRock's builds have these first two numbers too (7.2.53150 is ROCm 7.11's), and
# ROCm 10 has HIP 7. So only the builds that are known to be of that ROCm count: docs/detect.md.
_HIP_RELEASES = ("7.1.25424", "7.1.52802", "7.2.26015", "7.2.26024", "7.2.53211")
_PREFIXES = ("", "v", "amd", "roc", "rocm", "therock", "core", "torch", "pytorch")


class Version(NamedTuple):
    """A release number. `line` is "amd" for AMD's PyTorch branches and empty otherwise."""

    major: int
    minor: int
    patch: int = 0
    line: str = ""

    def __str__(self) -> str:
        number = f"{self.major}.{self.minor}.{self.patch}"
        return f"{self.line}-{number.removesuffix('.0')}" if self.line else number

    @property
    def series(self) -> tuple[int, int]:
        return (self.major, self.minor)


class Range(NamedTuple):
    """The versions from `start` up to but not including `end`. None is no bound."""

    start: Version | None = None
    end: Version | None = None

    def holds(self, version: Version | None) -> bool:
        if version is None:
            return self.start is None and self.end is None
        if self.start and (version < self.start or version.line != self.start.line):
            return False
        return not self.end or (version < self.end and version.line == self.end.line)


@lru_cache(maxsize=1024)  # the data names the same few versions a thousand times
def parse_version(text: str, what: str = "version") -> Version:
    """Parse a version as people and packages write it; `what` names it in the error."""
    cleaned = text.strip().strip("\"'").lower()
    match = _VERSION.fullmatch(cleaned) if len(cleaned) <= 100 else None
    if match is None or "".join(takewhile(str.isalpha, cleaned)) not in _PREFIXES:
        raise InputError(
            "bad-version",
            f"{quoted(text)} is not a valid {what}.",
            "Write major.minor or major.minor.patch, such as 7.2 or 6.4.1.",
        )
    line, major, minor, patch = match.groups()
    return Version(int(major), int(minor), int(patch or 0), line or "")


def from_image(text: str, project: str) -> str:
    """An image's ROCm, or its PyTorch as 2.9.1+rocm7.2.0. Any other text is returned as it is."""
    cleaned = text.strip().strip("\"'").lower()
    if "rocm" not in cleaned or len(cleaned) > 300 or not (image := re.fullmatch(_IMAGE, cleaned)):
        return text
    tag = f"rocm{image[2]}" if image[1] else image[2]
    rocm: list[str] = re.findall(_IN_TAG.format("rocm"), tag)
    if project == "rocm":
        return rocm[0] if len(set(rocm)) == 1 else text
    pytorch = re.findall(_IN_TAG.format("(?:py)?torch(?:_release)?"), tag)
    if len(set(pytorch)) != 1 or len(set(rocm)) != 1:
        message = f"{quoted(text, 300)} does not name both a PyTorch and its ROCm."
        raise InputError("bad-version", message, "Give PyTorch's version, such as 2.9.1.")
    return f"{pytorch[0]}+rocm{parse_version(rocm[0])}"


def built_with(pytorch: str) -> Version | None:
    """The ROCm that a PyTorch version names: 6.4 in 2.8.0+rocm6.4."""
    match = re.search(_ROCM_LABEL, pytorch[:200].lower())
    return parse_version(match[1]) if match else None


def is_amds_build(pytorch: str, first_therock: Version) -> bool:
    """PyTorch's own wheels end in +rocm7.2. AMD's end in +rocm7.2.0.git<commit> or, from TheRock,
    in a three-part +rocm7.14.0. AMD's nightly wheels, such as 2.13.0a0, are built from upstream.
    """
    match = re.search(_ROCM_LABEL, pytorch[:200].lower())
    if not match or not re.fullmatch(r"[0-9.]+", pytorch.partition("+")[0].strip()):
        return False
    is_therock = parse_version(match[1]) >= first_therock
    return bool(match[2]) and (".git" in match[3] or is_therock)


def version_or_none(text: str) -> Version | None:
    """For text from a machine's files, where what is no version is no error."""
    try:
        return parse_version(text)
    except InputError:
        return None


def rocm_label(version: Version, is_exact: bool) -> str:
    """6.4.1, or 6.4 where the third number is not known."""
    return str(version) if is_exact else f"{version.major}.{version.minor}"


def hip_major(library: str) -> int | None:
    """6 for libamdhip64.so.6, amdhip64_6.dll or a copy that auditwheel renamed."""
    pattern = r"(?i)amdhip64(?:_([0-9]{1,2})\b|(?:-[0-9a-f]+)?\.so\.([0-9]{1,2})\b)[^/]*$"
    match = re.search(pattern, library)
    return int(match[1] or match[2]) if match else None


def release_of_hip(text: str) -> tuple[Version | None, bool]:
    """The ROCm that HIP's version tells, and whether its patch is known too.

    The text is such as 6.3.42134, or the path of a library whose name ends so.
    """
    text = text.rpartition(".so.")[2]
    if not (match := re.match(r"([0-9]{1,2})\.([0-9]{1,2})\.([0-9]{5})(?![0-9])", text)):
        return None, False
    major, minor, build = map(int, match.groups())
    if build // 100 == major * 100 + minor:  # AMD names the library so: 6.4.60401 is of 6.4.1
        return Version(major, minor, build % 100), True
    if (major, minor, build // 1000) == (6, 1, 32):  # AMD's 6.0 reported the next minor
        return Version(6, 0), False
    is_same = (major, minor) <= (7, 0) or f"{major}.{minor}.{build}" in _HIP_RELEASES
    return Version(major, minor) if is_same else None, False


def parse_rocm(text: str, what: str = "ROCm version") -> Version:
    """Also refuses HIP's version, which people take for ROCm's."""
    version = parse_version(from_image(text, "rocm"), what)
    if version.line:
        raise InputError("bad-version", f"{version} is not a {what}.", "Only PyTorch has amd-.")
    if version.patch >= _HIP_BUILD_NUMBERS:
        raise InputError(
            "bad-version",
            f"{version} looks like HIP's version, which is not ROCm's: even the minor can differ.",
            "`gfxctl detect` shows the installed ROCm.",
        )
    return version
