"""A finished run in a few lines of text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from autrl_bench.automata.automaton import Automaton
from autrl_bench.evaluation.criterion import RULE, reaches
from autrl_bench.pictures.layout import too_large
from autrl_bench.pictures.reading import Reading

_FITS = {
    "optimal": "proved the best fit to the training data",
    "consistent": "fits the training data",
    "best_effort": "none that fits all the training data was found, so this is the best small one",
}


def method(result: Mapping[str, Any]) -> str:
    """The task, the plugins and their variants, and the seed."""
    learner, agent = (
        result[part] + (f" ({variant})" if (variant := result[f"{part}_variant"]) else "")
        for part in ("learner", "agent")
    )
    memory = f", memory {kind}" if (kind := result["memory_kind"]) else ""
    return f"{result['task']}, seed {result['seed']}: learner {learner}{memory}, agent {agent}"


def verdict(result: Mapping[str, Any]) -> str:
    error, success = result["standard_error"], success_rate(result["success_rate"])
    if result["final_score"] is None:
        final = f"Final discounted return {measured(result['final_return'], error)}, {success}."
        return f"{_solved(result)} {final}" if _stated_target(result) else final
    score = measured(result["final_score"], error, ".3f")
    return f"{_solved(result)} Final score {score}, {success}."


def _solved(result: Mapping[str, Any]) -> str:
    if result["steps_to_solve"] is None:
        return f"Not solved in {result['env_steps']:,} steps."
    solved = f"Solved after {result['steps_to_solve']:,} steps"
    score, least = result["final_score"], result["solved_score"]
    if result["stayed_solved"] is not False and (score is None or reaches(score, least)):
        return f"{solved}."
    fell = f"{solved}, but the score later fell below {least:g}"
    if score is None:
        fell = f"{solved}, but it later fell short again"
    lasting = result["lasting_steps_to_solve"]
    return f"{fell}." if lasting is None else f"{fell}. It holds from {lasting:,} steps on."


def _stated_target(result: Mapping[str, Any]) -> str | None:
    if result["solved_success"] is not None:
        return f"a success rate of {100 * result['solved_success']:g}%"
    if result["solved_return"] is not None:
        return f"an undiscounted return of {result['solved_return']:g}"
    return None


def _random_policy(result: Mapping[str, Any]) -> str:
    error = result["random_undiscounted_standard_error"]
    earns = f"an undiscounted return of {measured(result['random_undiscounted_return'], error)}"
    if result["random_success_rate"] is not None:
        earns += f", with {success_rate(result['random_success_rate'])}"
    if result["random_score"] is None:
        return f"A random policy earns {earns}."
    return f"A random policy scores {result['random_score']:z.3f} and earns {earns}."


def success_rate(rate: float | None) -> str:
    return "success rate unknown" if rate is None else f"success rate {rate:.0%}"


def measured(value: float, error: float | None, style: str = ".4g") -> str:
    """With its standard error, unless that is too small to show."""
    text = f"{value:z{style}}"
    if not error or f"{value + error:z{style}}" == text == f"{value - error:z{style}}":
        return text
    return f"{text} ± {error:{style if style.endswith('f') else '.2g'}}"


def undiscounted(value: float, error: float, episodes: int) -> str:
    text = f"Undiscounted return {measured(value, error)}."
    errors = ", ± standard errors" if "±" in text else ""
    return f"{text} Means of {episodes:,} episodes{errors}." if episodes else text


def _without_memory(result: Mapping[str, Any]) -> str:
    bound = "at least " if result["best_memoryless_score"] is None else ""
    return f"The best policy without memory scores {bound}{result['found_memoryless_score']:.3f}."


def correctness(quality: Mapping[str, Any]) -> str:
    """What is known of the automaton against the task, and not just against the training data."""
    hidden = quality.get("hidden_rewards")
    if quality["exact"]:
        bound = ", as well as any observer can" if hidden else ""
        return f"It is exact on rewards: it predicts those of every history{bound}."
    if quality.get("exact_but_for_untried"):
        return "It errs on rewards only for moves that training never took, which need no memory."
    known = "Whether it is exact is unknown"
    if quality["exact"] is False:
        known = "It is NOT exact: it is wrong about the rewards of some histories"
    if not quality["events"]:
        return f"{known}. Fresh episodes held no unusual reward to test it on."
    recall, precision = (
        "unknown" if share is None else f"{min(share, 0.99) if share < 1 else share:.2f}"
        for share in (quality["recall"], quality["precision"])
    )
    rewards = counted(quality["events"], "fresh reward")
    aside = ", varying amounts aside" if quality.get("amounts_vary") else ""
    luck = " No observer could foresee them all." if hidden else ""
    return f"{known}. Recall {recall} and precision {precision} on {rewards}{aside}.{luck}"


def summary(result: Mapping[str, Any], automaton: Automaton, folder: Path) -> str:
    lines = [method(result), verdict(result)]
    if (total := result["final_undiscounted_return"]) is not None:
        error = result["undiscounted_standard_error"]
        lines.append(undiscounted(total, error, result["evaluation_episodes"]))
    if result["random_undiscounted_return"] is not None:
        lines.append(_random_policy(result))
    if result["final_score"] is None:
        means = f" Solved means {target}." if (target := _stated_target(result)) else ""
        lines.append(f"The task gives no optimal return, so there is no score.{means}")
    if result["solved_rule"] != RULE:
        lines.append("By its release's rule, solved means three scores in a row of 0.95 or more.")
    if result["found_memoryless_score"] is not None:
        lines.append(_without_memory(result))
    if result["failure"]:
        lines.append(f"Why: {result['failure']}")
    for group, names in result["privileges"].items():
        lines.append(f"The {group} was given the task's {' and '.join(names).replace('_', ' ')}.")
    lines.append(
        f"Trained for {result['env_steps']:,} steps in {result['train_seconds']:.2f} s, of which"
        f" {result['learner_seconds']:.2f} s went on {counted(result['refits'], 'refit')}."
    )
    return "\n".join(
        [*lines, *_memory(result, automaton), correctness(result["quality"]), f"Files: {folder}"]
    )


def _memory(result: Mapping[str, Any], automaton: Automaton) -> list[str]:
    stored = result["memory"]
    reading = TypeAdapter(Reading).validate_python(stored) if stored else Reading.of(automaton)
    if reading.lone:
        notes = [counted(automaton.n_states, "state"), counted(automaton.n_edges, "edge")]
    else:
        sizes = [f"{each.automaton.n_states} states" for each in reading.automata]
        notes = [" × ".join(sizes + [f"a {each.name}" for each in reading.described])]
    if automaton.n_edges:
        notes.append(f"alphabet {result['automaton_alphabet']}")
    if result["learner_status"]:
        notes.append(_FITS[result["learner_status"]])
    if result["learner_limit"]:
        notes.append(f"stopped by learner.{result['learner_limit']}")
    lines = reading.lines()
    lines += [f"{w} is {text}" for w, text in result["legend"].items() if w not in reading.classes]
    if reading.lone and (reason := too_large(automaton)):
        lines.append(f"No picture: {reason}. See automaton.dot.")
    title = f"{'Automaton' if reading.lone else 'Memory'}: {', '.join(notes)}"
    return [title, *(f"  {line}" for line in lines)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
