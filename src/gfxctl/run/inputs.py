"""What a run can read: its flags, the environment, the config, the data and the machines."""

import os.path
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import parse_os
from gfxctl.errors import contradiction
from gfxctl.host.fleet import Fleet, live_fleet
from gfxctl.host.system import System
from gfxctl.run.config.keys import Config
from gfxctl.run.config.reading import config_places, find_config, load_config

if TYPE_CHECKING:
    from gfxctl.host.software.rocm import RocmInstall


class Options(NamedTuple):
    """The flags that commands share, as the user gave them."""

    rocm: str | None = None
    pytorch: str | None = None
    sysroot: Path | None = None
    saved: tuple[str, ...] = ()  # --from
    config: Path | None = None
    no_config: bool = False
    installed: bool = False
    compiler: str | None = None
    os: str | None = None
    project: Path | None = None  # where the search for a config starts, if not the working folder


class Inputs:
    """Each is read when it is first needed, and never changes."""

    def __init__(
        self,
        options: Options,
        env: Mapping[str, str],
        parent: "Inputs | None" = None,
        nodes: Fleet | None = None,
    ) -> None:
        """With a `parent` it reads nothing again. `nodes` are the machines that it is about."""
        for clash, first, second in (
            (options.saved and options.sysroot, "--from", "--sysroot"),
            (options.saved and options.installed, "--from", "--installed"),
            (options.config and options.no_config, "--config", "--no-config"),
        ):
            if clash:
                raise contradiction(first, second)
        if options.os is not None:  # refused whether or not the answer would depend on it
            parse_os(options.os, "--os")
        self.options: Final = options
        self.env: Final = env
        self.system: Final[System] = parent.system if parent else System.at(options.sysroot, env)
        self._parent, self._nodes = parent, nodes

    def part(self, options: Options | None = None, nodes: Fleet | None = None) -> "Inputs":
        return Inputs(options or self.options, self.env, self, nodes)

    @cached_property
    def fleet(self) -> Fleet:
        """The saved machines under --from, else this one."""
        if self._parent:
            return self._nodes or self._parent.fleet
        if not self.options.saved:
            return live_fleet(self.system)
        from gfxctl.host.cluster.saved import read_saved

        return read_saved(self.options.saved)

    @cached_property
    def rocm(self) -> "RocmInstall | None":
        """This machine's. The search reads many files."""
        from gfxctl.host.software.rocm import find_rocm

        return self._parent.rocm if self._parent else find_rocm(self.system)

    @cached_property
    def config(self) -> Config:
        if self._parent:
            return self._parent.config
        if self.options.config:
            return load_config(self.options.config)
        return find_config(self._folder) if self._folder else Config()

    @cached_property
    def catalog(self) -> Catalog:
        return self._parent.catalog if self._parent else Catalog(additions=self.config.additions)

    @property
    def config_if_read(self) -> Config:
        return self.config if "config" in vars(self._parent or self) else Config()

    @property
    def paths(self) -> set[str]:
        """Every file and folder that has been looked at, whether or not it exists."""
        places = (
            config_places(self._folder) if self._folder else filter(None, [self.options.config])
        )
        return {*map(str, places), *self.system.looked_at}

    @cached_property
    def _folder(self) -> Path | None:
        """Where the search for a config starts."""
        try:
            if self.options.no_config or self.options.config:
                return None
            project = self.options.project
            return Path(os.path.realpath(project)) if project else Path.cwd()
        except FileNotFoundError:  # a deleted working folder is in no project
            return None
