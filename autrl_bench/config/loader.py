"""Hydra's loader, with two rules of ours for what users write."""

import re
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_search_path import ConfigSearchPath
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from autrl_bench.config.discovery import BUILT_IN
from autrl_bench.config.hydra_internals import ConfigLoaderImpl, ConfigRepository, FileConfigSource
from autrl_bench.config.quoting import is_respelled


class Loader(ConfigLoaderImpl):
    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self.repository = _Repository(search_path)

    def load_configuration(
        self, config_name: str | None, overrides: list[str], *args: Any, **kwargs: Any
    ) -> DictConfig:
        """A key within a task's option, as in ``task.kwargs.n=3``, needs no plus to be new."""
        overrides = [re.sub(r"^(?=task\.\w+\.[^=]+=)", "++", each) for each in overrides]
        return super().load_configuration(config_name, overrides, *args, **kwargs)


class _Repository(ConfigRepository):
    def initialize_sources(self, config_search_path: ConfigSearchPath) -> None:
        super().initialize_sources(config_search_path)
        for place, source in enumerate(self.sources):
            if source.scheme() == "file" and source.provider != BUILT_IN:
                self.sources[place] = _UserFiles(source.provider, source.path)


class _UserFiles(FileConfigSource):
    """Keeps the names in a task's ``edges`` as they were typed, as ``as_typed`` does."""

    def load_config(self, config_path: str) -> ConfigResult:
        result = super().load_config(config_path)
        read: Any = OmegaConf.to_container(result.config)
        if edges := _edges(read):
            text = Path(self.path, self._normalize_file_name(config_path)).read_text("utf-8")
            # This loader makes nothing but strings, lists and dictionaries.
            for edge, typed in zip(edges, _edges(yaml.load(text, yaml.BaseLoader)), strict=False):
                if isinstance(edge, list):
                    names = zip(edge[:3], typed, strict=False)
                    edge[:3] = [word if is_respelled(name, word) else name for name, word in names]
            result.config = OmegaConf.create(read)
        return result


def _edges(config: Any) -> list[Any]:
    """Those of a task's own file, or of one that sets ``task``."""
    for key in ("task", "edges"):
        if isinstance(config, dict):
            config = config.get(key, config)
    return config if isinstance(config, list) else []
