"""The agent interface: any RL algorithm, trained a round at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from autrl_bench.core.world import World
from autrl_bench.utils.arrays import Ints
from autrl_bench.utils.errors import UserError, brief, called

Policy = Callable[[Sequence[Any], Ints, Any], tuple[Ints, Any]]
"""As ``Agent.act``."""


class Agent(ABC):
    """Subclass this; its constructor's arguments are the plugin's options."""

    privileges: ClassVar[tuple[str, ...]] = ()
    """What it is told of the task: see ``Task.privileged``. Each arrives as a keyword argument."""

    recurrent: bool = False
    """Whether ``act`` depends on ``hidden``. Other policies can be scored exactly."""

    acts_at_random: ClassVar[bool] = False
    """Whether its policy is the uniformly random one, which is scored without calling ``act``."""

    @abstractmethod
    def setup(self, world: World) -> None:
        """Get ready, without taking a step. Raise ``UserError`` if this world cannot work."""

    @abstractmethod
    def train(self) -> None:
        """One round: take steps in environments from ``world.make_env()``, and update the policy.

        Refits and evaluations happen between rounds, and an episode may span several. The step
        past the budget raises ``BudgetSpent``: let it pass.
        """

    @abstractmethod
    def automaton_changed(self) -> None:
        """``world.memory`` is new, so states mean something else. See ``ProductEnv.observe``."""

    @abstractmethod
    def act(self, observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
        """The greedy actions for a batch of observations and automaton states, and ``hidden``.

        ``hidden`` is None at the episodes' first step, and then what the last call returned; the
        batch keeps its size and order. This must not change what training does next.
        """

    @abstractmethod
    def save(self) -> dict[str, NDArray[Any]]:
        """The policy, as numeric arrays. This must not change what training does next."""

    @abstractmethod
    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """After ``setup``: act as the agent that saved these did."""

    def save_training(self) -> dict[str, NDArray[Any]]:
        """For a checkpoint: the policy, and whatever else training needs, such as an optimiser."""
        return self.save()

    def load_training(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Get ready to ``train`` on from what ``save_training`` gave, in new episodes.

        The world has its experience and memory back, and ``automaton_changed`` has been called if
        that memory is not the one that ``setup`` saw.
        """
        self.load(arrays)

    @property
    def plays_cautiously(self) -> bool:
        """Whether its policy is ``Model.cautious``, whose way of breaking ties can save memory."""
        return False

    @property
    def variant(self) -> str:
        """A few words on the settings that change what kind of method this is."""
        return ""


def checked_policy(agent: Agent, n_actions: int) -> Policy:
    """The agent's ``act``, with its answers checked."""

    def act(observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
        answer = agent.act(observations, states, hidden)
        if not isinstance(answer, tuple) or len(answer) != 2:
            problem = f"must return (actions, hidden), not {brief(answer)}"
        elif (actions := np.asarray(answer[0])).shape != (len(observations),):
            problem = (
                f"returned actions of shape {actions.shape} for {len(observations)} observations:"
                " give one for each"
            )
        elif actions.dtype.kind not in "iu":
            problem = f"must return whole numbers as actions, not {brief(answer[0])}"
        elif actions.min() < 0 or actions.max() >= n_actions:
            wrong = actions.min() if actions.min() < 0 else actions.max()
            problem = (
                f"chose an action that the task does not have: {wrong}, of 0 to {n_actions - 1}"
            )
        else:
            return actions, answer[1]
        raise UserError(f"{called(agent)}.act {problem}")

    return act
