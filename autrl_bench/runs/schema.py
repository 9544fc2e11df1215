"""What ``result.json`` and ``curve.json`` hold, for those who write them and those who read them.

docs/runs.md describes each field. Pass a stored result through ``upgraded_result`` first.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from autrl_bench.pictures.reading import Reading


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Config(Stored):
    """The settings that readers rely on. All others are kept as they are."""

    model_config = ConfigDict(extra="allow")
    seed: int
    budget: PositiveInt
    task: dict[str, Any]
    learner: dict[str, Any]
    rl: dict[str, Any]


class HeldOut(Stored):
    """The final policy on a task that it was not trained on."""

    score: float | None
    mean_return: float
    undiscounted_return: float
    standard_error: float | None = None


class Findings(Stored):
    """The fields that one seed and one version of the code decide. None is unknown, or absent."""

    steps_to_solve: PositiveInt | None
    stayed_solved: bool | None = None
    lasting_steps_to_solve: PositiveInt | None = None
    passing_since: PositiveInt | None = None
    final_score: float | None
    final_return: float
    final_undiscounted_return: float | None = None
    standard_error: float | None = None
    undiscounted_standard_error: float | None = None
    evaluation_episodes: int | None = None
    evaluation_allowance: int | None = None
    evaluation_stream: int = 0
    success_rate: float | None
    random_score: float | None = None
    random_return: float | None = None
    random_undiscounted_return: float | None = None
    random_success_rate: float | None = None
    random_undiscounted_standard_error: float | None = None
    best_memoryless_score: float | None = None
    found_memoryless_score: float | None = None
    held_out: dict[str, HeldOut] = Field(default_factory=dict)
    env_steps: PositiveInt
    stopped_early: bool
    continued_at: list[int] = Field(default_factory=list)
    automaton_states: PositiveInt
    automaton_edges: int
    automaton_counters: int = 0
    other_factors: list[str] = Field(default_factory=list)
    memory: Reading | None = None
    automaton_alphabet: str | None = None
    legend: dict[str, str] = Field(default_factory=dict)
    refits: int
    refits_at_limit: int
    learner_status: str | None = None
    learner_limit: str | None = None
    failure: str | None
    quality: dict[str, Any]
    task: str | None = None
    learner: str | None = None
    agent: str | None = None
    alphabet: str | None = None
    exploration: str | None = None
    memory_kind: str | None = None
    learner_variant: str
    agent_variant: str
    privileges: dict[str, list[str]]
    gamma: float
    solved_score: float
    solved_success: float | None = None
    solved_return: float | None = None
    solved_rule: Literal["held", "three_in_a_row"]
    label: str | int | None = None
    seed: int | None = None
    budget: PositiveInt | None = None


class Result(Findings):
    """The whole file. Fields that no reader relies on are kept as they are."""

    model_config = ConfigDict(extra="allow")
    learner_seconds: float
    train_cpu_seconds: float
    versions: dict[str, str]
    code: dict[str, str]
    config: Config


class Curve(Stored):
    """A column is None if the run's release did not record it."""

    env_steps: Annotated[list[PositiveInt], Field(min_length=1)]
    episodes: list[int] | None = None
    score: list[float] | list[None]
    mean_return: list[float]
    undiscounted_return: list[float] | None = None

    @model_validator(mode="after")
    def _in_step(self) -> Self:
        lengths = {len(column) for _, column in self if column is not None}
        if len(lengths) > 1 or self.env_steps != sorted(self.env_steps):
            raise ValueError("its columns are out of step")
        return self
