"""Write a run's memory, or a fit's automaton, for AALpy or as a reward-machine file."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from autrl_bench.cli.exits import short_errors
from autrl_bench.utils.files import new_file, write_text


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog="python -m autrl_bench.export", description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of a run or a fit")
    parser.add_argument("--format", required=True, choices=["aalpy", "reward_machine"])
    parser.add_argument("--out", required=True, type=Path, help="a new file")
    parser.add_argument("--config-dir", help="the folder of your own plugins' configs")
    args = parser.parse_args(argv)
    with short_errors():
        from autrl_bench.export.dot import as_dot
        from autrl_bench.export.machine_file import as_machine_file
        from autrl_bench.export.sources import read_source

        source = read_source(args.folder.expanduser(), args.config_dir)
        text, notes = as_dot(source) if args.format == "aalpy" else as_machine_file(source)
        with new_file(out := args.out.expanduser()):
            write_text(out, text)
        print(*notes, f"File: {out}", sep="\n")


if __name__ == "__main__":
    main()
