"""What a run writes into its folder. docs/runs.md describes every file and field."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, fields
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.machines import Counter
from autrl_bench.core.traces import save_traces
from autrl_bench.evaluation.criterion import RULE
from autrl_bench.evaluation.evaluator import Evaluation
from autrl_bench.evaluation.monitor import CurvePoint
from autrl_bench.inference.modeller import Refit
from autrl_bench.pictures.layout import too_large
from autrl_bench.runs.assembly import Assembly
from autrl_bench.runs.diagnosis import assess
from autrl_bench.runs.factor_view import FactorView
from autrl_bench.runs.predictions import read_memory
from autrl_bench.runs.schema import Findings
from autrl_bench.runs.summary import method
from autrl_bench.training import Training
from autrl_bench.utils.files import write_arrays, write_json, write_text

_LIBRARIES = (
    *("autrl_bench", "numpy", "numba", "gymnasium", "hydra-core", "python-sat", "ortools"),
    *("torch", "stable-baselines3", "sb3-contrib"),
)


def save_data(folder: Path, training: Training) -> None:
    """All that training has recorded so far, plainest first."""
    world, memory = training.world, training.world.memory
    write_json(folder / "curve.json", columns(training.monitor.curve, CurvePoint))
    write_json(folder / "refits.json", columns(training.modeller.refits, Refit))
    counter = {f.name: asdict(f) for f in memory.others if isinstance(f, Counter)}
    write_json(folder / "automaton.json", FactorView(memory).product().to_dict() | counter)
    write_json(folder / "memory.json", memory.to_dict())
    save_traces(folder / "traces.npz", world.encoder.traces(), world.experience.points())
    write_arrays(folder / "policy.npz", training.agent.save())
    write_text(folder / "automaton.dot", read_memory(world, training.task).to_dot())


def save_pictures(folder: Path, assembly: Assembly, facts: Mapping[str, Any]) -> None:
    from autrl_bench.pictures.draw import curve_figure, save_png
    from autrl_bench.pictures.memory import MemoryPicture

    training, reading = assembly.training, Findings.model_validate(facts).memory
    assert reading
    memory = training.world.memory
    if not (reading.lone and too_large(reading.automata[0].automaton)):
        scene = training.task.draw_observations(memory.classes) if memory.classes else None
        save_png(folder / "automaton.png", MemoryPicture(reading, scene).figure)
    curve = columns(training.monitor.curve, CurvePoint)
    figure = curve_figure(
        curve, method(facts), facts["steps_to_solve"], [f.name for f in memory.others]
    )
    save_png(folder / "curve.png", figure)
    if assembly.settings.animation:
        from autrl_bench.runs.animation import save_animation

        save_animation(folder / "episode.gif", training)


def columns(rows: Sequence[Any], kind: Any) -> dict[str, list[Any]]:
    """Dataclass instances as a list for each field."""
    return {field.name: [getattr(row, field.name) for row in rows] for field in fields(kind)}


def outcome(assembly: Assembly, final: Evaluation) -> dict[str, Any]:
    """The fields of ``result.json`` that one seed and one version of the code decide."""
    training, plugins = assembly.training, assembly.plugins
    memory, refits = training.world.memory, training.modeller.refits
    automaton, quality = FactorView(memory).product(), asdict(assess(training))
    letters = {letter for _, letter, _, _ in automaton.edges()}
    stretch, random = training.monitor.stretch, training.evaluator.random_policy(memory)
    names = [each.name for each in memory.others]
    findings = {
        "steps_to_solve": training.monitor.steps_to_solve,
        "stayed_solved": training.monitor.stayed_solved,
        "lasting_steps_to_solve": training.monitor.lasting_steps_to_solve,
        "passing_since": stretch and stretch.steps,
        "final_score": final.score,
        "final_return": final.mean_return,
        "final_undiscounted_return": final.undiscounted_return,
        "standard_error": final.standard_error,
        "undiscounted_standard_error": final.undiscounted_standard_error,
        "evaluation_episodes": final.episodes,
        "evaluation_allowance": training.monitor.allowance,
        "evaluation_stream": final.stream,
        "success_rate": final.success_rate,
        "random_score": random.score,
        "random_return": random.mean_return,
        "random_undiscounted_return": random.undiscounted_return,
        "random_success_rate": random.success_rate,
        "random_undiscounted_standard_error": random.undiscounted_standard_error,
        **_without_memory(training),
        "held_out": _held_out(assembly),
        "env_steps": training.world.steps,
        "stopped_early": training.world.steps < training.world.budget,
        "continued_at": list(assembly.continued_at),
        "automaton_states": automaton.n_states,
        "automaton_edges": automaton.n_edges,
        "automaton_counters": names.count(Counter.name),
        "other_factors": [name for name in names if name != Counter.name],
        "memory": read_memory(training.world, training.task),
        "automaton_alphabet": memory.alphabet.name,
        "legend": {key: text for key, text in memory.alphabet.legend().items() if key in letters},
        "refits": len(refits),
        "refits_at_limit": sum(refit.limit is not None for refit in refits),
        "learner_status": refits[-1].status if refits else None,
        "learner_limit": refits[-1].limit if refits else None,
        "failure": quality.pop("failure"),
        "quality": quality,
        **assembly.names,
        "learner_variant": plugins["learner"].variant,
        "agent_variant": plugins["rl"].variant,
        "privileges": assembly.privileges,
        "gamma": assembly.settings.gamma,
        "solved_score": assembly.settings.solved_score,
        "solved_success": assembly.settings.solved_success,
        "solved_return": assembly.settings.solved_return,
        "solved_rule": RULE,
        "label": assembly.settings.label,
        "seed": assembly.settings.seed,
        "budget": assembly.settings.budget,
    }
    return Findings.model_validate(findings).model_dump()


def _held_out(assembly: Assembly) -> dict[str, dict[str, Any]]:
    agent, memory = assembly.training.agent, assembly.training.world.memory
    scores = {}
    for name, evaluator in assembly.held_out.items():
        with closing(evaluator):
            scores[name] = asdict(evaluator.evaluate(agent, memory, final=True))
    return scores


def _without_memory(training: Training) -> dict[str, float | None]:
    """For a run that has no memory, what the best policy of its kind scores."""
    task, remembers = (
        training.task,
        training.world.max_states > 1 or training.remembers_beyond_states,
    )
    if remembers or not isinstance(task, FiniteTask) or task.optimal_return() is None:
        return {}
    from autrl_bench.evaluation.memoryless import best_memoryless

    if (best := best_memoryless(task)) is None:
        return {}
    proved = best.score if best.proved else None
    return {"best_memoryless_score": proved, "found_memoryless_score": best.score}


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
