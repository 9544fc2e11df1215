"""The exploration interface: which steps of training leave the agent's policy, and for what."""

from abc import ABC, abstractmethod
from typing import ClassVar

from autrl_bench.core.agent import Agent
from autrl_bench.core.world import ProductEnv, World
from autrl_bench.planning.value_iteration import Planner
from autrl_bench.utils.errors import UserError, called


class Exploration(ABC):
    """Subclass this; its constructor's arguments are the plugin's options."""

    privileges: ClassVar[tuple[str, ...]] = ()
    """What it is told of the task: see ``Task.privileged``. Each arrives as a keyword argument."""

    directed: ClassVar[bool] = False
    """Whether it seeks out untried actions by a model, so that the agent needs no optimism."""

    @abstractmethod
    def setup(self, world: World, env: ProductEnv, planner: Planner) -> None:
        """Start afresh in the agent's environment. Raise ``UserError`` if this world cannot work.

        It is called again if the agent moves to another ``world.view``.
        """

    @abstractmethod
    def choose(self) -> int | None:
        """The action for the next step of ``env``, or None for the agent's greedy one."""

    def automaton_changed(self) -> None:  # noqa: B027
        """``world.memory`` is new, so ``env.state`` means something else."""

    @property
    def variant(self) -> str:
        """A few words that name it in results."""
        return f"exploration by {type(self).__name__}"


class ExploringAgent(Agent):
    """An agent that sets up ``exploration``, asks it before each step, and tells it of changes."""

    exploration: Exploration

    def explore_by(self, exploration: Exploration | None) -> None:
        """Called before ``setup``, with None if the run names no exploration."""
        if exploration is None:
            raise UserError(f"{called(self)} needs an exploration: add exploration=NAME")
        self.exploration = exploration


def equip(agent: Agent, exploration: Exploration | None) -> None:
    """Hand the exploration to the agent. One that the agent would ignore is refused."""
    if isinstance(agent, ExploringAgent):
        agent.explore_by(exploration)
    elif exploration is not None:
        raise UserError(f"{called(agent)} explores by its own policy: leave out exploration=")
