"""What the modeller asks of each way of fitting a memory."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from autrl_bench.core.learner import Limit, Status
from autrl_bench.core.memory import Memory
from autrl_bench.utils.compilation import clocks


@dataclass(frozen=True)
class Inferred:
    memory: Memory
    status: Status | None = None
    """None if the learner was not needed."""
    limit: Limit | None = None
    errors: int = 0
    """The training rewards that stay mispredicted."""
    undecided: bool = False
    """Whether more steps could change the fit of the rewards, even with no misprediction."""
    outcomes_sure: bool = False
    """Whether the memory leaves nothing else to chance, so that the next surprise is news."""


class Inference(ABC):
    @abstractmethod
    def fit(self, rewards: bool, outcomes: bool) -> Inferred:
        """A memory for all steps so far. The arguments say what has been mispredicted."""

    @abstractmethod
    def restore(self, saved: dict[str, Any]) -> Memory:
        """The memory whose ``to_dict`` gave this."""

    def view_is_stale(self) -> bool:
        """Whether the next fit would change which fields are dropped as noise."""
        return False


class Stopwatch:
    """Adds up the CPU time within its ``with`` blocks."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._started = clocks()[1]

    def __exit__(self, *_: object) -> None:
        self.seconds += clocks()[1] - self._started
