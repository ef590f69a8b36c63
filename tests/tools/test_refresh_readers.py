"""What the refresh tool observes at each repository's tags, and the shapes that it refuses."""

import pytest

from gfxctl.data.model import WORST_FIRST
from gfxctl.errors import InputError
from tests.tools.upstreams import (
    AITER,
    AOTRITON,
    CK,
    FLASH_ATTENTION,
    MATRIX,
    OLD_OLLAMA,
    OLLAMA,
    PYTORCH,
    ROCM_DOCS,
    ROCM_LIBRARIES,
    TARGETS_FILE,
    THEROCK,
    VLLM,
    edited,
    git,
    release,
    write,
)
from tools.refresh.observed import Read
from tools.refresh.source import Visit
from tools.refresh.tags import SOURCES, repository

TAGS = {
    "therock": "therock-7.14",
    "aotriton": "0.13b",
    "aiter": "v0.1.20",
    "pytorch": "v2.15.0",
    "rocm-docs": "rocm-10.0.0",
    "rocm-libraries": "therock-7.14",
    "composable_kernel": "rocm-7.0.0",
    "rocm-matrix": "rocm-7.0.1",
    "flash-attention": "v2.8.3",
    "vllm": "v0.35.0",
    "ollama": "v0.32.0",
}
FILES = {
    "therock": THEROCK,
    "aotriton": AOTRITON,
    "aiter": AITER,
    "composable_kernel": CK,
    "rocm-matrix": MATRIX,
    "flash-attention": FLASH_ATTENTION,
    "vllm": VLLM,
    "ollama": OLLAMA,
}
ML_LIBS = "ml-libs/CMakeLists.txt"
HEADER = "include/ck/ck.hpp"
TABLE = "docs/compatibility/compatibility-matrix.rst"
PRESETS = "llama/server/CMakePresets.json"
CORE = "aiter/jit/core.py"
UTIL = "v3src/util.cc"


@pytest.fixture
def offered(tmp_path, tool):
    """The releases that a source has at an address, by name."""
    tool("git")

    def run(name, address, earlier=()):
        visit = Visit(str(address), dict.fromkeys(earlier), None, tmp_path / "work")
        return {each.name: each.read for each in SOURCES[name].releases(visit)}

    return run


@pytest.fixture
def clone(tmp_path, tool):
    tool("git")
    return tmp_path / "clone"


@pytest.fixture
def read(offered, clone):
    def run(name, files, tag=None):
        tag = tag or TAGS[name]
        return offered(name, release(clone, tag, files))[tag]()

    return run


def lists(observed):
    return {each.of.removeprefix("components/"): each for each in observed.lists}


def statuses(listing):
    return {name: status for status in WORST_FIRST for name in getattr(listing, status)}


def test_a_tag_is_cited_at_its_home_with_the_hash_of_all_that_was_read(read, clone):
    observed = read("aiter", AITER, "v0.1.20.post1")
    home = "https://github.com/ROCm/aiter"
    assert (observed.axis, observed.release) == ("aiter", "0.1.20")
    assert observed.commit == git(clone, "rev-parse", "HEAD")
    paths = {CORE: "blob", "aiter/jit/utils/build_targets.py": "blob", "hsa": "tree"}
    assert observed.read == tuple(
        Read(
            f"{home}/{kind}/v0.1.20.post1/{path}",
            f"git-{kind}:{git(clone, 'rev-parse', f'HEAD:{path}')}",
        )
        for path, kind in (paths | {"README.md": "blob"}).items()
    )


def test_only_releases_without_a_file_are_offered_oldest_first(offered, clone):
    release(clone, "v0.4.0", VLLM)
    for tag in (
        "v0.10.0",
        "v0.9.0.1",
        "v0.9.2",
        "v0.9.2rc1",
        "v0.9.3-rc0",
        "v0.9.1+rocm",
        "v0.5.0",
    ):
        git(clone, "tag", tag)
    assert list(offered("vllm", clone, ["v0.9.2"])) == ["v0.5.0", "v0.9.0.1", "v0.10.0"]


def test_edits_in_a_work_tree_do_not_count(offered, clone):
    write(release(clone, "v0.35.0", VLLM), {"CMakeLists.txt": "set(HIP_SUPPORTED_ARCHS gfx803)"})
    assert offered("vllm", clone)["v0.35.0"]().lists[0].supported == ("gfx942", "gfx1100")


