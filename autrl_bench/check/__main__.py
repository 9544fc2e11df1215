"""Test plugins against their contracts, and say what to mend.

  python -m autrl_bench.check learner=NAME rl=NAME task=NAME                  any kinds of plugin
  python -m autrl_bench.check learner=sat learner.warm_start=false            with other options

The exit status is 1 if a check fails.
"""

import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence

from autrl_bench.check import each_finding
from autrl_bench.check.findings import CPU_LIMIT, Findings
from autrl_bench.cli.exits import short_errors
from autrl_bench.utils.errors import UserError


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(
        "python -m autrl_bench.check",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", default=[], metavar="KEY=VALUE")
    parser.add_argument("--config-dir", "-cd", help="the folder of your own plugins' configs")
    limit = f"seconds after which a single check fails (default {CPU_LIMIT:g})"
    parser.add_argument("--cpu-limit", type=float, default=CPU_LIMIT, help=limit)
    args = parser.parse_intermixed_args(argv)
    with short_errors():
        if not 0 < args.cpu_limit <= 1e6:
            raise UserError("--cpu-limit must be above 0 and at most 1000000")
        found, last = [], None
        for finding in each_finding(args.overrides, {}, args.config_dir, args.cpu_limit):
            print(finding.text(heading=finding.plugin != last), flush=True)
            found.append(finding)
            last = finding.plugin
        result = Findings(tuple(found))
        print(result.tally)
        if not result.passed:
            sys.exit(1)


if __name__ == "__main__":
    main()
