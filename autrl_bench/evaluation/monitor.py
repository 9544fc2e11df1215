"""When a run is evaluated, and when it counts as solved."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from autrl_bench.core.agent import Agent
from autrl_bench.core.world import World
from autrl_bench.evaluation.criterion import Stretch
from autrl_bench.evaluation.evaluator import Evaluation, Evaluator
from autrl_bench.utils.errors import UserError, called

LEAST_ALLOWANCE = 20_000
UNSCORED_EPISODES = 2
"""Without a target, this many training episodes end between evaluations, which sample 16 each."""


@dataclass(frozen=True)
class CurvePoint:
    env_steps: int
    episodes: int
    """How many training episodes had ended."""
    score: float | None
    mean_return: float
    undiscounted_return: float
    success_rate: float | None
    automaton_states: int


class Monitor:
    """Evaluates after the first round that ends ``spacing`` times as far in as the last one did.

    It also evaluates as soon as a passing score would have held for long enough. A sampled one
    must then pass on fresh episodes too, since those that began the stretch may have been lucky.
    """

    def __init__(
        self,
        world: World,
        agent: Agent,
        evaluator: Evaluator,
        *,
        spacing: float,
        stop_when_solved: bool,
        listeners: Sequence[Callable[[CurvePoint], None]],
    ) -> None:
        self.curve: list[CurvePoint] = []
        self.steps_to_solve: int | None = None
        """The start of the first stretch that held."""
        self.stretch: Stretch | None = None
        """The one under way, if the last score passed."""
        self.on_round: list[Callable[[], None]] = []
        """Called between rounds, when agent, memory and curve are in step."""
        self._world, self._agent, self._evaluator = world, agent, evaluator
        self._spacing, self._stop_when_solved = spacing, stop_when_solved
        self._listeners = listeners
        self._steps, self._episodes_noted = 0, 0
        self._fresh: dict[int, Evaluation] = {}

    @property
    def seen_enough(self) -> bool:
        return self._stop_when_solved and self.steps_to_solve is not None

    @property
    def finished(self) -> bool:
        return self.seen_enough or self._world.steps >= self._world.budget

    @property
    def lasting_steps_to_solve(self) -> int | None:
        """The start of the stretch under way, if it has held."""
        return self.stretch.steps if self.stretch and self.stretch.confirmed else None

    @property
    def stayed_solved(self) -> bool | None:
        if self.steps_to_solve is None:
            return None
        return self.lasting_steps_to_solve == self.steps_to_solve

    @property
    def allowance(self) -> int:
        """Steps that the final evaluation may spend on precision: as many as training took."""
        return max(self._world.steps, LEAST_ALLOWANCE)

    def after_round(self) -> None:
        if self._world.steps == self._steps:
            raise UserError(f"{called(self._agent)}.train took no step in its round")
        self._steps = self._world.steps
        if not self.curve or self._scheduled(self.curve[-1]) or self._confirmation_due():
            result = self._evaluate(final=False)
            if result.passes and result.episodes and self._confirmation_due():
                result = self._on_fresh_episodes()
            self._record(result)
        if self.stretch and self._confirmation_due():
            self.stretch.confirmed = True
            self.steps_to_solve = self.steps_to_solve or self.stretch.steps
        for listener in self.on_round:
            listener()

    def save(self) -> dict[str, Any]:
        return {
            "curve": [asdict(point) for point in self.curve],
            "steps_to_solve": self.steps_to_solve,
            "stretch": self.stretch and asdict(self.stretch),
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Go on from ``save``, in a world that has its experience back."""
        self.curve += [CurvePoint(**point) for point in saved["curve"]]
        self.steps_to_solve, self._steps = saved["steps_to_solve"], self._world.steps
        self.stretch = saved["stretch"] and Stretch(**saved["stretch"])

    def final(self) -> Evaluation:
        """Score the last policy. No update need have preceded this, so it confirms nothing."""
        evaluation = self._on_fresh_episodes()
        if not self.curve or self.curve[-1].env_steps < self._world.steps:
            self._record(evaluation)
        elif not evaluation.passes:
            self.stretch = None
        return evaluation

    def _on_fresh_episodes(self) -> Evaluation:
        """Later evaluations replay these episodes, so a policy that fails gets no second try."""
        if (steps := self._world.steps) not in self._fresh:
            if self._evaluator.target:
                self._evaluator.switch_to(steps)
            self._fresh = {steps: self._evaluate(final=True)}
        return self._fresh[steps]

    def _evaluate(self, final: bool) -> Evaluation:
        returns = self._world.experience.returns
        self._evaluator.allow_for(returns[self._episodes_noted :])
        self._episodes_noted = len(returns)
        return self._evaluator.evaluate(self._agent, self._world.memory, final, self.allowance)

    @property
    def _progress(self) -> tuple[int, int]:
        return self._world.steps, len(self._world.experience.returns)

    def _scheduled(self, last: CurvePoint) -> bool:
        steps, episodes = self._progress
        affordable = bool(self._evaluator.target) or episodes >= last.episodes + UNSCORED_EPISODES
        return affordable and steps >= self._spacing * last.env_steps

    def _confirmation_due(self) -> bool:
        stretch = self.stretch
        return bool(stretch and not stretch.confirmed and stretch.long_enough(*self._progress))

    def _record(self, result: Evaluation) -> None:
        point = CurvePoint(
            *self._progress,
            score=result.score,
            mean_return=result.mean_return,
            undiscounted_return=result.undiscounted_return,
            success_rate=result.success_rate,
            automaton_states=self._world.memory.published().n_states,
        )
        self.curve.append(point)
        self.stretch = (self.stretch or Stretch(*self._progress)) if result.passes else None
        for listener in self._listeners:
            listener(point)
