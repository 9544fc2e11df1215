"""What every alphabet promises, tried on the chosen task, or else on a small errand."""

import json
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from omegaconf import OmegaConf

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.sample import Sample
from autrl_bench.check.findings import Doubt, Skip, Subject, Unmet, crash, require
from autrl_bench.check.probes import errands, new_world, random_actions, steps, wander
from autrl_bench.core.alphabet import Alphabet, Named, checked_letters
from autrl_bench.core.learner import Fit, Learner, Prior
from autrl_bench.core.task import Task
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.inference.modeller import Modeller
from autrl_bench.inference.schedule import Relearning
from autrl_bench.utils.errors import UserError, called
from autrl_bench.utils.paths import CONF
from autrl_bench.utils.seeding import seeded_globals

Letters = tuple[str, ...]
Move = tuple[Named, Named, Named]


def _members(subject: Subject, task: Task | None = None) -> list[Alphabet]:
    made = subject.make(task)
    return [made] if isinstance(made, Alphabet) else list(made)


def _cases(subject: Subject) -> Iterator[tuple[Task, Alphabet, Alphabet]]:
    """Each task with two new copies of each alphabet that reads it."""
    found = False
    for task in [subject.chosen_task] if subject.chosen_task else errands():
        space = Vocabulary(task).observation_space
        for alphabet, twin in zip(_members(subject, task), _members(subject, task), strict=True):
            if alphabet.reads(space):
                found = True
                yield task, alphabet, twin
    if not found:
        raise Doubt("Not checked, as it reads none of the tasks tried. Name one with task=NAME.")


def _moves(task: Task) -> list[Move]:
    vocabulary = Vocabulary(task)
    name = vocabulary.observation
    with closing(task.make_env()) as env:
        return [
            (name(step.observation), vocabulary.actions[step.action], name(step.following))
            for seed in range(10)
            for step in islice(steps(env, seed, random_actions(env, seed)), 50)
        ]


def _spell(alphabet: Alphabet, moves: list[Move]) -> list[tuple[Letters, Letters]]:
    words = []
    for move in moves:
        try:
            first, letters = alphabet.start(move[0]), alphabet.step(*move)
        except UserError:
            raise
        except Exception as error:
            raise Unmet(
                f"On the observation {move[0].value!r}: {crash(error)} Let reads() refuse such"
                " spaces or, if it is meant for one task, name that with task=NAME."
            ) from error
        words.append(
            (checked_letters(alphabet, "start", first), checked_letters(alphabet, "step", letters))
        )
    return words


def has_a_name(subject: Subject) -> None:
    """It has a name of its own."""
    names = [getattr(alphabet, "name", None) for alphabet in _members(subject)]
    require(all(name and isinstance(name, str) for name in names), "Set name to a string.")
    require(len(set(names)) == len(names), f"The names {names} repeat, and runs save by name.")


def spells_steps(subject: Subject) -> None:
    """It spells each step as a tuple of non-empty strings."""
    varied = False
    for task, alphabet, _ in _cases(subject):
        words = _spell(alphabet, _moves(task))
        letters = {letter for pair in words for word in pair for letter in word}
        for letter in sorted(letters):
            require(
                f"{letter}?" not in letters,
                f"It uses both {letter!r} and '{letter}?', which is how a sample asks for the"
                " first one's reward. Rename the second.",
            )
        varied = varied or len(letters) > 1 or type(alphabet).refined is not Alphabet.refined
    if not varied:
        raise Doubt("Every step had the same letter. If it is meant for one task, add task=NAME.")


def is_a_function_of_the_step(subject: Subject) -> None:
    """The same step always has the same letters."""
    for task, alphabet, twin in _cases(subject):
        moves = _moves(task)
        with seeded_globals(0):
            forward = _spell(alphabet, moves)
        with seeded_globals(1):
            require(
                _spell(twin, moves[::-1])[::-1] == forward == _spell(alphabet, moves),
                f"{called(alphabet)} spelled a step in two ways. Letters are cached and replayed in"
                " any order, so they cannot depend on chance or on earlier calls.",
            )


class _NoMemory(Learner):
    def learn(self, sample: Sample) -> Fit:
        return Fit.unproved(Automaton.trivial(), sample)


def _refined(task: Task, alphabet: Alphabet) -> Alphabet:
    """What a run makes of the alphabet, over two refits on random episodes."""
    prior = Prior(Automaton.trivial(), alphabet)
    world = new_world(task, prior, max_states=1, budget=1000, seed=0)
    options = Relearning(**OmegaConf.load(CONF / "config.yaml").relearn)
    learner = _NoMemory(max_states=1, work_limit=None, objective="edges", error_cost=None)
    modeller = Modeller(world, learner, [alphabet], options, [])
    for _ in range(2):
        wander(world, 300)
        modeller.refit()
    world.close()
    return world.memory.alphabet


def learns_and_reloads(subject: Subject) -> None:
    """If it learns its letters, it does so in a new object, which saves and loads them."""
    learning = False
    for task, alphabet, twin in _cases(subject):
        if type(alphabet).refined is Alphabet.refined:
            continue
        learning, moves = True, _moves(task)
        before = _spell(alphabet, moves)
        refined = _refined(task, alphabet)
        require(
            _spell(alphabet, moves) == before,
            "refined() changed the alphabet itself, which stored letters rely on. Change a copy.",
        )
        twin.load(json.loads(json.dumps(refined.save())))
        require(
            _spell(twin, moves) == _spell(refined, moves),
            "After load(), it spells differently. save() must hold all that it has learned.",
        )
    if not learning:
        raise Skip("it does not")


CHECKS = (has_a_name, spells_steps, is_a_function_of_the_step, learns_and_reloads)
