"""What every agent promises, tried on a small errand with its true automaton."""

import io
from collections.abc import Callable
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.check.findings import Doubt, Skip, Subject, Unmet, crash, require
from autrl_bench.check.probes import Errand, errands, new_world
from autrl_bench.core.agent import Agent, checked_policy
from autrl_bench.core.learner import Prior
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.core.world import BudgetSpent, World, blaming
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.exploration.exploration import equip
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.seeding import seeded_globals

MAX_STATES = 6
LEARNING_STEPS = 30_000


@dataclass
class _Trial:
    task: Task
    world: World
    agent: Agent

    def train(self, steps: int = 100, rounds: int = 2) -> "_Trial":
        """At least that many more steps, and that many rounds."""
        end = self.world.steps + steps
        while rounds > 0 or self.world.steps < end:
            before, rounds = self.world.steps, rounds - 1
            with blaming(rl=self.agent, task=self.task):
                self.agent.train()
            require(
                self.world.steps > before,
                "train() took no step. Step an environment from world.make_env() in each round.",
            )
        return self

    def act(self, observations: list[Any], states: Any, hidden: Any = None) -> tuple[Any, Any]:
        policy = checked_policy(self.agent, self.world.n_actions)
        return policy(observations, np.asarray(states), hidden)

    def inputs(self) -> tuple[list[Any], list[int]]:
        """Observations from the whole space, seen or not, each in every automaton state."""
        space = deepcopy(self.world.observation_space)
        space.seed(0)
        n_states = self.world.memory.n_states
        return [space.sample() for _ in range(16)] * n_states, sorted([*range(n_states)] * 16)

    def actions(self) -> list[list[int]]:
        """Three steps on those inputs, with ``hidden`` passed on."""
        (observations, states), hidden, taken = self.inputs(), None, []
        for turn in range(3):
            actions, hidden = self.act(observations[turn:] + observations[:turn], states, hidden)
            taken.append(actions.tolist())
        return taken

    def history(self) -> list[object]:
        experience = self.world.experience
        return [experience.moves["action"][experience.steps["move"]].tolist(), self.actions()]

    def adopt(self, automaton: Automaton) -> None:
        memory = self.world.memory
        self.world.adopt(Memory.of(memory.vocabulary, memory.alphabet, automaton))
        self.agent.automaton_changed()


def _set_up(subject: Subject, task: Task, seed: int, budget: int) -> _Trial:
    """With the errand's automaton or, if the agent refuses that, with none."""

    def trial(automaton: Automaton, max_states: int) -> _Trial:
        world = new_world(task, Prior(automaton), max_states=max_states, budget=budget, seed=seed)
        agent = subject.make(task)
        equip(agent, subject.partner("exploration", task))
        agent.setup(world)
        require(not world.steps, "setup() took steps. Leave them to train().")
        return _Trial(task, world, agent)

    with suppress(UserError):
        return trial(Errand().true_automaton(), MAX_STATES)
    return trial(Automaton.trivial(), 1)


def _trial(subject: Subject, seed: int = 0, budget: int = 10**6) -> _Trial:
    """On the first form of the errand that the agent accepts."""
    for task in errands():
        try:
            return _set_up(subject, task, seed, budget)
        except UserError as error:
            refusal = error
    raise Doubt(f"Not checked, as setup() refuses each of the checker's tasks: {refusal}")


def keeps_to_the_budget(subject: Subject) -> None:
    """Each round takes steps, until the budget is spent."""
    trial = _trial(subject, budget=40)
    with suppress(BudgetSpent):
        trial.train(steps=40, rounds=1)


def acts_greedily(subject: Subject) -> None:
    """It acts on any batch, also of observations never seen, and the same way each time."""
    trial = _trial(subject).train()
    observations, states = trial.inputs()
    with seeded_globals(0):
        first = trial.actions()
    with seeded_globals(1):
        require(
            trial.actions() == first,
            "act() gave other actions for the same input. It must be greedy, break ties in a fixed"
            " way, and keep what it remembers in hidden.",
        )
    alone = [trial.act([o], [q])[0][0] for o, q in zip(observations, states, strict=True)]
    require(alone == first[0], "act() treats an observation differently alone and in a batch.")
    if not trial.agent.recurrent:
        fresh = trial.act(observations[2:] + observations[:2], states)[0].tolist()
        require(fresh == first[2], "act() depends on hidden, so set recurrent = True.")


