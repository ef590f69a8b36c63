"""The runs of gfxctl that the page's commands stand for."""

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Os
from gfxctl.host.fleet import Fleet
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from gfxctl.verdicts.timeline import releases_in_order


class Runs:
    """Each has the project's config, and nothing of this machine or its environment."""

    def __init__(self, inputs: Inputs) -> None:
        self.catalog, self._inputs = inputs.catalog, inputs
        self._made: dict[Options, Inquiry] = {}

    def at(self, os: Os, rocm: str | None = None, pytorch: str | None = None) -> Inquiry:
        """The run with these flags. It is about saved machines, of which there are none."""
        options = Options(rocm, pytorch, saved=("nothing",), os=os)
        if options not in self._made:
            nodes = Fleet((), is_saved=True)
            self._made[options] = Inquiry(Inputs(options, {}, self._inputs, nodes))
        return self._made[options]


def release_names(catalog: Catalog, axis: str) -> list[str]:
    return [catalog.releases(axis).name(each) for each in releases_in_order(catalog, axis)]
