"""Every answer that the page shows, worked out here so that its script only looks them up.

A GPU has a row of cells for each component (see cells.py), and a row of advice for each package and
program (see installs.py), on each of `systems`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE, OSES, Component
from gfxctl.data.rows import data_date
from gfxctl.reports.page.cells import VerdictRows
from gfxctl.reports.page.installs import AdviceRows
from gfxctl.reports.page.pools import BlankProduct, Pools
from gfxctl.reports.page.runs import Runs, release_names
from gfxctl.run.inputs import Inputs
from gfxctl.target import Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.timeline import releases_in_order, rocm_to_ask_at
from gfxctl.verdicts.ways.choosing import named_in_ways

_Json = dict[str, object]


def contents(inputs: Inputs) -> _Json:
    page = _Contents(inputs)
    return {
        "date": data_date(),
        "systems": OSES,
        "os": inputs.config.versions.os or "linux",  # the one that is shown first
        "config": _config(inputs),
        "axes": {axis: page.axis(axis) for axis in page.axes},
        "components": list(map(page.component, page.components)),
        "subjects": page.subjects(),
        "targets": page.targets(),
        "products": page.products(),
        **{name: list(pool) for name, pool in vars(page.pools).items()},
    }


def _config(inputs: Inputs) -> _Json | None:
    """The file's name goes in, but not its folder, which is this machine's."""
    config = inputs.config
    if config.path is None:
        return None
    rocm, pytorch = config.versions.rocm or config.versions.pytorch_rocm, config.versions.pytorch
    is_by_label = bool(rocm and not config.versions.rocm)  # as in pytorch = "2.8.0+rocm6.4"
    return {
        "name": config.path.name,
        "flags": ["--config", config.path.name] if inputs.options.config else [],
        "hasFacts": any(inputs.catalog.additions),
        "rocm": rocm and inputs.catalog.releases("rocm").name(rocm),
        "hasRocmByLabel": is_by_label,
        "pytorch": pytorch and inputs.catalog.releases("pytorch").name(pytorch),
    }


class _Contents:
    def __init__(self, inputs: Inputs) -> None:
        self._catalog, self._runs, self.pools = inputs.catalog, Runs(inputs), Pools()
        self._cells = VerdictRows(self._runs, self.pools)
        self._installs = AdviceRows(self._runs, self.pools)
        self.components = self._catalog.components()
        self.axes = dict.fromkeys(["rocm", "pytorch", *(each.axis for each in self.components)])
        # Each package's and program's id, by the name that `gfxctl recommend` takes for it.
        self._subjects = {title.lower(): name for name, title in self._installs.titles.items()}

    def axis(self, axis: str) -> _Json:
        catalog = self._catalog
        if axis == HARDWARE:
            return {"title": "Target", "releases": []}
        described: _Json = {
            "title": catalog.releases(axis).title,
            "releases": release_names(catalog, axis),
        }
        if axis not in ("rocm", "pytorch"):
            return described
        usual = (getattr(self._runs.at(os).versions, axis).version for os in OSES)
        described["usual"] = list(map(catalog.releases(axis).name, usual))
        if axis == "rocm":
            return described
        versions = releases_in_order(catalog, axis)
        rocm = [[str(rocm_to_ask_at(catalog, each, os)) for each in versions] for os in OSES]
        return {**described, "rocm": rocm}

    def component(self, component: Component) -> _Json:
        run = self._runs.at("linux")
        axes = {each.component.axis for each in run.resolver.scope(Question(component.name)).parts}
        return {
            "name": component.name,
            "title": component.title,
            "summary": component.summary,
            "axis": component.axis,
            "isProjects": self._catalog.is_added(component),
            "usual": [self._cells.usual(component, os) for os in OSES],
            # Across ROCm's releases, `gfxctl history` sets the config's PyTorch aside.
            "followsHistory": component.axis != "rocm"
            or not (run.versions.stated_pytorch and axes - {"rocm", HARDWARE}),
        }

    def subjects(self) -> list[_Json]:
        packages = self._catalog.packages()
        return [
            {
                "name": name,
                "title": self._installs.titles[subject],
                "isProgram": subject not in packages,
                "axes": self._installs.axes(subject),
            }
            for name, subject in self._subjects.items()
        ]

    def targets(self) -> list[_Json]:
        catalog = self._catalog
        answers = self._answers([Target(name) for name in catalog.processors], self.components)
        return [
            {
                "name": name,
                "architecture": processor.architecture,
                "isProjects": name in catalog.additions.processors,
                "also": [*processor.aliases, *_other_names(catalog, name)],
                **about,
            }
            for (name, processor), about in zip(catalog.processors.items(), answers, strict=True)
        ]

    def products(self) -> list[_Json]:
        """Those that the data treats alike are of one kind, and are worked out once."""
        catalog, singled_out = self._catalog, named_in_ways(self._catalog)
        by_product = [each for each in self.components if catalog.by_product(each.name)]
        lists = [span for each in by_product for span in catalog.by_product(each.name)]
        kinds: dict[Hashable, Target] = {}
        kind_of = {}
        for target in catalog.processors:
            for name in catalog.products.get(target, ()):
                own = name if name in singled_out else None
                kind = (target, own, *(span.status_of(name) for span in lists))
                kinds.setdefault(kind, Target(target, products=(BlankProduct(name),)))
                kind_of[name, target] = kind
        answers = dict(zip(kinds, self._answers(list(kinds.values()), by_product), strict=True))
        return [
            {"name": name, "target": target, "also": [], **answers[kind]}
            for (name, target), kind in kind_of.items()
        ]

    def _answers(self, gpus: Sequence[Target], components: Sequence[Component]) -> list[_Json]:
        cells, installs, packages = self._cells, self._installs, self._catalog.packages()
        rows = {each.name: [cells.rows(each, os, gpus) for os in OSES] for each in components}
        advice = {
            name: [installs.rows(subject, os, gpus) for os in OSES]
            for name, subject in self._subjects.items()
        }
        return [
            {
                "rows": {name: [on[index] for on in systems] for name, systems in rows.items()},
                "advice": {name: [on[index] for on in systems] for name, systems in advice.items()},
                "ways": {
                    name: [installs.unlimited(subject, os, gpu) for os in OSES]
                    for name, subject in self._subjects.items()
                    if subject not in packages
                },
            }
            for index, gpu in enumerate(gpus)
        ]


def _other_names(catalog: Catalog, target: str) -> Iterator[str]:
    """Its chips, series and PCI ids. A device that is named as a product is left to the product."""
    yield from catalog.product_names.others.get(target, ())
    for device, (own, _, name) in chips.devices().items():
        if own == target:
            yield f"1002:{device.removeprefix('0x')}"
            found = catalog.product_names.find(name) if name else None
            if name and not (found and found.product):
                yield name
