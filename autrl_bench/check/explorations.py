"""What every exploration promises, tried under an agent whose greedy action is always 0."""

from collections.abc import Iterator

from autrl_bench.automata.automaton import Automaton
from autrl_bench.check.findings import Doubt, Subject, require
from autrl_bench.check.probes import Errand, errands, new_world
from autrl_bench.core.learner import Prior
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.planning.value_iteration import Planner
from autrl_bench.utils.errors import UserError, brief
from autrl_bench.utils.seeding import seeded_globals

STEPS = 200


class _Trial:
    def __init__(self, subject: Subject, task: Task, seed: int) -> None:
        prior = Prior(Automaton.trivial())
        self.world = new_world(task, prior, max_states=3, budget=10**6, seed=seed)
        self._env, self._over = self.world.make_env(), True
        self._exploration = subject.make(task)
        self._exploration.setup(self.world, self._env, Planner(self.world))
        require(not self.world.steps, "setup() took steps. Leave them to the agent.")

    def choices(self, steps: int = STEPS) -> list[int | None]:
        return [self._step() for _ in range(steps)]

    def adopt(self, automaton: Automaton) -> None:
        memory = self.world.memory
        self.world.adopt(Memory.of(memory.vocabulary, memory.alphabet, automaton))
        self._exploration.automaton_changed()

    def _step(self) -> int | None:
        if self._over:
            self._env.reset()
        before, n_actions = self.world.steps, self.world.n_actions
        choice = self._exploration.choose()
        require(self.world.steps == before, "choose() took a step. Return the action instead.")
        require(
            choice is None or (hasattr(choice, "__index__") and 0 <= choice < n_actions),
            f"choose() returned {brief(choice)}. Give None, or an action from 0 to n_actions - 1.",
        )
        self._over = any(self._env.step(choice or 0)[2:4])
        return choice


def _trials(subject: Subject, seed: int = 0) -> Iterator[_Trial]:
    """One on each form of the errand that ``setup`` accepts."""
    refusals = []
    for task in (tasks := errands()):
        try:
            trial = _Trial(subject, task, seed)
        except UserError as refusal:
            refusals.append(refusal)
        else:
            yield trial
    if len(refusals) == len(tasks):
        raise Doubt(f"Not checked, as setup() refuses each of the checker's tasks: {refusals[0]}")


def chooses_actions(subject: Subject) -> None:
    """It gives an action or None for each step, in every space that it does not refuse."""
    choices = [choice for trial in _trials(subject) for choice in trial.choices()]
    if all(choice is None for choice in choices):
        raise Doubt(f"It left each of {len(choices):,} steps to the agent, so it explores nothing.")


def deterministic(subject: Subject) -> None:
    """The seed decides its choices."""

    def choices(outside: int) -> list[int | None]:
        with seeded_globals(outside):
            return next(_trials(subject)).choices()

    require(choices(0) == choices(1), "Two runs with one seed differ. Draw from world.rng alone.")


def follows_the_automaton(subject: Subject) -> None:
    """It goes on when the automaton grows or shrinks, also within an episode."""
    trial = next(_trials(subject))
    for automaton in (Errand().true_automaton(), Automaton.trivial()):
        trial.choices(51)
        trial.adopt(automaton)
    trial.choices(50)


CHECKS = (chooses_actions, deterministic, follows_the_automaton)
