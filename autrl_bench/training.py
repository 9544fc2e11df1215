"""Plugins wired to the loop: a run without its files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.agent import Agent
from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.factor import Factor
from autrl_bench.core.finite_task import check_task
from autrl_bench.core.learner import Learner, Prior, checked_prior
from autrl_bench.core.memory import Memory
from autrl_bench.core.memory_kind import MOST_SHOWN, MemoryKind, given_factors, shows_a_number
from autrl_bench.core.task import Task
from autrl_bench.core.vector_memory import WithVector
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.core.world import World, blaming
from autrl_bench.evaluation.criterion import Target
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.evaluation.monitor import CurvePoint, Monitor
from autrl_bench.exploration.exploration import Exploration, equip
from autrl_bench.inference.modeller import Modeller, Refit
from autrl_bench.inference.schedule import Relearning
from autrl_bench.loop import autrl
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.seeding import seeded_globals


class _ModelledWorld(World):
    """A run's world, whose memory a modeller keeps up to date."""

    def __init__(
        self, task: Task, memory: Memory, modeller: Callable[[World], Modeller], **limits: int
    ) -> None:
        super().__init__(task, memory, **limits)
        self.modeller = modeller(self)

    def refit_due(self) -> bool:
        return self.modeller.refit_due()


class Training:
    """Building one refuses what cannot work. Its parts hold the results, also after Ctrl-C."""

    def __init__(
        self,
        task: Task,
        learner: Learner,
        agent: Agent,
        alphabet: Alphabet | Sequence[Alphabet],
        relearning: Relearning,
        *,
        exploration: Exploration | None = None,
        kinds: Sequence[MemoryKind] = (),
        seed: int,
        budget: int,
        solved_score: float,
        stated_target: Target | None = None,
        stop_when_solved: bool,
        eval_spacing: float,
    ) -> None:
        check_task(task)
        equip(agent, exploration)
        vocabulary, prior = Vocabulary(task), checked_prior(learner)
        given = given_factors(kinds, vocabulary)
        if not all(map(shows_a_number, given)):
            vocabulary, given = _with_vector(task, given, prior), []
        alphabets = _that_read(alphabet, vocabulary)
        if prior is not None:
            automaton, max_states = prior.automaton, prior.automaton.n_states
            alphabets = [prior.alphabet or alphabets[0]]
        elif learner.most_memory_states is None:
            raise UserError("learner.max_states must be a number in a run: agents size by it")
        else:
            automaton, max_states = Automaton.trivial(), learner.most_memory_states
        memory = Memory.of(vocabulary, alphabets[0], automaton)
        memory = replace(memory, factors=replace(memory.factors, given=tuple(given)))
        learned = [kind for kind in kinds if kind.factor]

        self.on_evaluation: list[Callable[[CurvePoint], None]] = []
        self.on_refit: list[Callable[[Refit], None]] = []
        self.task, self.agent, self._seed = task, agent, seed
        self.world = _ModelledWorld(
            task,
            memory,
            lambda world: Modeller(
                world,
                learner,
                alphabets,
                relearning,
                self.on_refit,
                agent.plays_cautiously,
                learned,
            ),
            max_states=max_states * prod(each.size for each in given),
            budget=budget,
            seed=seed,
        )
        self.modeller = self.world.modeller
        self.evaluator = Evaluator(task, seed, _target(task, solved_score, stated_target))
        self.monitor = Monitor(
            self.world,
            agent,
            self.evaluator,
            spacing=eval_spacing,
            stop_when_solved=stop_when_solved,
            listeners=self.on_evaluation,
        )
        agent.setup(self.world)

    @property
    def remembers_beyond_states(self) -> bool:
        """Whether the policy goes by more of the history than the memory's number shows."""
        return self.agent.recurrent or self.world.memory.vector is not None

    def run(self) -> None:
        try:
            with blaming(rl=self.agent, task=self.task), seeded_globals(self._seed):
                autrl(self.world, self.agent, self.modeller, self.monitor)
        finally:
            self.world.close()


def _with_vector(task: Task, given: list[Factor], prior: Prior | None) -> Vocabulary:
    if len(given) > 1 or prior is None or prior.automaton.n_states > 1:
        each = next(each for each in given if not shows_a_number(each))
        shows = f"over {MOST_SHOWN:,} values on this task" if each.sizes else "real numbers"
        raise UserError(
            f"the {each.name} shows {shows}, so it must be the only memory: run it with"
            f" learner=none{', or make it smaller' * bool(each.sizes)}"
        )
    return Vocabulary(WithVector(task, given[0]))


def _target(task: Task, solved_score: float, stated: Target | None) -> Target | None:
    if task.optimal_return() is None:
        return stated
    if stated:
        raise UserError(
            "solved_success and solved_return are for a task without an optimum. This one has a"
            " score: set solved_score"
        )
    return Target("score", solved_score)


def _that_read(alphabet: Alphabet | Sequence[Alphabet], vocabulary: Vocabulary) -> list[Alphabet]:
    offered = [alphabet] if isinstance(alphabet, Alphabet) else alphabet
    able = [each for each in offered if each.reads(vocabulary.observation_space)]
    if not able:
        kind = "discrete" if vocabulary.discrete else "continuous"
        raise UserError(
            f"alphabet '{offered[0].name}' cannot spell this task's {kind} observations"
        )
    return able
