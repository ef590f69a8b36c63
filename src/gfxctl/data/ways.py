"""How a program gets onto a GPU: its `install` in programs.toml."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

from gfxctl.data.model import OSES, Oses, Sources, Texts
from gfxctl.version import Version

Backend = Literal["rocm", "vulkan", "cpu"]
# How a package is installed, or where variables are set. "windows" is a user's own variables.
ProgramFormat = Literal["pip", "uv", "systemd", "shell", "container", "windows", "powershell"]

BACKEND_TITLES: dict[Backend, str] = {"rocm": "ROCm", "vulkan": "Vulkan", "cpu": "CPU"}


class Exemption(NamedTuple):
    since: Version
    backend: Backend
    targets: Texts


class Integrated(NamedTuple):
    """From this version on, the program leaves an integrated GPU unused without the variables."""

    since: Version
    variables: Mapping[str, str]
    sources: Sources
    exempt: tuple[Exemption, ...] = ()

    def needed(self, target: str, backend: Backend, version: Version) -> Mapping[str, str]:
        is_exempt = any(
            each.since <= version and each.backend == backend and target in each.targets
            for each in self.exempt
        )
        return self.variables if self.since <= version and not is_exempt else {}


class Way(NamedTuple):
    """A step is a sentence, and on each further line something to copy."""

    backend: Backend
    text: str  # what the way is, in a sentence
    steps: Texts
    sources: Sources
    oses: Oses = OSES
    # Which GPUs it takes. What is left out sets no limit.
    targets: Texts = ()  # or products, or the names of lists in remarks.toml
    but: Texts = ()
    component: str = ""  # of the support data, which must have the GPU
    last_for: Texts = ()  # for these GPUs, the other ways come first
    rocm: Version | None = None  # if the way brings or needs one release
    override: bool = False  # it also takes the GPUs that are reported to run as one of its own
    risky_stand_ins: Mapping[str, str] = {}  # by GPU: offered too, with the risk
    container: Texts = ()  # all the steps with an official image
    then: Texts = ()  # in place of the program's


class WayNote(NamedTuple):
    """What holds beside a way, or in place of one, if it does for one of the GPUs."""

    sources: Sources
    text: str = ""
    variables: Mapping[str, str] = {}
    backend: Backend | None = None
    oses: Oses = OSES
    targets: Texts = ()
    but: Texts = ()
    component: str = ""


class Ways(NamedTuple):
    ways: Annotated[tuple[Way, ...], "way"]  # the best first
    then: Texts  # the steps that end each way
    beside_card: str  # what becomes of an integrated GPU beside a card
    spellings: Texts = ()  # other names of the program
    setting: Mapping[str, Texts] = {}  # by format, the steps that set variables
    package: str = ""  # of the table of builds: ROCm comes with it
    oldest_package: Version | None = None
    integrated: Integrated | None = None
    notes: Annotated[tuple[WayNote, ...], "note"] = ()
