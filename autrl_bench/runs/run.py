"""A finished run: its results, and its policy to score or play again."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.factors import State
from autrl_bench.core.finite_task import scored_horizon
from autrl_bench.evaluation.evaluator import Evaluation
from autrl_bench.evaluation.rollout import Episode, stepwise
from autrl_bench.runs.factor_view import FactorView
from autrl_bench.runs.folder import RESULT
from autrl_bench.runs.migration import upgraded_result
from autrl_bench.runs.summary import summary
from autrl_bench.runs.wrapper import WithMemory
from autrl_bench.training import Training
from autrl_bench.utils.files import read_json
from autrl_bench.utils.seeding import seeded_globals


class Step(NamedTuple):
    """A played step, in the task's own words. ``state`` is what the agent saw of its memory."""

    observation: str
    state: int
    action: str
    following: str
    reward: float


class Run:
    """Each field of ``result.json`` is an attribute, such as ``steps_to_solve``."""

    def __init__(self, folder: Path, training: Callable[[], Training]) -> None:
        self.folder = folder
        self.result = upgraded_result(read_json(folder / RESULT))
        self._training = training

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("result", ()):
            return self.result[name]
        # A property that fails with an AttributeError comes here too, and should tell its own.
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.result]

    @cached_property
    def training(self) -> Training:
        """The task, the trained agent, and in ``world.memory`` the automaton that it acts on."""
        return self._training()

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton.from_dict(read_json(self.folder / "automaton.json"))

    @cached_property
    def curve(self) -> dict[str, list[Any]]:
        """A list for each column, as ``pandas.DataFrame`` takes them."""
        columns = read_json(self.folder / "curve.json")
        return {name: column for name, column in columns.items() if name != "format"}

    def evaluate(self) -> Evaluation:
        """Score the policy as the run did at its end."""
        agent, memory = self.training.agent, self.training.world.memory
        with closing(self.training.evaluator) as evaluator:
            evaluator.switch_to(self.evaluation_stream)
            if self.evaluation_episodes:
                return evaluator.repeat(agent, memory, self.evaluation_episodes)
            return evaluator.evaluate(agent, memory, True, self.evaluation_allowance)

    def play(self, seed: int = 0) -> list[Step]:
        """One episode of the greedy policy."""
        return [step for step, _ in self._played(seed)]

    def transcript(self, seed: int = 0) -> list[str]:
        """The same as a line for each step, with the memory's state as the summary names it."""
        view = FactorView(self.training.world.memory)
        return [
            f"{view.name(state)}  {step.observation} -- {step.action} --> {step.following}".lstrip()
            + f", reward {step.reward:g}" * bool(step.reward)
            for step, state in self._played(seed)
        ]

    def _played(self, seed: int) -> Iterator[tuple[Step, State]]:
        task, agent, memory = self.training.task, self.training.agent, self.training.world.memory
        with seeded_globals(seed), task.make_eval_env() as env:
            episode = Episode(env, memory, env.reset(seed=seed)[0])
            source, state = episode.seen.name, episode.state
            for _ in stepwise([episode], agent.act, scored_horizon(task)):
                action, target, seen = (
                    episode.action.name,
                    episode.seen.name,
                    state.shown,
                )
                yield Step(source, seen, action, target, episode.rewards[-1]), state
                source, state = target, episode.state

    def wrap(self, env: gym.Env[Any, Any]) -> WithMemory:
        """An environment with the run's spaces, whose observations come with the memory's state."""
        return WithMemory(env, self.training.world.memory)

    def __repr__(self) -> str:
        return summary(self.result, self.automaton, self.folder)

    def _repr_html_(self) -> str:
        pictures = [
            f'<img alt="{name}" style="max-width:min(100%,640px)" src="data:image/png;base64,'
            f'{b64encode(path.read_bytes()).decode()}">'
            for name in ("automaton", "curve")
            if (path := self.folder / f"{name}.png").exists()
        ]
        return "<br>".join([f"<pre>{escape(repr(self))}</pre>", *pictures])
