"""What the library needs to know about a GPU."""

SUPPORTED_ARCHS = ["gfx90a", "gfx942", "gfx1100"]


def check(arch: str) -> None:
    if arch not in SUPPORTED_ARCHS:
        raise RuntimeError(f"tinygemm was not built for {arch}")


def wave_size(arch: str) -> int:
    return 32 if arch.startswith("gfx11") else 64
