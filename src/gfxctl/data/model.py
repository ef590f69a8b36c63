"""What the support data says, and the verdicts drawn from it. See docs/maintainers/data.md."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from gfxctl.data.decoding import Bounds, Name, Url, size
from gfxctl.data.reasons import ReasonParts, worded
from gfxctl.errors import InputError
from gfxctl.target import Target
from gfxctl.version import Range, Version
from gfxctl.wording import quoted

Status = Literal["supported", "experimental", "unsupported", "unknown"]
Basis = Literal["cited", "inferred", "assumed", "override", "measured", "none"]
Evidence = Literal["cited", "inferred"]  # the bases that a written table can state
SpanEvidence = Literal["measured", Evidence]
Os = Literal["linux", "windows", "wsl"]
Oses = Annotated[tuple[Os, ...], "os"]
Sources = tuple[Url, ...]
Texts = tuple[str, ...]
Observed = Annotated[bool, "observed"]  # whether a table is computed from the observed files

OSES: tuple[Os, ...] = ("linux", "windows", "wsl")
OS_TITLES: dict[Os, str] = {"linux": "Linux", "windows": "Windows", "wsl": "WSL"}
WORST_FIRST: tuple[Status, ...] = ("unsupported", "unknown", "experimental", "supported")
YES = WORST_FIRST[2:]
FIRM: tuple[Basis, ...] = ("measured", "cited")
COMPILER = "compiler"
PACKAGES = "packages"
HARDWARE = "none"  # the axis of a component that no version decides

# What an installation or a compiler says of a target, and why; None where it cannot tell.
Measurement = Callable[[Target], tuple[Status, str] | None]


def parse_os(text: str, where: str) -> Os:
    """Also takes the names that Python and GitHub's runners use: win32, Windows, Linux."""
    name = text.strip().strip("\"'").lower()
    name = {"win": "windows", "win32": "windows", "win64": "windows", "wsl2": "wsl"}.get(name, name)
    for each in OSES:
        if each == name:
            return each
    raise InputError(
        "bad-os",
        f"{where} is {quoted(text)}, which is not an OS that gfxctl knows.",
        "Write linux, windows or wsl.",
    )


@dataclass(frozen=True)
class KnownDefect:
    """Something that goes wrong although the component takes the target."""

    problem: str
    workaround: str
    from_: str | None  # the first version that has it
    until: str | None  # the first version without it
    stops_use: bool
    sources: tuple[str, ...]
    depends_on: tuple[Literal["kernel", "firmware", "driver"], ...] = ()

    @property
    def stops_use_everywhere(self) -> bool:
        return self.stops_use and not self.depends_on


@dataclass(frozen=True)
class MatrixOperand:
    """Where a lane's values lie in a matrix, as C expressions in `lane` and `i`."""

    elements: int  # per lane; `i` counts them, packed or not
    row: str | None = None  # None is unknown
    column: str | None = None
    block: str | None = None  # None also where there is one block
    where: str | None = None  # a condition for the values that count, unless all do


@dataclass(frozen=True)
class Matrix:
    """A dense WMMA or MFMA builtin on one target. docs/matrices.md has the conventions."""

    builtin: str
    signature: str
    wave: int
    shape: tuple[int, ...]  # M, N and K
    blocks: int
    formats: tuple[str, ...]  # of A, B and D
    operands: dict[str, MatrixOperand] = field(hash=False)
    sources: tuple[str, ...]  # of the layout


@dataclass(frozen=True)
class Verdict:
    """Whether one target has one component, and how that is known."""

    target: str
    component: str
    version: str | None
    status: Status
    basis: Basis
    reason: str
    sources: tuple[str, ...]
    defects: tuple[KnownDefect, ...] = ()
    why: ReasonParts = field(default=(), compare=False, repr=False, metadata={"json": False})
    matrix: Matrix | None = None  # for a matrix builtin: itself, or its counterpart on the target
    porting: tuple[str, ...] = field(default=(), repr=False, metadata={"json": False})

    @property
    def reason_for_any(self) -> str:
        """The reason as it holds for every target that shares it."""
        return worded(self.why) or self.reason


class Processor(NamedTuple):
    name: Name
    architecture: str | None = None
    lds_bytes: int | None = None
    vgpr_bytes_per_simd: Annotated[int | None, "vgpr_kib", lambda kib: size(kib) * 1024] = None
    suffixes: Texts = ()
    aliases: Texts = ()
    members: Texts = ()
    variant_of: str | None = None
    sources: Sources = ()
    is_observed: Observed = False  # so nothing is known of its hardware


class Group(NamedTuple):
    name: Name
    summary: str
    targets: Texts
    sources: Sources


class TargetList(NamedTuple):
    """The group `all` over some ROCm releases."""

    versions: Bounds
    targets: Texts
    sources: Sources
    is_observed: Observed = False


