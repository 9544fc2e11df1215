"""The three routes for a plugin, through every command."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import autrl_bench
from autrl_bench import Automaton, Fit, Learner, UserError
from autrl_bench import list as listing
from autrl_bench.check import __main__ as checker
from autrl_bench.config import discovery
from autrl_bench.config.composition import compose
from autrl_bench.config.kinds import KINDS
from autrl_bench.fit import fit
from autrl_bench.utils.paths import CONF

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "my_plugins"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def forget_packages():
    discovery._installed.cache_clear()
    for name in [name for name in sys.modules if name.startswith(("my_", "own_", "other"))]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder to install packages into."""
    site = write(tmp_path / "site", {".keep": ""})
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    forget_packages()
    yield site
    forget_packages()


def install(site, package, entry_point):
    metadata = {
        "METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n",
        "entry_points.txt": f"[autrl_bench.plugins]\n{package} = {entry_point}\n",
    }
    write(site / f"{package}-1.dist-info", metadata)


def install_example(site):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    shutil.copytree(EXAMPLE / "my_plugins", site / "my_plugins")
    install(site, project["name"], *project["entry-points"]["autrl_bench.plugins"].values())


def own_folder(tmp_path):
    """The example as loose files, in a folder that is not the current one.

    Its names begin with own_, since the example itself may be installed.
    """
    folder = shutil.copytree(EXAMPLE / "my_plugins" / "conf", tmp_path / "far" / "mine")
    for path in list(folder.glob("*/*.yaml")):
        path.write_text(path.read_text().replace("my_plugins.", "own_"))
        path.rename(path.with_name(path.name.replace("my_", "own_")))
    for name in ("learner", "agent", "task"):
        shutil.copy(EXAMPLE / "my_plugins" / f"{name}.py", folder / f"own_{name}.py")
    return folder


@pytest.fixture(params=["installed", "own folder"])
def config_dir(request, site, tmp_path):
    return install_example(site) if request.param == "installed" else own_folder(tmp_path)


@pytest.fixture
def names(config_dir):
    prefix = "own" if config_dir else "my"
    return {"task": f"{prefix}_task", "learner": f"{prefix}_learner", "rl": f"{prefix}_agent"}


def choices(names):
    return [f"{group}={name}" for group, name in names.items()]


def flag(config_dir):
    return ["--config-dir", str(config_dir)] if config_dir else []


def command(module, capsys, *arguments):
    try:
        module.main(arguments)
    except SystemExit as stop:
        return stop.code, *capsys.readouterr()
    return 0, *capsys.readouterr()


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_outside_plugins_fit_check_and_list(config_dir, names, tmp_path, capsys):
    write(tmp_path, {"words.txt": "+ a\n- a a\n+ a a a\n- a a a a\n"})
    fitted = fit("words.txt", learner=names["learner"], config_dir=config_dir)
    assert (fitted.status, fitted.automaton.n_states) == ("consistent", 2)

    status, output, _ = command(checker, capsys, *choices(names), *flag(config_dir))
    assert status == 0 and "WARN" not in output
    assert re.findall(r"(?m)^\w+ '(\w+)'$", output) == list(names.values())

    output = command(listing, capsys, "learner", f"rl={names['rl']}", *flag(config_dir))[1]
    assert f"Python. [{'--config-dir' if config_dir else 'package my_plugins'}]" in output
    assert "error_cost=1.0 loops_first=true" in output
    assert "rl.epsilon=0.1        the chance of a random action" in output


def test_outside_plugins_run_in_workers_and_play_again(config_dir, names, tmp_path):
    sweep = ["-m", *choices(names), "seed=0,1", "learner.max_states=8", "budget=5000"]
    places = ["hydra.sweep.dir=sweep", "hydra.launcher.n_jobs=2", *flag(config_dir)]
    python("-m", "autrl_bench", *sweep, *places)
    results = {
        path.parent: json.loads(path.read_text()) for path in tmp_path.glob("sweep/*/result.json")
    }
    assert [(r["learner"], r["final_score"]) for r in results.values()] == [
        (names["learner"], 1)
    ] * 2
    assert autrl_bench.load(next(iter(results)), config_dir=config_dir).evaluate().score == 1


