"""The versions and the OS that a flag, a named list or a config states, and which of them count."""

from typing import Annotated, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import text, version
from gfxctl.data.model import Os
from gfxctl.verdicts.versions import as_labelled
from gfxctl.version import Version, built_with, from_image, parse_rocm, parse_version


class Stated(NamedTuple):
    rocm: Version | None = None
    pytorch: Version | None = None
    os: Os | None = None
    pytorch_rocm: Version | None = None  # the 6.4 of pytorch = "2.8.0+rocm6.4"
    rocm_as_written: str | None = None

    def over(self, farther: "Stated") -> "Stated":
        """These versions, with `farther` filling the gaps. All components get the same ROCm."""
        _, pytorch, _, label, _ = self if self.pytorch else farther
        holder = self if self.rocm or self.pytorch_rocm else farther
        rocm = holder.rocm or label
        written = holder.rocm_as_written or (rocm and str(rocm).removesuffix(".0"))
        is_same = label and rocm and label.series == rocm.series
        return Stated(rocm, pytorch, self.os or farther.os, label if is_same else None, written)


def _rocm(value: object) -> Stated:
    return Stated(version(value, parse_rocm), rocm_as_written=text(value))


def _pytorch(value: object) -> Stated:
    pytorch = version(value, lambda written: parse_version(from_image(written, "pytorch")))
    label = from_image(text(value), "pytorch")
    return Stated(pytorch=as_labelled(Catalog(), pytorch, label), pytorch_rocm=built_with(label))


# The types of a config's keys `rocm` and `pytorch`.
RocmKey = Annotated[Stated, _rocm]
PytorchKey = Annotated[Stated, _pytorch]


def stated(rocm: RocmKey, pytorch: PytorchKey, os: Os | None) -> Stated:
    return pytorch._replace(rocm=rocm.rocm, rocm_as_written=rocm.rocm_as_written, os=os)
