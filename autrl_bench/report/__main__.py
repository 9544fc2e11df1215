"""Compare the runs under some folders: print a table, and write a page, tables and figures."""

from argparse import ArgumentParser, BooleanOptionalAction

from autrl_bench.cli.exits import short_errors
from autrl_bench.report import WIDTH, make_report, published_table


def main() -> None:
    parser = ArgumentParser("python -m autrl_bench.report", description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="DIR", help="a sweep, a run, or any parent")
    parser.add_argument("--out", metavar="DIR", help="default: report/ in the first DIR")
    parser.add_argument(
        "--baseline",
        metavar="METHOD",
        action="append",
        help="a name from the table, or settings such as learner=none; of several, each task uses"
        " its best; default: recurrent_ppo and frame_stack, or else the first method",
    )
    parser.add_argument("--columns", metavar="A,B", help="of the main table, such as solved,steps")
    parser.add_argument("--style", help="a matplotlib style for the figures: a name or a file")
    parser.add_argument(
        "--width", type=float, default=WIDTH, metavar="INCHES", help=f"of figures; default: {WIDTH}"
    )
    parser.add_argument(
        "--published",
        action=BooleanOptionalAction,
        help="show the published methods beside runs on the suite, as by default; with no DIR,"
        " print their table alone",
    )
    options = vars(parser.parse_intermixed_args())
    folders, published = options.pop("folders"), options.pop("published")
    if not folders and not (published and options["out"] is None):
        parser.error("give a DIR, or --published alone")
    with short_errors():
        if folders:
            print(make_report(*folders, published=published is not False, **options))
        else:
            print(published_table())


if __name__ == "__main__":
    main()
