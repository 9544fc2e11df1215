"""What a check is given, how it is run, and what comes of it.

A check is a function whose docstring states a promise. It returns, or raises ``Unmet``, ``Doubt``
or ``Skip`` with a message that says what to mend.
"""

import signal
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from autrl_bench.config.instantiate import build, declares_fields
from autrl_bench.utils.errors import UserError

if TYPE_CHECKING:
    from autrl_bench.core.task import Task

CPU_LIMIT = 60.0
OVERDUE = "It had not returned"

Verdict = Literal["ok", "fail", "warn", "skip"]


class Unmet(Exception):
    """The contract is broken."""


class Doubt(Exception):
    """Allowed, and probably a mistake."""


class Skip(Exception):
    """The check does not apply."""


class _Overdue(BaseException):
    """No ``Exception``, so that a plugin's own handlers let it pass."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Unmet(message)


class Finding(NamedTuple):
    plugin: str
    promise: str
    verdict: Verdict
    detail: str = ""

    def text(self, heading: bool) -> str:
        verdict = self.verdict.upper() if self.verdict in ("fail", "warn") else self.verdict
        lines = [self.plugin] * heading + [f"  {verdict:<4}  {self.promise}"]
        if self.verdict == "skip":
            lines[-1] += f" ({self.detail})"
        elif self.detail:
            wrapped = wrap(self.detail, 90, break_long_words=False, break_on_hyphens=False)
            lines += [" " * 10 + line for line in wrapped]
        return "\n".join(lines)


@dataclass(frozen=True)
class Findings:
    """True if no check failed. Printing it gives the command's output."""

    all: tuple[Finding, ...]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.all if finding.verdict == "fail"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.all if finding.verdict == "warn"]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    @property
    def tally(self) -> str:
        counts = Counter(finding.verdict for finding in self.all)
        words: dict[Verdict, str] = {"fail": "failed", "warn": "in doubt", "skip": "skipped"}
        rest = [f"{counts[key]} {word}" for key, word in words.items() if counts[key]]
        return ", ".join([f"{counts['ok']} passed", *rest]) + "."

    def __repr__(self) -> str:
        before = [None, *(finding.plugin for finding in self.all)]
        lines = [f.text(f.plugin != last) for f, last in zip(self.all, before, strict=False)]
        return "\n".join([*lines, self.tally])


@dataclass(frozen=True)
class Subject:
    """A plugin under test, from its group's node of ``config``, or else from ``objects``."""

    group: str
    config: dict[str, Any]
    objects: dict[str, Any]
    chosen_task: "Task | None"
    """The task that is being checked along with it, if any."""
    task: "Task"
    """That task or a stand-in. It supplies what the plugin is privileged to know."""

    @property
    def node(self) -> dict[str, Any]:
        return self.config[self.group]

    @property
    def given(self) -> Any:
        return self.objects.get(self.group)

    @property
    def title(self) -> str:
        return f"{self.group} '{self.node.get('_name_')}'"

    def make(self, task: "Task | None" = None, **options: Any) -> Any:
        """A new instance, with some options changed."""
        if self.given is None:
            return build(self.node | options, self.group, task or self.task)
        plugin = deepcopy(self.given)
        if options and declares_fields(type(plugin)):
            return replace(plugin, **options)
        for name, value in options.items():
            setattr(plugin, name, value)
        return plugin

    def partner(self, group: str, task: "Task") -> Any:
        """A new instance of the plugin that a run would have from another group, if any."""
        return replace(self, group=group).make(task) if group in self.config else None


def attempt(plugin: str, check: Callable[[Any], None], argument: Any, cpu_limit: float) -> Finding:
    def finding(verdict: Verdict, detail: object = "") -> Finding:
        return Finding(plugin, (check.__doc__ or "").partition("\n")[0], verdict, str(detail))

    try:
        with limited(cpu_limit, "Look for an endless loop, or raise --cpu-limit."):
            check(argument)
    except Skip as reason:
        return finding("skip", reason)
    except Doubt as doubt:
        return finding("warn", doubt)
    except (Unmet, UserError) as error:
        return finding("fail", str(error).removeprefix(f"{plugin}: "))
    except (Exception, SystemExit) as error:
        return finding("fail", crash(error))
    return finding("ok")


def crash(error: BaseException) -> str:
    """The error, and the last line of the plugin's own that led to it."""
    core = Path(__file__).parent.parent
    frames = traceback.extract_tb(error.__traceback__)
    outside = [f for f in frames if core not in Path(f.filename).parents and f.filename[0] != "<"]
    own = [f for f in outside if Path(f.filename).parent == Path(outside[0].filename).parent]
    place = (own or frames)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}:{place.lineno}, in {place.name})."


@contextmanager
def limited(seconds: float, advice: str) -> Iterator[None]:
    """Fail after that much CPU time, where the platform has such a timer."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    rang = []

    def ring(*_: object) -> None:
        rang.append(True)
        raise _Overdue

    handler = signal.signal(signal.SIGPROF, ring)
    # It rings again, in case a bare ``except`` swallows the first.
    outer = signal.setitimer(signal.ITIMER_PROF, seconds, 0.5)
    try:
        yield
    except BaseException:
        # Compiled code turns the handler's exception into one of its own.
        if rang:
            raise Unmet(f"{OVERDUE} after {seconds:g} s of CPU time. {advice}") from None
        raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, *outer)
        signal.signal(signal.SIGPROF, handler)
