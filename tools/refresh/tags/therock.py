"""TheRock: its registered targets, and the projects that each is left out of."""

from collections import defaultdict
from collections.abc import Iterator

from gfxctl.data.model import Sources
from gfxctl.target import is_processor
from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.repository import File, Snapshot, unrecognised
from tools.refresh.tags.syntax import cmake_changes, cmake_commands, cmake_list, targets
from tools.refresh.tags.upstream import Upstream

_PROJECTS = {
    "rocm-ck": "composable_kernel",
    "hipblaslt": "hipBLASLt",
    "hipsparselt": "hipSPARSELt",
    "rocblas": "rocBLAS",
    "rocwmma": "rocWMMA",
    "rccl": "rccl",
}
# What TheRock builds, the library's source builds too.
_WITH_SOURCE = ("hipblaslt", "hipsparselt", "rocblas", "rccl")
# These have no list of targets, so only `packages` rules out one that TheRock does not exclude.
_FOR_EVERY_TARGET = {
    "hipblas": "hipBLAS",
    "miopen": "MIOpen",
    "rocfft": "rocFFT",
    "rocprim": "rocPRIM",
    "rocrand": "rocRAND",
    "rocsolver": "rocSOLVER",
    "rocsparse": "rocSPARSE",
}
_TITLES = {"composable_kernel": "Composable Kernel", "rccl": "RCCL"}
# Any other absence is taken for a renamed project, not for one without targets.
_ADDED_IN = {"hipSPARSELt": Version(7, 10), "rocWMMA": Version(7, 10)}
_REGISTER = "therock_add_amdgpu_target"
_DECLARE = "therock_cmake_subproject_declare"
_EXCLUDE = "EXCLUDE_TARGET_PROJECTS"
_CK_LIST = "_ck_supported_gfx_targets"


def _registered(file: File) -> tuple[set[str], dict[str, set[str]]]:
    """Every target, and the targets left out of each project."""
    every = []
    excluded: dict[str, set[str]] = defaultdict(set)
    for command in cmake_commands(file):
        if command.name != _REGISTER:
            continue
        if command.is_conditional or len(command.arguments) < 2:
            raise file.unrecognised(f"has a {_REGISTER} that is conditional or incomplete")
        target, _product, *words = command.arguments
        every.append(target)
        keyword = None
        for word in (item for each in words for item in each.split(";")):
            if word in ("FAMILY", _EXCLUDE):
                keyword = word
            elif word.isupper() or "$" in word:
                raise file.unrecognised(f"gives {target} the argument {word}")
            elif keyword == _EXCLUDE:
                excluded[word].add(target)
    return targets(file, _REGISTER, every), excluded


def _declaring_files(snapshot: Snapshot) -> dict[str, File]:
    return {
        command.arguments[0]: file
        for file in snapshot.files("*-libs/*CMakeLists.txt")
        if _DECLARE in file.text
        for command in cmake_commands(file)
        if command.name == _DECLARE and command.arguments
    }


def _second_ck_list(file: File) -> set[str] | None:
    """The list beside CK's declaration, outside which a target switches CK off.

    In 7.9 and 7.10 that list only decides whether MIOpen uses CK, so it does not count.
    """
    commands = cmake_commands(file)
    if cmake_changes(commands, _CK_LIST) and cmake_changes(
        commands, "THEROCK_ENABLE_COMPOSABLE_KERNEL"
    ):
        return targets(file, _CK_LIST, cmake_list(file, _CK_LIST))
    return None


def _refuse_other_lists(file: File) -> None:
    """A new list of targets beside a project may filter it, as CK's did."""
    for command in cmake_commands(file):
        items = [item for each in command.arguments for item in each.split(";")]
        if command.name in ("set", "list") and any(map(is_processor, items)):
            name = items[1 if command.name == "list" else 0]
            if name != _CK_LIST:
                raise file.unrecognised(f"has a list of targets of its own, {name}")


def _listings(snapshot: Snapshot) -> Iterator[Listing]:
    file = snapshot.file("cmake/therock_amdgpu_targets.cmake")
    every, excluded = _registered(file)
    declared = _declaring_files(snapshot)
    registered = Listing(
        "all", "the targets that TheRock registers", "cited", (file.url,), supported=in_order(every)
    )
    yield registered._replace(others="unsupported", complete=True)
    yield registered._replace(of="components/compiler", name="the compiler's list of targets")
    for component, project in (_PROJECTS | _FOR_EVERY_TARGET).items():
        built, note = every - excluded[project], ""
        sources: Sources = (file.url,)
        if home := declared.get(project):
            _refuse_other_lists(home)
            if component == "rocm-ck" and (allowed := _second_ck_list(home)):
                built, sources = built & allowed, (file.url, home.url)
        elif project in _ADDED_IN and snapshot.version < _ADDED_IN[project]:
            built, sources = set(), (snapshot.url("math-libs", "tree"),)
            note = f"ROCm {snapshot.version.major}.{snapshot.version.minor} has no {project}."
        else:
            raise unrecognised("*-libs/CMakeLists.txt", snapshot.tag, f"does not declare {project}")
        title = _TITLES.get(project, project)
        of, name = f"components/{component}", f"the list of targets that AMD builds {title} for"
        listing = Listing(of, name, "cited", sources, supported=in_order(built), note=note)
        if component in _FOR_EVERY_TARGET:
            yield listing._replace(unsupported=in_order(excluded[project]), others="supported")
        else:
            yield listing._replace(others="unsupported", complete=True)
        if component in _WITH_SOURCE and built:
            name = f"the list of targets that {title}'s source builds for"
            yield listing._replace(of=f"{of}-source", name=name)


def _extract(snapshot: Snapshot) -> Observed:
    return snapshot.observed(*_listings(snapshot))


THEROCK = Upstream(
    "https://github.com/ROCm/TheRock", "rocm", r"therock-\d+\.\d+(\.\d+)?", Version(7, 9), _extract
)
