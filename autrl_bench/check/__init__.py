"""Test a plugin against its contract: ``from autrl_bench.check import check``."""

import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from autrl_bench.check.findings import CPU_LIMIT, OVERDUE, Finding, Findings, Subject, attempt
from autrl_bench.config.composition import call_overrides, compose, group_of, plain
from autrl_bench.config.instantiate import as_node, of_kind
from autrl_bench.config.kinds import KINDS, refuse_other_kinds
from autrl_bench.utils.errors import UserError

__all__ = ["Finding", "Findings", "check"]


def check(
    *overrides: str,
    config_dir: str | Path | None = None,
    cpu_limit: float = CPU_LIMIT,
    **plugins: Any,
) -> Findings:
    """Check each plugin that is named, as ``python -m autrl_bench.check`` does.

    The keyword of each kind, such as ``task`` or ``rl``, takes a name, or a new object that can be
    deep-copied. A single check fails once it has taken ``cpu_limit`` seconds.

    >>> assert check("learner.max_states=8", learner="rpni").passed  # doctest: +SKIP
    """
    return Findings(tuple(each_finding(overrides, plugins, config_dir, cpu_limit)))


def each_finding(
    overrides: Sequence[str],
    plugins: dict[str, Any],
    config_dir: str | Path | None,
    cpu_limit: float,
) -> Iterator[Finding]:
    """Each check's outcome, as soon as it is known."""
    refuse_other_kinds(plugins)
    objects = {g: of_kind(given, g) for g, given in plugins.items() if not isinstance(given, str)}
    names = {group: name for group, name in plugins.items() if group not in objects}
    lines = call_overrides(overrides, names, objects)
    groups = (
        {group_of(line) for line in lines if line.removeprefix("~") not in KINDS} & KINDS.keys()
    ) | objects.keys()
    if not groups:
        raise UserError(f"name what to check, as in {', '.join(f'{g}=NAME' for g in KINDS)}")
    for line in lines:
        if line.lstrip("+").partition("=")[0] in KINDS and "," in line:
            raise UserError(f"'{line}': check one plugin of each kind at a time")
    config = plain(compose(lines, config_dir=config_dir))
    config |= {group: as_node(plugin) for group, plugin in objects.items()}

    from autrl_bench.check.probes import Errand
    from autrl_bench.check.together import train_briefly

    task, sound = None, True
    for group in (group for group in KINDS if group in groups):
        subject = Subject(group, config, objects, task, task or Errand())
        kind = re.sub(r"\B(?=[A-Z])", "_", KINDS[group]).lower()
        checks = import_module(f"{__name__}.{kind}s").CHECKS
        failed: set[str] = set()
        for each in [builds, *checks]:
            finding = attempt(subject.title, each, subject, cpu_limit)
            # One fault, such as a wrong return type, would otherwise fill every line.
            if finding.verdict == "fail" and finding.detail in failed:
                finding = finding._replace(verdict="skip", detail="the same fault as above")
            yield finding
            if finding.verdict == "fail":
                sound = False
                failed.add(finding.detail)
                if each is builds or finding.detail.startswith(OVERDUE):
                    break
        if group == "task" and not failed:
            task = subject.make()
    if sound:
        yield attempt("together", train_briefly, (config, objects, groups), cpu_limit)


def builds(subject: Subject) -> None:
    """It imports, and takes its options."""
    subject.make()