class Span(NamedTuple):
    """One upstream list, over the versions in which it stayed the same."""

    versions: Bounds
    basis: Annotated[Basis, SpanEvidence]
    sources: Sources
    list_name: Annotated[str, "list"]
    oses: Oses = ("linux",)
    supported: Texts = ()
    experimental: Texts = ()
    unsupported: Texts = ()
    unknown: Texts = ()
    others: Status | None = None  # None leaves them to the next span that holds
    complete: bool = False  # it copies a literal list whole, as against expanding a rule
    rocm_floors: Mapping[str, Version] = {}
    note: str = ""
    experimental_note: str = ""
    requires: Texts | None = None
    is_observed: Observed = False
    # The rest are for the table of builds.
    channels: Annotated[Texts, "channel"] = ()
    rocm: Range = Range()
    documented: bool = False  # the publisher's install page has these builds for these targets
    preferred: bool = False  # over newer builds, as the one that is known to work

    @property
    def names(self) -> Texts:
        return self.supported + self.experimental + self.unsupported + self.unknown

    def status_of(self, name: str) -> Status | None:
        """A target that two lists name has the worse status."""
        return next((status for status in WORST_FIRST if name in getattr(self, status)), None)


class Note(NamedTuple):
    """What no tool can read, added to whichever span holds."""

    versions: Bounds
    sources: Sources = ()
    text: str = ""
    experimental: str = ""
    rocm_floors: Mapping[str, Version] = {}
    oses: Oses = OSES

    def added_to(self, span: Span) -> Span:
        return span._replace(
            note=f"{span.note} {self.text}".strip(),
            experimental_note=f"{span.experimental_note} {self.experimental}".strip(),
            rocm_floors={**span.rocm_floors, **self.rocm_floors},
            sources=span.sources + self.sources,
        )


class Port(NamedTuple):
    """Windows has Linux's lists over these versions, but not those of Linux's packages."""

    versions: Bounds
    basis: Evidence
    sources: Sources
    note: str = ""
    requires: Texts = ()

    def of(self, span: Span) -> Iterator[Span]:
        (start, end), (first, last) = self.versions, span.versions
        is_portable = "linux" in span.oses and span.basis != "measured"
        if not (is_portable and start and end and first and last):
            return
        if first.line == start.line and (first := max(start, first)) < (last := min(end, last)):
            yield span._replace(
                versions=Range(first, last),
                basis=span.basis if self.basis == "cited" else self.basis,
                note=f"{span.note} {self.note}".strip(),
                sources=tuple(dict.fromkeys(span.sources + self.sources)),
                requires=self.requires or span.requires,
                oses=("windows",),
            )


class Rule(NamedTuple):
    """A status with a reason of its own: an exception in the data, or a project's override."""

    versions: Bounds
    targets: Texts
    status: Status
    basis: Annotated[Basis, Evidence]
    reason: str
    sources: Sources
    rocm_floor: Version | None = None
    oses: Oses = OSES


class Defect(NamedTuple):
    """Something that is known to go wrong. What is left out sets no limit."""

    problem: str
    workaround: str
    sources: Sources
    components: Texts = ()
    program: str = ""  # one that has no component
    targets: Texts = ()
    oses: Oses = OSES
    rocm: tuple[Range, ...] = ()
    versions: tuple[Range, ...] = ()  # the component's own, where those are not ROCm's
    kernel: tuple[Range, ...] = ()
    mes_firmware: Texts = ()
    driver: str = ""
    dkms: tuple[Range, ...] = ()  # that driver, as /sys/module/amdgpu/version numbers it
    unless_property: str = ""  # of the GPU's KFD node: the kernel has it along with the fix
    unless_parameter: str = ""  # the workaround, as the kernel's command line spells it
    unless_variable: str = ""  # the workaround, as NAME=VALUE
    messages: Texts = ()
    stops_use: bool = False

    @property
    def depends_on(self) -> tuple[Literal["kernel", "firmware", "driver"], ...]:
        """What of the machine decides. The versions of ROCm and the component cannot tell that."""
        kernel = self.kernel or self.unless_parameter
        limits = {"kernel": kernel, "firmware": self.mes_firmware, "driver": self.driver}
        return tuple(name for name in ("kernel", "firmware", "driver") if limits[name])


class Spelling(NamedTuple):
    """Which names a build takes besides bare processor names."""

    versions: Bounds
    effect: str
    sources: Sources
    suffixes: bool = False
    generics: bool = False
    accepted: Texts = ()

    def takes(self, target: Target) -> bool:
        return str(target) in self.accepted or (
            (self.suffixes or not target.settings) and (self.generics or not target.is_generic)
        )


class Counterpart(NamedTuple):
    """The component for the source where this one is for AMD's packages, or the other way round."""

    component: str
    words: str  # they lead into its status: "Built from source,"


class Component(NamedTuple):
    name: Name
    title: str
    summary: str
    axis: str = HARDWARE
    requires: Texts = ()
    uses: Texts = ()  # libraries that it runs on, of which a user may have a build of their own
    channel: str = ""  # if set, its lists are that channel's in the table of builds
    wsl: Literal["compiles", "runs", "unknown"] = "runs"
    lists_generics: bool = False
    replaceable: bool = False  # a config's component of this name also counts where it is required
    counterpart: Counterpart | None = None
    spans: Annotated[tuple[Span, ...], "span"] = ()
    ports: Annotated[tuple[Port, ...], "port"] = ()
    notes: Annotated[tuple[Note, ...], "note"] = ()
    exceptions: Annotated[tuple[Rule, ...], "exception"] = ()
    spellings: Annotated[tuple[Spelling, ...], "spelling"] = ()

    def spans_on(self, os: Os) -> list[Span]:
        ports = self.ports if os == "windows" else ()
        own = [span for span in self.spans if os in span.oses or self.axis == HARDWARE]
        ported = [each for port in ports for span in self.spans for each in port.of(span)]
        return sorted(own + ported, key=lambda span: not span.is_observed)
