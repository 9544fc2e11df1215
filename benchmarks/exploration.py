"""What each behaviour of directed exploration buys: the steps to solve without it, and with it.

    python benchmarks/exploration.py ROWS.csv [--tasks a,b] [--seeds 0:20] [--without a,b+c]

Each run adds a row to the file, and a later call goes on from there. An unsolved run counts as its
budget, which is a quarter of the suite's. The ratio is a geometric mean over tasks and seeds.
"""

import argparse
import csv
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
from suite import named

from autrl_bench import Behaviour
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble

Steps = dict[tuple[int, str, str], int]


def measure(rows: Path, tasks: str, seeds: range, behaviours: list[str]) -> Steps:
    rows.touch()
    known = csv.reader(rows.read_text().splitlines())
    steps = {(int(seed), task, without): int(count) for seed, task, without, count in known}
    for seed, (task, (overrides, budget)), without in product(
        seeds, named(tasks).items(), ["", *behaviours]
    ):
        if (seed, task, without) not in steps:
            left_out = without.replace("+", ",")
            settings = f"{overrides} seed={seed} budget={budget // 4}"
            settings += f" exploration.without=[{left_out}]"
            training = assemble(compose(settings.split())).training
            training.run()
            steps[seed, task, without] = count = training.monitor.steps_to_solve or budget // 4
            with rows.open("a") as file:
                print(seed, task, without, count, sep=",", file=file)
    return steps


def report(steps: Steps, behaviours: list[str]) -> None:
    print("| Without | Steps, times | Runs | Most on |\n|---|--:|--:|---|")
    for behaviour in behaviours:
        by_task = defaultdict(list)
        for (seed, task, without), count in steps.items():
            if without == behaviour:
                by_task[task].append(np.log(count / steps[seed, task, ""]))
        logs = np.concatenate([*by_task.values()])
        ratio, error = np.exp(logs.mean()), logs.std(ddof=1) / np.sqrt(len(logs))
        most = sorted(by_task, key=lambda task: -np.mean(by_task[task]))[:2]
        worst = ", ".join(f"`{task}` {np.exp(np.mean(by_task[task])):.1f}" for task in most)
        print(f"| `{behaviour}` | {ratio:.2f} ± {ratio * error:.2f} | {len(logs)} | {worst} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--tasks", default="reward_memory,hidden_state,count_match_40")
    parser.add_argument("--seeds", default="0:20", help="first:past_the_last")
    parser.add_argument("--without", default=",".join(get_args(Behaviour)))
    args = parser.parse_args()
    seeds, behaviours = range(*map(int, args.seeds.split(":"))), args.without.split(",")
    report(measure(args.rows, args.tasks, seeds, behaviours), behaviours)


if __name__ == "__main__":
    main()
