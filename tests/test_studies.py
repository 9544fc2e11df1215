"""The ready studies: every job can be built, and each row is the method that its name says."""

from functools import cache
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from autrl_bench.config.composition import compose, plain
from autrl_bench.report.names import flatten
from autrl_bench.report.runs import Run
from autrl_bench.report.study import Study
from autrl_bench.runs.assembly import assemble
from autrl_bench.runs.schema import Config
from autrl_bench.utils.paths import CONF

JOBS = {
    "quick": 45,
    "reproduce": 120,
    "learners": 225,
    "ingredients": 210,
    "noise": 270,
    "counting": 75,
    "related": 245,
    "ablation": 135,
}


@pytest.fixture(scope="module")
def jobs(job_configs):
    return cache(lambda study: job_configs([f"+experiment={study}"]))


def changes(config, base):
    config, base = flatten(config), flatten(base)
    ignored = ("label", "_target_")
    return {k: v for k, v in config.items() if base.get(k) != v and not k.endswith(ignored)}


@pytest.mark.parametrize("study", JOBS)
def test_every_job_of_a_study_is_valid(study, jobs):
    assert len(jobs(study)) == JOBS[study]
    assert min(job["seed"] for job in jobs(study)) == 100
    for job in jobs(study):
        if job["seed"] == 100:
            assemble(job).training.world.close()


def test_every_method_goes_by_its_files_name():
    files = sorted((CONF / "method").glob("*.yaml"))
    labels = [OmegaConf.load(path).get("label") for path in files]
    assert labels == [path.stem for path in files]


def test_ingredients_change_one_setting_each(jobs):
    base, *others = (j for j in jobs("ingredients") if j["seed"] == 100 and j["task"]["slip"])
    assert base["label"] == "defaults" and len(others) == 13
    for job in others:
        # ε-greedy comes with the initial value that suits it best.
        twofold = job["label"] in ("model_free", "epsilon_greedy")
        changed = {
            key.partition(".")[0] if "exploration" in key else key for key in changes(job, base)
        }
        assert len(changed) == (2 if twofold else 1), job["label"]


def test_the_ablation_crosses_learners_and_agents_on_equal_terms(jobs):
    runs = [Run(Path(), config=Config.model_validate(job)) for job in jobs("ablation")]
    factors = Study.of(runs, []).factors
    assert factors.levels(0) == ["sat", "milp", "rpni"]
    assert factors.levels(1) == ["q_learning", "dqn", "ppo"]
    agents = [job["rl"] for job in jobs("ablation")]
    explorations = [job["exploration"] for job in jobs("ablation") if job["rl"]["_name_"] != "ppo"]
    assert {each["epsilon"] for each in explorations} == {0.2}
    assert not any(rl.get("shaping") or rl.get("initial_value") for rl in agents)
    assert not any(rl.get("replay") and rl["counterfactual"] for rl in agents)


def test_the_paper_row_is_the_paper_experiment():
    row = plain(compose(["+method=paper"]))
    assert row["learner"]["_name_"] == "milp"
    assert changes(row, plain(compose(["+experiment=paper"]))) == {}