def test_a_url_is_cloned_without_its_files_and_later_fetched(offered, clone, tmp_path):
    git(
        release(clone, "v0.34.0", VLLM | {"big": "not needed"}),
        "config",
        "uploadpack.allowFilter",
        "1",
    )
    first = offered("vllm", clone.as_uri())["v0.34.0"]()
    assert first.read[0].url == "https://github.com/vllm-project/vllm/blob/v0.34.0/CMakeLists.txt"
    release(clone, "v0.35.0", edited(VLLM, "CMakeLists.txt", "gfx942", "gfx950"))
    later = offered("vllm", clone.as_uri(), ["v0.34.0"])
    assert {tag: each().lists[0].supported for tag, each in later.items()} == {
        "v0.35.0": ("gfx950", "gfx1100")
    }
    [copy] = (tmp_path / "work").iterdir()
    missing = git(copy, "rev-list", "--objects", "--missing=print", "--all").split()
    assert "?" + git(clone, "rev-parse", "HEAD:big") in missing


@pytest.mark.parametrize("tag", ["v0.9.2rc1", "v0.4.0"])
def test_no_release_tag_is_an_error(offered, clone, tag):
    with pytest.raises(InputError, match="has no release tag"):
        offered("vllm", release(clone, tag, VLLM))


def test_an_address_that_is_no_repository_is_an_error(offered, tmp_path):
    with pytest.raises(InputError, match="git clone failed"):
        offered("vllm", tmp_path / "nothing")


def test_git_has_a_time_limit(offered, clone, monkeypatch):
    monkeypatch.setattr(repository, "_SECONDS", 0)
    with pytest.raises(InputError, match="took more than 0 seconds"):
        offered("vllm", release(clone, "v0.35.0", VLLM).as_uri())


def test_therock(read):
    observed = read("therock", THEROCK)
    found = lists(observed)
    assert observed.release == "7.14.0"
    assert {name for name, each in found.items() if each.supported != ("gfx942", "gfx1100")} == {
        "hipsparselt",
        "hipsparselt-source",
    }
    assert found["hipsparselt"].supported == ("gfx942",)
    some = ("all", "rocblas", "compiler", "rocblas-source", "rocfft")
    assert [(found[name].others, found[name].complete) for name in some] == [
        *[("unsupported", True)] * 2,
        *[(None, False)] * 2,
        ("supported", False),
    ]


@pytest.mark.parametrize(
    ("switch", "built"),
    [
        ("THEROCK_ENABLE_COMPOSABLE_KERNEL", {"gfx942"}),
        ("THEROCK_MIOPEN_USE_COMPOSABLE_KERNEL", {"gfx942", "gfx1100"}),
    ],
)
def test_second_ck_list_counts_where_it_switches_ck_off(read, switch, built):
    text = f"set(_ck_supported_gfx_targets gfx942 gfx950)\nset({switch} OFF)\n{THEROCK[ML_LIBS]}"
    assert set(lists(read("therock", THEROCK | {ML_LIBS: text}))["rocm-ck"].supported) == built


def test_project_that_therock_did_not_have_yet_has_no_targets(read):
    observed = read("therock", THEROCK | {"math-libs/CMakeLists.txt": ""}, "therock-7.9.0")
    assert (statuses(lists(observed)["rocwmma"]), lists(observed)["rocwmma"].note) == (
        {},
        "ROCm 7.9 has no rocWMMA.",
    )


def test_aotriton(read):
    # gfx1151 is built but not recognised, and gfx950 the other way round.
    assert statuses(read("aotriton", AOTRITON).lists[0]) == {
        "gfx942": "supported",
        "gfx90a": "experimental",  # on request
        "gfx1100": "experimental",  # flagged
        "gfx1250": "experimental",  # tech preview
    }


@pytest.mark.parametrize(
    ("tag", "flag", "status"),
    [
        ("0.8b", "", "supported"),
        ("0.9b", "return false;", "supported"),
        ("0.9b", "return (a == GPU_ARCH_AMD_GFX90A);", "experimental"),
    ],
)
def test_aotriton_with_product_names(read, tag, flag, status):
    function = f"bool isArchExperimentallySupported(S s) {{ {flag} }}" if flag else ""
    files = {
        "CMakeLists.txt": 'set(TARGET_GPUS "Old" CACHE STRING "")',
        "v2python/gpu_targets.py": "AOTRITON_SUPPORTED_GPUS = {'Old': 'GPU_ARCH_AMD_GFX90A'}",
        "v2src/util.cc": 'T F::string_to_arch = { {"gfx90a:sramecc+:xnack-", A} };' + function,
    }
    assert statuses(read("aotriton", files, tag).lists[0]) == {"gfx90a": status}


