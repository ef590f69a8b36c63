"""The device builds that a scan's targets stand for."""

from collections.abc import Iterable

from gfxctl.data.builtins import load_table
from gfxctl.errors import Notice
from gfxctl.run.features import architectures, hardware_features, lds_sizes
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.predefined import DeviceBuild
from gfxctl.target import Target
from gfxctl.verdicts.builtins import probed_as


class TargetBuilds(list[DeviceBuild]):
    """A target has several builds if compile commands give it different wave sizes."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self.features = hardware_features(inquiry)
        self.lds_sizes = lds_sizes(inquiry.catalog)
        self._tests = (*self.features, *architectures(inquiry.catalog))
        self._bits: dict[tuple[Target, int, bool], int] = {}

    def add(self, targets: Iterable[Target], wave: int | None) -> int:
        """Returns a bit for each target's build. A `wave` of 0 is known to be the default one."""
        found = 0
        for target in targets:
            name = target.processor
            probed = probed_as(name, self.inquiry.catalog)
            waves = load_table().waves.get(probed, (0,))
            key = (target, wave if wave and wave in waves else waves[0], wave is not None)
            if key not in self._bits:
                if not waves[0]:
                    text = f"Builtins were not probed for {name}, so no finding is certain for it."
                    self.inquiry.warn(Notice("unknown-target", text))
                guards = {each.macro: int(name in each.targets) for each in self._tests}
                guards[LDS_MACRO] = self.lds_sizes.get(name, 0)
                self._bits[key] = 1 << len(self)
                self.append(DeviceBuild(target, probed, key[1], guards, key[2]))
            found |= self._bits[key]
        return found

    def names(self, indexes: Iterable[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(self[index].target) for index in indexes))
