"""A config checked in full and turned into a ``Training``, before any step is taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Lt
from numpy.random import default_rng

from autrl_bench.config.composition import plain
from autrl_bench.config.instantiate import as_node, build, locate, of_kind
from autrl_bench.config.kinds import KINDS, groups_of
from autrl_bench.config.options import checked_options
from autrl_bench.evaluation.criterion import Target
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.inference.schedule import Relearning
from autrl_bench.runs.held_out import held_out_evaluators
from autrl_bench.training import Training
from autrl_bench.utils.errors import UserError

_IN_RESULTS = {"rl": "agent", "memory": "memory_kind"}


@dataclass(kw_only=True)
class WandbSettings:
    mode: Literal["offline", "online", "disabled"]
    project: str
    entity: str | None
    group: str | None


@dataclass(kw_only=True)
class Settings:
    """The top-level keys of ``config.yaml``, which says what each means."""

    seed: Annotated[int, Ge(0)]
    budget: Annotated[int, Ge(1), Le(2**31 - 1)]
    gamma: Annotated[float, Gt(0), Lt(1)]
    solved_score: Annotated[float, Gt(0), Le(1)]
    solved_success: Annotated[float, Gt(0), Le(1)] | None
    solved_return: float | None
    stop_when_solved: bool
    eval_spacing: Annotated[float, Ge(1)]
    label: str | int | None
    animation: bool
    stale: Literal["stop", "rerun", "keep"]
    checkpoint_seconds: Annotated[float, Ge(0)] | None
    objective: Literal["steps", "return"]
    held_out: dict[str | int, dict[str, Any]]
    relearn: dict[str, Any]
    wandb: dict[str, Any]

    @property
    def stated_target(self) -> Target | None:
        if self.solved_success is not None and self.solved_return is not None:
            raise UserError("set solved_success or solved_return, not both")
        if self.solved_success is not None:
            return Target("success_rate", self.solved_success)
        if self.solved_return is not None:
            return Target("undiscounted_return", self.solved_return)
        return None


@dataclass(frozen=True)
class Assembly:
    config: dict[str, Any]
    settings: Settings
    relearning: Relearning
    wandb: WandbSettings
    plugins: dict[str, Any]
    privileges: dict[str, list[str]]
    """What each group's plugin is told of the task, for those that are told anything."""
    held_out: dict[str, Evaluator]
    continued_at: tuple[int, ...] = ()
    """The steps at which the run was taken up again from a checkpoint."""

    @cached_property
    def training(self) -> Training:
        self.plugins["task"].discount_by(self.settings.gamma)
        return Training(
            self.plugins["task"],
            self.plugins["learner"],
            self.plugins["rl"],
            self.plugins["alphabet"],
            self.relearning,
            exploration=self.plugins.get("exploration"),
            kinds=_each(self.plugins.get("memory", [])),
            seed=self._seed,
            budget=self.settings.budget,
            solved_score=self.settings.solved_score,
            stated_target=self.settings.stated_target,
            stop_when_solved=self.settings.stop_when_solved,
            eval_spacing=self.settings.eval_spacing,
        )

    @property
    def _seed(self) -> int:
        """Each part of a continued run has its own, or it would meet the same luck again."""
        if not self.continued_at:
            return self.settings.seed
        return int(default_rng([self.settings.seed, *self.continued_at]).integers(2**31))

    @property
    def names(self) -> dict[str, str | None]:
        """Each group's plugin if it has one, under the words that results and W&B use."""
        nodes = {_IN_RESULTS.get(g, g): self.config.get(g, {}) for g in KINDS}
        return {word: node.get("_name_", node.get("_target_")) for word, node in nodes.items()}


def assemble(config: Mapping[Any, Any], objects: Mapping[str, Any] | None = None) -> Assembly:
    """``objects`` are plugins built by the caller, which take the place of their groups."""
    assembly = build_plugins(config, objects)
    _ = assembly.training  # Wiring them up refuses a combination that cannot work.
    return assembly


def build_plugins(config: Mapping[Any, Any], objects: Mapping[str, Any] | None = None) -> Assembly:
    """As ``assemble``, but the agent is not yet set up."""
    plugins = {group: of_kind(plugin, group) for group, plugin in (objects or {}).items()}
    values = plain(config) | {group: as_node(plugin) for group, plugin in plugins.items()}
    general = {key: value for key, value in values.items() if key not in KINDS}
    settings = Settings(**checked_options(Settings, general))
    relearning = Relearning(**checked_options(Relearning, settings.relearn, "relearn."))
    wandb = WandbSettings(**checked_options(WandbSettings, settings.wandb, "wandb."))

    privileges = {}
    for group in groups_of(values):
        sources = []
        if group not in plugins:
            plugins[group] = build(values.get(group, {}), group, plugins.get("task"))
            sources.append(locate(values[group]["_target_"]))
        sources += _each(plugins[group])
        if told := {name for source in sources for name in getattr(source, "privileges", ())}:
            privileges[group] = sorted(told)
    labelled = any("labelling" in told for told in privileges.values())
    held_out = held_out_evaluators(values, plugins["task"], labelled, settings.seed, settings.gamma)
    return Assembly(values, settings, relearning, wandb, plugins, privileges, held_out)


def _each(plugin: Any) -> list[Any]:
    return list(plugin) if isinstance(plugin, list | tuple) else [plugin]