@pytest.mark.parametrize(
    ("tag", "is_side"), [("0.15.3b", False), ("0.15.51b", True), ("0.15.1tp2", True)]
)
def test_aotritons_side_tags_have_only_their_default_targets(read, tag, is_side):
    observed = read("aotriton", AOTRITON, tag)
    assert (observed.release, observed.is_side) == (tag, is_side)
    assert ("gfx90a" in observed.lists[0].experimental) != is_side


def test_aiter(read):
    # gfx1151 passes the name check but is not in the map, and gfx908 the other way round.
    listing = read("aiter", AITER).lists[0]
    assert listing.basis == "cited"
    assert statuses(listing) == {
        "gfx942": "supported",
        "gfx1100": "experimental",
        "gfx1250": "experimental",
        "gfx90a": "unknown",
    }


def test_aiter_before_its_table_goes_by_its_kernels(read):
    listing = read("aiter", AITER | {"README.md": ""}, "v0.1.12").lists[0]
    assert listing.basis == "inferred"
    assert (listing.supported, listing.unknown) == (("gfx942", "gfx1250"), ("gfx90a", "gfx1100"))


@pytest.mark.parametrize("name", FILES)
def test_files_saved_on_windows_read_the_same(offered, tmp_path, name):
    files = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in FILES[name].items()}
    plain, windows = (
        offered(name, release(tmp_path / folder, TAGS[name], each))[TAGS[name]]()
        for folder, each in (("plain", FILES[name]), ("windows", files))
    )
    assert windows.lists == plain.lists


REGISTER = 'therock_add_amdgpu_target(gfx942 "Big (#1)" FAMILY big-all)'