def test_a_worker_that_inherits_no_path_finds_the_users_modules(tmp_path):
    launcher = ["hydra/launcher=submitit_local", "hydra.sweep.dir=sweep", "budget=50"]
    pytest.importorskip("submitit")
    python("-m", "autrl_bench", "-m", "task=own_task", *launcher, *flag(own_folder(tmp_path)))
    assert len(list(tmp_path.glob("sweep/own_task-*/result.json"))) == 1


def test_two_files_in_a_checkout_make_a_plugin(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("autrl_bench", "conf", "plugins"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(EXAMPLE / "my_plugins" / "task.py", checkout / "plugins" / "tasks" / "fetch.py")
    config = "_target_: autrl_bench.plugins.tasks.fetch.MyTask\nlength: 3\n"
    write(checkout, {"conf/task/fetch.yaml": config})
    assert "Solved after" in python("-m", "autrl_bench", "task=fetch", cwd=checkout)


def test_the_guide_works_as_written(tmp_path, main, capsys):
    guide = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    write(tmp_path, dict(re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", guide, re.DOTALL)))
    assert "add --config-dir mine." in main("task=fetch")[2]
    mine = ["--config-dir", "mine", "task=fetch"]
    assert command(checker, capsys, *mine, "alphabet=arrivals")[0] == 0
    assert command(checker, capsys, *mine, "exploration=least_tried")[0] == 0
    assert command(checker, capsys, *mine, "learner=switch")[0] == 1
    assert "Solved after" in main(*mine, "alphabet=arrivals", "learner=switch")[1]


def test_a_plain_learner_takes_the_common_defaults():
    class Nothing(Learner):
        def __init__(self, depth):
            self.depth = depth

        def learn(self, sample):
            return Fit.unproved(Automaton.trivial(), sample)

    config = autrl_bench.run(learner=Nothing(3), budget=20).result["config"]["learner"]
    assert config["depth"] == 3
    assert config["work_limit"] == compose().learner.work_limit


BAD = {
    "learner/rpni.yaml": "_target_: other.code.Mine\ndepth: 1\n",
    "learner/crashes.yaml": "_target_: other.crashes.Mine\n",
    "learner/exits.yaml": "_target_: other.exits.Mine\n",
    "learner/garbled.yaml": "_target_: [\n",
    "learner/listed.yaml": "- a\n",
    "learner/aimless.yaml": "depth: 1\n",
    "learner/silly.yaml": "_target_: other.code.Mine\n",
    "learner/loose.yaml": "_target_: other.code.Loose\ndepth: 1\n",
    "learner/short.yml": "_target_: other.code.Mine\n",
    "alphabet/regions.yaml": "_target_: other.code.Mine\n",
}


@pytest.fixture
def bad_packages(site):
    code = "from autrl_bench import Learner\nclass Mine(Learner):\n  def learn(self, s): return 3\n"
    code += "class Loose(Mine):\n  depth: int\n"
    modules = {"code.py": code, "crashes.py": "import lost", "exits.py": "raise SystemExit(0)"}
    write(site / "other", {"__init__.py": "", **modules})
    write(site / "other" / "conf", BAD)
    (site / "other/conf/task").mkdir()
    (site / "other/conf/task/latin.yaml").write_bytes(b"# caf\xe9")
    install(site, "other", "other.conf")
    write(
        site / "other_bomb", {"__init__.py": "1 / 0", "conf/rl/bomb.yaml": "_target_: other_bomb.A"}
    )
    install(site, "other_bomb", "other_bomb.conf")
    install(site, "other_gone", "other_gone.conf")


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (["learner=rpni"], ["learner 'rpni' is defined by", "(built in)", "(package other)"]),
        (["learner=rpni", "learner.depth=2"], ["learner 'rpni' is defined by"]),
        (["-m", "learner=sat,rpni"], ["learner 'rpni' is defined by", "nothing was run"]),
        (["learner=garbled"], ["garbled.yaml"]),
        (["task=latin"], ["task=latin", "UTF-8"]),
        (["learner=listed"], ["learner/listed"]),
        (["learner=aimless"], ["learner 'aimless'", "_target_"]),
        (["learner=silly"], ["learner 'silly': Mine.learn must return Fit"]),
        (["learner=loose"], ["learner 'loose'", "does not take depth. Put @dataclass"]),
        (["learner=short"], ["short.yml to be", "short.yaml?", "package other_gone"]),
    ],
)
def test_a_broken_plugin_is_named(bad_packages, main, arguments, parts):
    status, _, errors = main(*arguments)
    assert status == 2 and all(part in errors for part in parts), errors


@pytest.mark.parametrize(
    ("argument", "parts"),
    [
        ("learner=crashes", ["learner 'crashes'", "No module named 'lost'"]),
        ("learner=exits", ["learner 'exits'", "SystemExit"]),
        ("rl=bomb", ["rl 'bomb'", "ZeroDivisionError", "__init__.py"]),
    ],
)
def test_a_plugin_that_raises_as_it_loads_keeps_its_traceback(bad_packages, main, argument, parts):
    status, _, errors = main(argument)
    assert status == 1 and all(part in errors for part in [*parts, "Traceback"]), errors


def test_fit_names_a_learner_that_returns_nonsense(bad_packages, tmp_path):
    write(tmp_path, {"words.txt": "+ a\n- a a\n"})
    with pytest.raises(UserError, match=r"learner 'silly': Mine\.learn must return Fit"):
        fit("words.txt", learner="silly")


def test_broken_plugins_that_are_not_chosen_harm_nothing(bad_packages, main, capsys):
    status, output, errors = main("task=hallway")
    assert (status, errors) == (0, "") and "Solved after" in output

    status, output, errors = command(listing, capsys)
    assert status == 0 and "package other_gone" in errors
    broken = {line.split()[0] for line in output.splitlines() if "BROKEN" in line}
    assert broken == {"rpni", "garbled", "listed", "aimless", "regions", "latin"}
    assert not any(name.startswith("other") for name in sys.modules)


def test_own_folder_may_not_hide_a_name_but_may_be_an_installed_one(site, tmp_path):
    install_example(site)
    with pytest.raises(UserError, match=r"\(package my_plugins\) and by .* \(--config-dir\)"):
        compose(["task=my_task"], config_dir=write(tmp_path / "mine", {"task/my_task.yaml": ""}))
    assert compose(["task=my_task"], config_dir=site / "my_plugins" / "conf").task.length == 4


def test_checker_exits_with_1_for_a_fault_and_2_for_bad_input(bad_packages, capsys):
    status, output, _ = command(checker, capsys, "learner=silly")
    assert status == 1 and output.count("FAIL") == 1
    status, output, _ = command(checker, capsys, "learner=crashes")
    assert status == 1 and "learner 'crashes'" in output and "'lost'" in output
    assert command(checker, capsys)[0] == command(checker, capsys, "learner=nobody")[0] == 2


def test_listing_agrees_with_the_composed_configs(capsys):
    output = command(listing, capsys)[1]
    for group in KINDS:
        for path in (CONF / group).glob("*.yaml"):
            about = path.read_text("utf-8").splitlines()[0].removeprefix("# ")
            assert [path.stem, about] in [line.split(maxsplit=1) for line in output.splitlines()]
    for group, name in [("rl", "frame_stack"), ("task", "office_mail"), ("learner", "milp")]:
        lines = command(listing, capsys, f"{group}={name}")[1].splitlines()[2:]
        settings = [line.split()[0] for line in lines]
        node = compose([f"{group}={name}"])[group]
        assert len(settings) == len(node) - 2
        typed = [setting for setting in settings if not setting.endswith("...")]
        assert compose([f"{group}={name}", *typed])[group] == node
