"""List the plugins, each with one line and its options. No plugin is imported.

python -m autrl_bench.list                  all of them
python -m autrl_bench.list learner rl       those of some kinds
python -m autrl_bench.list rl=q_learning    one, with each option's meaning
"""

import json
import re
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

from hydra import version
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from autrl_bench.cli.exits import short_errors
from autrl_bench.config.composition import as_override, config_loader, load_config, one_line
from autrl_bench.config.discovery import (
    BUILT_IN,
    broken_packages,
    config_folders,
    origin,
    refuse_clash,
)
from autrl_bench.config.hydra_internals import CachingConfigRepository, create_defaults_list
from autrl_bench.config.kinds import KINDS, OPTIONAL, refuse_other_kinds
from autrl_bench.utils.errors import UserError

WIDTH = 100
_BLANK = "autrl_bench_blank"
"""A config with no plugin. A file may choose for an optional group, so those come first."""


class _Catalogue:
    def __init__(self, config_dir: str | Path | None = None) -> None:
        self._loader, self._folders = config_loader(config_dir), config_folders(config_dir)
        chosen_by_files = [group for group, owner in OPTIONAL.items() if owner]
        defaults = [{group: None} for group in dict.fromkeys([*chosen_by_files, *KINDS])]
        ConfigStore.instance().store(_BLANK, {"defaults": [*defaults, "_self_"]})
        self._repository = CachingConfigRepository(self._loader.repository)

    def overview(self, group: str) -> Iterator[str]:
        """A plugin that cannot be chosen is listed with the reason."""
        yield f"{group}="
        names = self._loader.get_group_options(group)
        for folder in sorted(self._loader.list_groups(group)):
            names += [f"{folder}/{n}" for n in self._loader.get_group_options(f"{group}/{folder}")]
        column = max(map(len, names)) + 4
        for name in names:
            try:
                options, about = self._options(group, name), self._about(group, name)
            except UserError as error:
                options, about = {}, f"BROKEN: {error}"
            yield f"  {name}".ljust(column) + about
            # A space that does not break keeps each value on one line.
            words = (
                f"{key}={_as_typed(value)}".replace(" ", "\0") for key, value in options.items()
            )
            for line in wrap(" ".join(words), WIDTH - column - 2, break_on_hyphens=False):
                yield " " * (column + 2) + line.replace("\0", " ")

    def details(self, group: str, name: str) -> Iterator[str]:
        options = self._options(group, name)
        yield f"{group}={name}: {self._about(group, name)}"
        yield f"  from {self._file(f'{group}/{name}')}"
        meanings = self._meanings(group, name)
        settings = {key: f"{group}.{key}={_as_typed(value)}" for key, value in options.items()}
        column = max(map(len, settings.values()), default=0)
        for key, setting in settings.items():
            yield f"  {setting:<{column}}  {meanings.get(key, '')}".rstrip()

    def _configs(self, group: str, name: str) -> dict[str, str]:
        """The plugin's files in the order of merging, each with its package.

        Composing a whole config for each plugin would take seven times as long.
        """
        refuse_clash(self._folders, group, name)
        choice = as_override(group, name)
        try:
            overrides = OverridesParser.create().parse_overrides(choice)
            found = create_defaults_list(self._repository, _BLANK, overrides, False, False)
        except Exception as error:
            # Choosing it gives the message that a run would.
            load_config(self._loader, "config", choice)
            raise UserError(one_line(error)) from error
        # A learner's file need not name the keys that its kind has in common.
        common = {f"common/{group}": group} if self._file(f"common/{group}") else {}
        return common | {str(each.config_path): each.package or "" for each in found.defaults}

    def _options(self, group: str, name: str) -> dict[str, Any]:
        merged = OmegaConf.create({group: {}})
        try:
            for path, package in self._configs(group, name).items():
                loaded: Any = self._repository.load_config(path)
                part = loaded.config
                for key in reversed(package.split(".") if package else []):
                    part = {key: part}
                merged.merge_with(part)
        except (OmegaConfBaseException, TypeError) as error:
            raise UserError(one_line(error)) from error
        options: Any = OmegaConf.to_container(merged[group])
        if options.pop("_target_", None) is None:
            raise UserError(f"{self._file(f'{group}/{name}')} names no _target_")
        return dict(options)

    def _file(self, config: str) -> Path | None:
        return next((f for d in self._folders if (f := d / f"{config}.yaml").is_file()), None)

    def _lines(self, config: str) -> list[str]:
        file = self._file(config)
        return file.read_text("utf-8-sig").splitlines() if file else []

    def _about(self, group: str, name: str) -> str:
        """The file's first comment, and where it comes from unless it is built in."""
        comments = (line for line in self._lines(f"{group}/{name}")[:2] if line.startswith("#"))
        about = next((c.lstrip("# ") for c in comments if "@package" not in c), "")
        provider = next(
            p for d, p in self._folders.items() if (d / group / f"{name}.yaml").exists()
        )
        return about if provider == BUILT_IN else f"{about} [{origin(provider)}]".strip()

    def _meanings(self, group: str, name: str) -> dict[str, str]:
        """The comment on each key, in the last of the plugin's files that has one."""
        lines = (line for config in self._configs(group, name) for line in self._lines(config))
        return {m[1]: m[2] for line in lines if (m := re.match(r" *(\w+):.*?\s# (.*)", line))}


def _as_typed(value: Any) -> str:
    """As on the command line, but cut short where it is as long as a map."""
    if isinstance(value, str) and re.fullmatch(r"[\w.:-]+", value):
        return value
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = re.sub(r'"([A-Za-z_]\w*)"', r"\1", text)
    return text if len(text) <= 40 and "\\n" not in text else "..."


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(
        "python -m autrl_bench.list",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("wanted", nargs="*", default=[*KINDS], metavar="KIND[=NAME]")
    parser.add_argument("--config-dir", "-cd", help="the folder of your own plugins' configs")
    args = parser.parse_intermixed_args(argv)
    with short_errors():
        version.setbase("1.3")
        catalogue, parts = _Catalogue(args.config_dir), []
        for wanted in args.wanted:
            group, _, name = wanted.lstrip("+").partition("=")
            refuse_other_kinds([group])
            lines = catalogue.details(group, name) if name else catalogue.overview(group)
            parts.append("\n".join(lines))
        print(*parts, sep="\n\n")
        for problem in broken_packages():
            print(f"warning: {problem}", file=sys.stderr)


if __name__ == "__main__":
    main()
