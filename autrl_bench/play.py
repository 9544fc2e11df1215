"""Score a finished run's policy again, and show it at work."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from autrl_bench.cli.exits import short_errors
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import new_file


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog="python -m autrl_bench.play", description=__doc__)
    parser.add_argument("folder", type=Path, help="the run's folder")
    parser.add_argument("overrides", nargs="*", default=[], help="such as task.eval_max_count=12")
    parser.add_argument("--episodes", type=int, default=1, help="how many to print (default 1)")
    parser.add_argument("--seed", type=int, default=0, help="of the first episode (default 0)")
    parser.add_argument("--gif", type=Path, help="also write an animation to this new file")
    parser.add_argument("--config-dir", help="the folder of your own plugins' configs")
    args = parser.parse_intermixed_args(argv)
    with short_errors():
        from autrl_bench.runs.loading import load
        from autrl_bench.runs.summary import measured, method, success_rate, undiscounted

        if min(args.seed, args.episodes) < 0:
            raise UserError("--seed and --episodes cannot be negative")
        run = load(args.folder, *args.overrides, config_dir=args.config_dir)
        if args.gif is not None:
            from autrl_bench.runs.animation import save_animation

            with new_file(gif := args.gif.expanduser()):
                save_animation(gif, run.training)
        now = run.evaluate()
        print(method(run.result))
        for seed in range(args.seed, args.seed + args.episodes):
            print(f"Episode with seed {seed}:")
            for line in run.transcript(seed):
                print(f"  {line}")
        name, value, then = "Score", now.score, run.final_score
        if value is None or then is None:
            name, value, then = "Discounted return", now.mean_return, run.final_return
        print(undiscounted(now.undiscounted_return, now.undiscounted_standard_error, now.episodes))
        figure = measured(value, now.standard_error, ".6f")
        reported = measured(then, run.standard_error, ".6f")
        print(f"{name} {figure} (the run reported {reported}), {success_rate(now.success_rate)}.")


if __name__ == "__main__":
    main()