def deterministic(subject: Subject) -> None:
    """The seed decides training, and neither evaluations nor checkpoints disturb it."""

    def history(seed: int, outside: int, between: Callable[[_Trial], object] = id) -> list[object]:
        with seeded_globals(outside):
            trial = _trial(subject, seed).train(rounds=1)
            between(trial)
            return trial.train(rounds=1).history()

    first = history(0, outside=0)
    require(
        history(0, outside=1) == first,
        "Two runs with one seed differ. Draw all randomness from world.rng.",
    )
    require(
        history(0, outside=0, between=_Trial.actions) == first,
        "Calling act() changed the training that followed. It must not learn, or use world.rng.",
    )
    require(
        history(0, outside=0, between=lambda trial: trial.agent.save_training()) == first,
        "Saving changed the training that followed. A checkpoint may come after any round.",
    )
    if history(1, outside=0) == first:
        raise Doubt("Two seeds gave the same run. If it is random, draw from world.rng.")


def follows_the_automaton(subject: Subject) -> None:
    """It goes on when the automaton shrinks or grows, also within an episode."""
    trial = _trial(subject)
    if trial.world.max_states == 1:
        raise Skip("it refuses automata")
    targets = np.roll(np.arange(MAX_STATES), -1)
    letters = Errand.observation_names
    ring = Automaton(letters, np.tile(targets[:, None], len(letters)), np.zeros(MAX_STATES, int))
    for automaton in (Automaton.trivial(), ring):
        trial.train(steps=30, rounds=1).adopt(automaton)
        trial.actions()
    trial.train(steps=30, rounds=1).actions()


def _through_a_file(saved: Any, method: str) -> dict[str, Any]:
    require(
        isinstance(saved, dict)
        and all(
            isinstance(k, str) and np.asarray(v).dtype.kind in "biuf" for k, v in saved.items()
        ),
        f"{method} must return a dict from names to numeric arrays: a folder holds no pickles.",
    )
    np.savez(file := io.BytesIO(), allow_pickle=False, **saved)
    file.seek(0)
    return dict(np.load(file))


def reloads(subject: Subject) -> None:
    """A new agent that loads its arrays acts as it did, and can train on from a checkpoint."""
    trial, other = _trial(subject).train(steps=400), _trial(subject, seed=1)
    other.agent.load(_through_a_file(trial.agent.save(), "save()"))
    require(
        other.actions() == trial.actions(),
        "After load(), it acts differently. save() must hold all that act() uses: the new agent's"
        " world has no experience.",
    )
    later, experience = _trial(subject, seed=2), trial.world.experience
    later.world.experience.load(experience.save())
    later.agent.load_training(_through_a_file(trial.agent.save_training(), "save_training()"))
    require(later.actions() == trial.actions(), "After load_training(), it acts differently.")
    later.train(steps=20, rounds=1).actions()


def handles_other_spaces(subject: Subject) -> None:
    """It works on Box, MultiDiscrete, Tuple and Dict observations, or refuses them."""
    for task in errands()[1:]:
        try:
            try:
                trial = _set_up(subject, task, seed=0, budget=10**6)
            except UserError:
                continue
            trial.train(steps=20, rounds=1).actions()
        except (Unmet, UserError):
            raise
        except Exception as error:
            raise Unmet(
                f"On {task.make_env().observation_space}: {crash(error)} as_key and as_vector take"
                " any observation. To refuse a space, raise UserError in setup()."
            ) from error


def learns(subject: Subject) -> None:
    """It learns a three-step errand that takes memory."""
    trial = _trial(subject)
    if trial.agent.acts_at_random:
        raise Skip("it acts at random")
    if trial.world.max_states == 1 and not trial.agent.recurrent:
        raise Skip("it has no memory, and refuses automata")
    with closing(Evaluator(trial.task, 0)) as evaluator, suppress(BudgetSpent):
        while trial.world.steps < LEARNING_STEPS:
            trial.train(steps=max(50, trial.world.steps // 4), rounds=1)
            if (evaluator.evaluate(trial.agent, trial.world.memory).success_rate or 0) > 0.9:
                return
    raise Doubt(
        f"After {trial.world.steps:,} steps its greedy policy still fails. Does act() use what"
        " train() learned, and the automaton's state?"
    )


CHECKS = (
    keeps_to_the_budget,
    acts_greedily,
    deterministic,
    follows_the_automaton,
    reloads,
    handles_other_spaces,
    learns,
)
