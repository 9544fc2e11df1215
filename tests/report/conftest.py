import numpy as np
import pytest
import yaml

from autrl_bench.report.look import styled
from autrl_bench.report.runs import read_runs
from autrl_bench.report.study import Study
from autrl_bench.report.tables import tables
from autrl_bench.runs.folder import identity
from autrl_bench.utils.files import write_json

KEY_DOOR = {
    "format": 1,
    "alphabet": ["key", "door"],
    "initial": 0,
    "transitions": [[1, 0], [1, 2], [2, 2]],
    "outputs": [0, 0, 1],
}


@pytest.fixture
def write_run(tmp_path):
    """Writes a run's folder. It scores 0, and 1 from ``solved`` on, unless given a ``curve``.

    ``old`` writes it as the first release did.
    """

    def write(
        seed, solved, *, into="runs", stop=False, curve=None, result=None, old=False, **settings
    ):
        config = {"seed": seed, "budget": 1000, "stop_when_solved": stop, "label": None}
        config |= {"task": "maze", "learner": "sat", "rl": "q_learning"}
        config |= {} if old else {"gamma": 0.95, "solved_score": 0.96}
        config |= {key: value for key, value in settings.items() if "__" not in key}
        config |= {group: {"_name_": config[group]} for group in ("task", "learner", "rl")}
        for key in (key for key in settings if "__" in key):
            group, option = key.split("__", 1)
            config[group][option] = settings[key]
        if curve is None:
            steps = {10, config["budget"]} | ({solved, solved + 1, solved + 2} if solved else set())
            steps = [step for step in sorted(steps) if not (stop and solved and step > solved + 2)]
            curve = {step: float(step >= (solved or np.inf)) for step in steps}
        last, scores = max(curve), list(curve.values())
        folder = tmp_path / into / f"{seed}-{identity(config)}"
        folder.mkdir(parents=True)
        facts = {
            "steps_to_solve": solved,
            "final_score": scores[-1],
            "final_return": 7.0 + seed,
            "success_rate": 1.0,
            "env_steps": last,
            "stopped_early": last < config["budget"],
            "automaton_states": 3,
            "automaton_edges": 2,
            "refits": 2,
            "refits_at_limit": 0,
            "learner_seconds": 0.5,
            "train_cpu_seconds": 1.0,
            "failure": None,
            "quality": {"exact": True},
            "learner_variant": "cold",
            "agent_variant": "model-free, ε-greedy",
            "privileges": {},
            "versions": {"numpy": "2"},
            "code": {"core": "a", "task": "a", "learner": "a", "rl": "a"},
            "config": config,
        }
        returns = [7.0 + seed] * len(curve)
        columns = {"env_steps": list(curve), "score": scores, "mean_return": returns}
        if old:
            facts["format"] = columns["format"] = 1
        else:
            facts |= {key: config[key] for key in ("gamma", "solved_score")}
            facts |= {"solved_rule": "held", "lasting_steps_to_solve": solved}
            facts["final_undiscounted_return"] = 70.0 + seed
            columns["undiscounted_return"] = [70.0 * step / last + seed for step in curve]
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        write_json(folder / "curve.json", columns)
        write_json(folder / "automaton.json", KEY_DOOR)
        write_json(folder / "result.json", facts | (result or {}))
        jobs[into] = jobs.get(into, {}) | {folder.name: {"config": config}}
        write_json(tmp_path / into / "sweep.json", {"runs": jobs[into]})
        return folder

    jobs = {}
    return write


@pytest.fixture
def study(tmp_path):
    """Reads all that ``write_run`` wrote."""
    return lambda *baselines: Study.of(*read_runs([tmp_path]), baselines)


@pytest.fixture
def look():
    with styled(None, 6, "") as found:
        yield found


@pytest.fixture
def cells():
    """The lines of one of a study's tables, by header."""

    def lines(study, number=0):
        table = tables(study)[number]
        return [dict(zip(table.header, line, strict=True)) for line in table.cells]

    return lines
