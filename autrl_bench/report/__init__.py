"""Tables, figures and a page from the folders that runs and sweeps leave."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autrl_bench.report.output import Report

WIDTH = 6.75
"""Inches: the text of a two-column page."""


def make_report(
    *folders: str | Path,
    out: str | Path | None = None,
    baseline: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    style: str | Path | None = None,
    width: float = WIDTH,
    published: bool = True,
) -> "Report":
    """Report on every run under the folders, as ``python -m autrl_bench.report`` does.

    The files go to ``out``, by default ``report`` in the first folder. ``baseline`` is a method's
    name, settings such as ``"learner=none"``, or a list of these; each task is compared with the
    best that they fit. ``columns`` are the main table's. Figures take a matplotlib ``style`` and a
    ``width`` in inches. Runs on the suite stand beside the ``published`` ones.
    """
    # Imported here, so that --help does not wait for SciPy and matplotlib.
    from autrl_bench.report.columns import checked_columns
    from autrl_bench.report.output import write_report
    from autrl_bench.report.runs import read_runs
    from autrl_bench.report.study import Study

    chosen = checked_columns(columns or ())
    baselines = [baseline] if isinstance(baseline, str) else baseline or ()
    roots = [Path(folder).expanduser() for folder in folders]
    study = Study.of(*read_runs(roots), baselines)
    folder = roots[0] / "report" if out is None else Path(out).expanduser()
    return write_report(study, folder, chosen, style, width, published)


def published_table() -> str:
    """The suite's scores of the methods that come with the package."""
    from autrl_bench.report.suite import comparisons
    from autrl_bench.report.suite_runs import published_runs
    from autrl_bench.report.suite_tables import suite_text

    runs = published_runs()
    return suite_text(comparisons(runs)) if runs else "No runs are published."
