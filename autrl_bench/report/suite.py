"""The suite's scores. Methods stand together only on the same instances of one version."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from autrl_bench.report import stats
from autrl_bench.report.names import spans
from autrl_bench.report.shipped import FAMILIES, split
from autrl_bench.report.stats import Estimate
from autrl_bench.report.suite_runs import SuiteRun

_SPLITS = ("test", "tuning", "other")


@dataclass(frozen=True)
class Entry:
    """A method's runs on some families."""

    method: str
    runs: list[SuiteRun]
    published: bool

    @property
    def name(self) -> str:
        return self.method + "†" * any(run.privileged for run in self.runs)

    def count(self, status: str) -> int:
        return sum(run.status == status for run in self.runs)

    @property
    def solved(self) -> int:
        return sum(run.lasting_steps_to_solve is not None for run in self.runs)

    @property
    def continued(self) -> int:
        return sum(run.continued for run in self.runs)

    @property
    def cpu_seconds(self) -> float:
        return sum(run.cpu_seconds for run in self.runs)

    @cached_property
    def families(self) -> dict[str, "Entry"]:
        runs = defaultdict(list)
        for run in self.runs:
            runs[run.family].append(run)
        return {family: Entry(self.method, runs[family], self.published) for family in sorted(runs)}

    @cached_property
    def instances(self) -> list[list[SuiteRun]]:
        """The seeds of each, for an entry of one family."""
        ordered = sorted(self.runs, key=lambda run: run.instance)
        return [list(seeds) for _, seeds in groupby(ordered, key=lambda run: run.instance)]

    @cached_property
    def mean(self) -> Estimate | None:
        """Over its families, of the mean over instances, of the mean over seeds."""
        if self.count("nonstandard"):
            return None
        strata = [
            [
                np.mean([stats.share_limits(run.suite_score) for run in seeds], axis=0)
                for seeds in family.instances
            ]
            for family in self.families.values()
        ]
        return stats.mean(*(np.array(stratum).T for stratum in strata))

    @property
    def overall(self) -> Estimate | None:
        return self.mean if list(self.families) == FAMILIES else None


@dataclass(frozen=True)
class Comparison:
    split: str
    version: int
    families: set[str]
    instances: set[int]
    entries: list[Entry]

    @property
    def title(self) -> str:
        return f"{self.split} instances {spans(self.instances)}, version {self.version}"


def comparisons(runs: Sequence[SuiteRun], published: Sequence[SuiteRun] = ()) -> list[Comparison]:
    """One for each kind of instance and version among ``runs``."""

    def place(run: SuiteRun) -> tuple[int, int]:
        return _SPLITS.index(split(run.instance)), -run.version

    return [
        _compared(list(group), [run for run in published if place(run) == key])
        for key, group in groupby(sorted(runs, key=place), key=place)
    ]


def _compared(runs: list[SuiteRun], published: list[SuiteRun]) -> Comparison:
    standard = [run for run in runs if run.status != "nonstandard"] or runs
    families, instances = {run.family for run in standard}, {run.instance for run in standard}
    entries = [_completed(entry, instances) for entry in _entries(runs, published=False)]
    shared = [run for run in published if run.family in families and run.instance in instances]
    whole = [
        run
        for entry in _entries(shared, published=True)
        for family in entry.families.values()
        if len(family.instances) == len(instances)
        for run in family.runs
    ]
    entries += _entries(whole, published=True)
    return Comparison(split(runs[0].instance), runs[0].version, families, instances, entries)


def _entries(runs: list[SuiteRun], published: bool) -> list[Entry]:
    methods = defaultdict(list)
    for run in runs:
        methods[run.method].append(run)
    return [Entry(method, own, published) for method, own in methods.items()]


def _completed(entry: Entry, instances: set[int]) -> Entry:
    """In a family that the method ran on, each instance that it lacks is a missing run."""
    version = entry.runs[0].version
    missing = [
        SuiteRun(method=entry.method, family=name, version=version, instance=n, status="missing")
        for name, family in entry.families.items()
        if not family.count("nonstandard")
        for n in instances - {run.instance for run in family.runs}
    ]
    return Entry(entry.method, entry.runs + missing, entry.published)
