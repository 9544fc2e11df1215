"""The README and the manual, run as written: each page's blocks in order, in an empty folder.

Only sizes change: budgets and work limits are capped, and a sweep keeps one job for each method.
"""

import re
import runpy
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from autrl_bench.config.hydra_internals import ConfigLoaderImpl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BUDGET, WORK_LIMIT = 300, 0.05

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_MORE = re.compile(r"submitit_slurm|minigrid|popgym|examples/my_plugins|device=cuda")
"""Blocks that need a cluster, a GPU or another package."""
NOT_A_USE = re.compile(r"(pip|pytest|git|cd|source|\.|python3? (-m venv|benchmarks/\S+))( |$)")
"""Commands that install, test or measure."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    """Each block's language and text, and the file to save it as if the page names one."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        before = text[: block.start()].rstrip()
        named = re.search(r"`([\w/]+\.(?:py|yaml))`:$", before)
        yield block[1], block[2], named and Path(named[1])


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        for command in map(str.strip, line.split("&&")):
            if command and not command.startswith("#") and not NOT_A_USE.match(command):
                yield command


@pytest.fixture
def small(monkeypatch):
    plan = import_module("autrl_bench.sweep.plan")
    load, rows = ConfigLoaderImpl.load_configuration, plan._rows

    def load_small(self, *arguments, **options):
        config = load(self, *arguments, **options)
        if "budget" in config and "learner" in config:
            config.budget = min(config.budget, BUDGET)
            config.learner.work_limit = WORK_LIMIT
        return config

    def one_for_each_method(*arguments):
        kept = {}
        for row in rows(*arguments):
            method = [part for part in row if re.match(r"\+?(method|learner|rl)=", part)]
            kept.setdefault(tuple(method), row)
        return list(kept.values())

    monkeypatch.setattr(ConfigLoaderImpl, "load_configuration", load_small)
    monkeypatch.setattr(plan, "_rows", one_for_each_method)


@pytest.fixture
def shell(monkeypatch, capsys):
    """Runs a command. Ours run in this process, which spares each its imports."""

    def shell(command):
        words = shlex.split(command, comments=True)
        if words[0] in ("printf", "mkdir"):
            subprocess.run(command, shell=True, check=True)
            return
        assert words[:2] == ["python", "-m"], f"this test cannot run: {command}"
        module, *arguments = words[2:]
        if module == "autrl_bench" and "launcher" not in command:
            arguments.append("hydra/launcher=basic")
        monkeypatch.setattr(sys, "argv", [module, *arguments])
        capsys.readouterr()
        status = 0
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            status = stop.code
        output, errors = capsys.readouterr()
        assert not status, f"{command}\n{output}{errors}"
        assert output and "Problems:" not in output and "warning:" not in errors, output + errors

    return shell


@each_page
@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
def test_commands_and_snippets_work_as_written(page, small, shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    names = {"__name__": "__main__"}
    for language, block, file in blocks(page):
        if NEEDS_MORE.search(block):
            continue
        if file and language in ("python", "yaml"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block, "utf-8")
        elif language == "python":
            snippet = tmp_path / "snippet.py"
            snippet.write_text(re.sub(r"\.learn\([\d_]+\)", f".learn({BUDGET})", block), "utf-8")
            names = runpy.run_path(str(snippet), names, "__main__")
        elif language in ("bash", "sh"):
            for command in commands(block):
                shell(command)


def test_the_readmes_first_command_is_among_those_that_run():
    found = [line for _, block, _ in blocks(PAGES[0]) for line in commands(block)]
    assert found[0].startswith("python -m autrl_bench")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_and_pictures_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