@pytest.mark.parametrize(
    ("name", "path", "old", "new", "complaint"),
    [
        ("therock", TARGETS_FILE, THEROCK[TARGETS_FILE], "", "names no target"),
        ("therock", TARGETS_FILE, REGISTER, f"if(A)\n{REGISTER}\nendif()", "conditional"),
        ("therock", TARGETS_FILE, "(gfx942", "(${big}", "not a target"),
        ("therock", TARGETS_FILE, "big-all", "big-all ONLY_PROJECTS rccl", "ONLY_PROJECTS"),
        ("therock", TARGETS_FILE, "rccl-tests", "${slow}", "slow"),
        ("therock", TARGETS_FILE, "rccl-tests\n)", "rccl-tests", "middle of a command"),
        ("therock", TARGETS_FILE, '"Small"', '"Small', "not valid CMake at line 9"),
        ("therock", "math-libs/CMakeLists.txt", "rocWMMA", "rocwmma", "does not declare rocWMMA"),
        ("therock", ML_LIBS, "therock_", "set(_ck_ok gfx942)\ntherock_", "of its own, _ck_ok"),
        ("aotriton", "CMakeLists.txt", "\nset(AOTRITON_TARGET_ARCH", "\nset(ARCH", "exactly once"),
        ("aotriton", "CMakeLists.txt", "# set(", "list(APPEND ", "exactly once"),
        ("aotriton", "CMakeLists.txt", "gfx942;", "${CDNA};", "not a target"),
        ("aotriton", "python/gpu_targets.py", "= (", "= CDNA + (", "literal strings"),
        ("aotriton", UTIL, "string_to_classifier", "names", "no plain table"),
        ("aotriton", UTIL, '{"gfx90a", A},', '\n#if OLD\n{"gfx90a", A},\n#endif\n', "plain table"),
        ("aotriton", UTIL, "isArchTechPreview", "isArchDeprecated", "new tier"),
        ("aotriton", UTIL, "isArchExperimentallySupported", "risky", "no plain definition"),
        ("aotriton", UTIL, "return id ==", "return id >=", "not a list of comparisons"),
        ("aotriton", UTIL, "auto id =", "if (old(s)) return true; auto id =", "comparisons"),
        ("aiter", CORE, "allowed_archs", "archs", "exactly once"),
        ("aiter", CORE, '"]\n', '"]\n    allowed_archs += more\n', "exactly once"),
        ("aiter", CORE, '"]\n', '"]\n    allowed_archs.append(one)\n', "exactly once"),
        ("aiter", CORE, "def check", "def (", "not valid Python"),
        ("aiter", "README.md", "Supported Hardware", "GPUs", "names no target"),
        ("aiter", "README.md", "Fully supported", "Planned", "'Planned'"),
        ("composable_kernel", HEADER, "__gfx906__) ||", "__gfx906__) &&", "not a list"),
        ("composable_kernel", HEADER, "3RD", "THIRD", "names no target"),
        ("composable_kernel", HEADER, "define __gfx11__", "define RDNA3", "not a target"),
        ("rocm-matrix", TABLE, "LLVM target", "chip", "exactly one table"),
        ("rocm-matrix", TABLE, ",,gfx906", ",gfx906", "does not fit"),
        ("rocm-matrix", TABLE, "gfx950", "gfx950 (preview)", "not a target"),
        ("flash-attention", "setup.py", "allowed_archs", "archs", "exactly once"),
        ("vllm", "CMakeLists.txt", "gfx942", "${CDNA}", "not a target"),
        ("vllm", "CMakeLists.txt", "\n", "\nlist(APPEND HIP_SUPPORTED_ARCHS a)", "exactly once"),
        ("ollama", PRESETS, "]}", "", "not a list of CMake presets"),
        ("ollama", PRESETS, "v7_windows", "v7_linux", "exactly one ROCm preset for linux"),
        ("ollama", PRESETS, '"gfx1100"', '"gfx110X-all"', "not a target"),
    ],
)
def test_unrecognised_shape_is_an_error(read, name, path, old, new, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        read(name, edited(FILES[name], path, old, new))
    assert f"at {TAGS[name]}" in caught.value.message


@pytest.mark.parametrize(
    ("name", "gone", "complaint"),
    [
        ("therock", TARGETS_FILE, "targets.cmake at therock-7.14 is missing"),
        ("aotriton", UTIL, "util.cc at 0.13b is missing"),
        ("aiter", "hsa/gfx", "no folder named after a target"),
    ],
)
def test_missing_file_is_an_error(read, name, gone, complaint):
    files = {path: text for path, text in FILES[name].items() if not path.startswith(gone)}
    with pytest.raises(InputError, match=complaint):
        read(name, files)


def test_a_target_that_therock_leaves_out_of_a_library_without_a_list(read):
    found = lists(read("therock", edited(THEROCK, TARGETS_FILE, "rccl-tests", "MIOpen")))
    assert statuses(found["miopen"]) == {"gfx942": "supported", "gfx1100": "unsupported"}


def test_a_default_list_rules_nothing_out(read):
    found = lists(read("rocm-libraries", ROCM_LIBRARIES))
    assert {name: (each.supported, each.others) for name, each in found.items()} == {
        "rocblas-source": (("gfx942", "gfx1100"), None),
        "hipsparselt-source": (("gfx942", "gfx950", "gfx1250"), "unsupported"),
        "rocwmma": (("gfx942", "gfx1100"), None),
    }


def test_before_therock_all_is_rocblass_list(read):
    found = lists(read("rocm-libraries", ROCM_LIBRARIES, "rocm-7.2.0"))
    assert found["all"].supported == ("gfx90a", "gfx942")


def test_a_library_in_its_own_repository(read):
    files = {"CMakeLists.txt": 'set(DEFAULT_GPUS gfx906:xnack- gfx942 CACHE STRING "Some GPUs")'}
    listing = lists(read("rccl", files, "rocm-6.4.0"))["rccl-source"]
    assert listing.supported == ("gfx906", "gfx942")
    assert listing.sources == ("https://github.com/ROCm/rccl/blob/rocm-6.4.0/CMakeLists.txt",)


def test_ck_has_the_families_of_its_default_targets_as_its_header_names_them(read):
    # gfx1200 is a default that the header lacks, and gfx1010's family gets no device code.
    [listing] = read("composable_kernel", CK).lists
    assert listing.supported == ("gfx942", "gfx950", "gfx1100", "gfx11-generic")
    assert listing.unknown == ("gfx906", "gfx908", "gfx9-4-generic")
    assert listing.others == "unsupported"


def test_a_ck_header_that_takes_any_gpu_rules_none_out(read):
    rest = "#else\n#define CK_BUFFER_RESOURCE_3RD_DWORD 3\n#endif"
    files = edited(CK, HEADER, "#endif // the end", rest)
    assert read("composable_kernel", files).lists[0].others is None


@pytest.mark.parametrize(
    ("tag", "official"),
    [
        ("rocm-7.0.1", [("gfx942", "gfx950")]),
        ("rocm-6.4.3", [("gfx906", "gfx942")]),
        ("rocm-7.0.2", []),
    ],
)
def test_the_matrix_speaks_only_in_the_releases_own_column(read, tag, official):
    assert [each.supported for each in read("rocm-matrix", MATRIX, tag).lists] == official


def test_flash_attention(read):
    assert read("flash-attention", FLASH_ATTENTION).lists[0].supported == ("gfx90a", "gfx942")
    with pytest.raises(InputError, match="not a build for CUDA alone"):
        read("flash-attention", FLASH_ATTENTION, "v2.6.0")
    [early] = read("flash-attention", {"setup.py": "setup()"}, "v2.6.1").lists
    assert (statuses(early), early.others) == ({}, "unsupported")


def test_ollama(read):
    assert [(each.oses, each.supported) for each in read("ollama", OLLAMA).lists] == [
        (("linux",), ("gfx90a", "gfx1100")),
        (("windows",), ("gfx1100",)),
    ]


def test_ollamas_early_presets_only_rule_targets_out(read):
    found = read("ollama", OLD_OLLAMA, "v0.18.0").lists
    assert [(each.oses, statuses(each), each.others) for each in found] == [
        (("linux",), {"gfx950": "unknown"}, "unsupported"),
        (("windows",), {"gfx940": "unknown"}, "unsupported"),
    ]


def test_amds_tables(read):
    observed = read("rocm-docs", ROCM_DOCS)
    small = ("Radeon Tiny", "Ryzen Small (4GB)")
    assert observed.products == {"gfx942": ("Instinct Big",), "gfx1100": small}
    assert {(each.of, *each.oses): each.supported for each in observed.lists} == {
        ("components/official", "linux"): ("gfx942", "gfx1100"),
        ("by_product/official", "linux"): ("Instinct Big", *small),
        ("components/official", "windows"): ("gfx1100",),
        ("by_product/official", "windows"): small,
        ("components/official", "wsl"): (),
        ("by_product/official", "wsl"): (),
    }


@pytest.mark.parametrize(
    ("files", "aotriton"),
    [
        (PYTORCH, "0.12b"),
        (PYTORCH | {".ci/docker/aotriton_version.txt": "0.7b\nrocm6.2\n"}, "0.7b"),
    ],
)
def test_pytorchs_pins(read, files, aotriton):
    pins = read("pytorch", files).pins
    assert {each.project: each.version for each in pins} == {
        "aotriton": aotriton,
        "triton": "3.9.0",
    }


ROCWMMA = "projects/rocwmma/CMakeLists.txt"
SYSTEMS = "docs/data/os-support.yaml"
REMOVAL = "list(REMOVE_ITEM DEFAULT_GPU_TARGETS gfx942)\nrocm_check"


@pytest.mark.parametrize(
    ("name", "files", "complaint"),
    [
        ("rocm-libraries", edited(ROCM_LIBRARIES, ROCWMMA, "DEFAULT_", ""), "names no target"),
        ("rocm-libraries", edited(ROCM_LIBRARIES, ROCWMMA, "gfx942", "all"), "not a target"),
        ("rocm-libraries", edited(ROCM_LIBRARIES, ROCWMMA, "rocm_check", REMOVAL), "takes targets"),
        ("rocm-docs", edited(ROCM_DOCS, SYSTEMS, "Windows:", "WSL3:"), "a new system"),
        ("rocm-docs", edited(ROCM_DOCS, SYSTEMS, "Big", "Bigger"), "gpus.yaml lacks"),
        ("rocm-docs", edited(ROCM_DOCS, SYSTEMS, "*rhel", "*sles"), "not valid YAML"),
        ("rocm-docs", ROCM_DOCS | {SYSTEMS: "- a list"}, "not a table of families"),
        ("rocm-docs", edited(ROCM_DOCS, "docs/data/gpus.yaml", "gfx:", "llvm:"), "not a target"),
        ("rocm-libraries", {"README.md": ""}, "projects at therock-7.14 is missing"),
        ("pytorch", PYTORCH | {".ci/docker/triton_version.txt": ""}, "not a version"),
    ],
)
def test_a_new_shape_of_list_table_or_pin_is_refused(read, name, files, complaint):
    with pytest.raises(InputError, match=complaint):
        read(name, files)
