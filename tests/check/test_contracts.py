"""Every built-in plugin keeps its contract, and uses nothing that outsiders cannot."""

import ast
from pathlib import Path

import autrl_bench.plugins
import pytest

import autrl_bench
from autrl_bench.check import check
from autrl_bench.config.kinds import KINDS
from autrl_bench.utils.paths import CONF

BUILT_IN = [f"{group}={path.stem}" for group in KINDS for path in (CONF / group).glob("*.yaml")]
EXAMPLES = Path(__file__).parents[2] / "examples"
FOLDERS = [Path(autrl_bench.plugins.__path__[0]), EXAMPLES]


@pytest.mark.parametrize("choice", sorted(BUILT_IN))
def test_built_in_plugin_keeps_its_contract(choice):
    findings = check(choice)
    assert not findings.failures and not findings.warnings, repr(findings)
    assert findings.all[-1][::2] == ("together", "ok")


def test_plugins_that_cannot_run_together_fail():
    last = check(
        "task=key_door_continuous", "alphabet=action", "learner=none", "rl=q_learning"
    ).all[-1]
    assert last.verdict == "fail" and "needs discrete observations" in last.detail


def private_imports(source, depth):
    """``depth`` is how many dots a relative import may have and stay among the plugins."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if "autrl_bench" in alias.name)
        elif isinstance(node, ast.ImportFrom):
            if node.level > depth or (node.module or "").startswith("autrl_bench."):
                yield node.module
            elif node.module == "autrl_bench":
                yield from {alias.name for alias in node.names} - set(autrl_bench.__all__)


def test_private_imports_are_recognised():
    source = (
        "from autrl_bench import Fit, loop\nfrom autrl_bench.world import World\n"
        "import autrl_bench.config\nfrom ...task import Task\nfrom ..rl import deep"
    )
    found = {"loop", "autrl_bench.world", "autrl_bench.config", "task"}
    assert set(private_imports(source, 2)) == found


@pytest.mark.parametrize("folder", FOLDERS, ids=["plugins", "examples"])
def test_plugins_import_only_the_public_api(folder):
    found = {
        path: list(private_imports(path.read_bytes(), len(path.relative_to(folder).parts)))
        for path in folder.rglob("*.py")
    }
    assert len(found) > 3
    assert {path: names for path, names in found.items() if names} == {}
