"""One fit, from its config to its finished folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval, MinLen

from autrl_bench.automata.automaton import Automaton
from autrl_bench.config.composition import call_overrides, compose, plain
from autrl_bench.config.instantiate import as_node, build, of_kind
from autrl_bench.config.options import checked_options
from autrl_bench.core.learner import Learner, check_fit
from autrl_bench.fit.columns import Columns
from autrl_bench.fit.datasets import Dataset, WordFile
from autrl_bench.fit.formats import Format, Reading, read_words
from autrl_bench.fit.letters import Alike
from autrl_bench.fit.predictions import write_predictions
from autrl_bench.fit.summary import score_line, unseen_letters, what_was_read
from autrl_bench.fit.words import Words, shown, some
from autrl_bench.pictures.text import describe
from autrl_bench.runs.folder import (
    PREDICTIONS,
    RESULT,
    locked,
    record_stop,
    refuse_other_jobs,
    save_automaton,
)
from autrl_bench.runs.staging import STAGING, staged
from autrl_bench.runs.summary import counted
from autrl_bench.utils.compilation import clocks
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import write_json
from autrl_bench.utils.interrupts import interruptible


@dataclass(kw_only=True)
class Settings:
    """The top-level keys of ``fit.yaml``, which says what each means."""

    traces: str | int
    test: str | int | None
    format: Format | Literal["run"]
    columns: Columns
    separator: Annotated[str, MinLen(1)]
    alike_letters: Alike
    positive: str | bool | int | float | list[str | bool | int | float] | None
    unlabelled: str | int | None
    min_class_share: Annotated[float, Interval(ge=0, le=0.5)]
    picture: bool
    learner: dict[str, Any]


@dataclass(frozen=True)
class Fitted:
    """``result`` is the content of ``result.json``. ``folder`` is None if nothing was written.

    ``predictions`` has the automaton's label for each trace of the test file, if there is one.
    """

    automaton: Automaton
    result: dict[str, Any]
    folder: Path | None
    predictions: list[int] | None = None

    @property
    def status(self) -> str:
        return str(self.result["status"])

    @property
    def verdict(self) -> str:
        result, size = self.result, counted(self.automaton.n_states, "state")
        limit = f", stopped by learner.{result['limit']}" if result["limit"] else ""
        return f"{size} in {result['fit_seconds']:.3g} s: {self.status.replace('_', ' ')}{limit}"

    def __str__(self) -> str:
        result = self.result
        lines = [line for read in result["read"].values() if read for line in what_was_read(read)]
        if result["unseen_letters"]:
            lines.append(f"  {unseen_letters(result['unseen_letters'], self.automaton.alphabet)}")
        negative, positive = result["class_weights"]
        if negative != positive:
            weights = f"a positive trace counts {positive:.3g}, and a negative one {negative:.3g}"
            lines.append(f"By min_class_share, {weights}.")
        lines.append(f"{result['learner']} learned {self.verdict}.")
        if self.automaton.n_states <= 12:
            lines += [f"  {line}" for line in describe(self.automaton, 24)]
        lines += [score_line(name, result[name]) for name in ("train", "test") if result[name]]
        if self.predictions is not None and self.folder:
            accepted = (
                f"{sum(self.predictions):,} of {counted(len(self.predictions), 'test trace')}"
            )
            lines.append(f"It accepts {accepted}: see {PREDICTIONS}")
        if self.result["no_picture"]:
            lines.append(f"No picture: {self.result['no_picture']}")
        return "\n".join([*lines, f"Files: {self.folder}"] if self.folder else lines)


def fit(
    traces: str | Path,
    *overrides: str,
    learner: Learner | str | None = None,
    folder: str | Path | None = None,
    config_dir: str | Path | None = None,
    **settings: Any,
) -> Fitted:
    """Learn from a file, as ``python -m autrl_bench.fit`` does. Files go to ``folder``, if given.

    Overrides are the command line's, and a keyword such as ``test="held_out.txt"`` is one too.
    The learner is a name or an object of your own.

    >>> fit("train.txt", "learner.max_states=8", learner="edsm").automaton  # doctest: +SKIP
    """
    own = None if learner is None or isinstance(learner, str) else of_kind(learner, "learner")
    keywords = {"traces": traces, **settings}
    if isinstance(learner, str):
        keywords["learner"] = learner
    lines = call_overrides(overrides, keywords, [] if own is None else ["learner"])
    config = compose(lines, "fit", config_dir)
    return Fitting(config, own).run(None if folder is None else _path(folder))


class Fitting:
    """A config checked in full. ``learner`` takes the place of the config's own."""

    def __init__(self, config: Mapping[Any, Any], learner: Learner | None = None) -> None:
        if "traces" not in config:
            raise UserError("name the file to learn from, with traces=FILE")
        self.config = plain(config)
        if learner is not None:
            self.config["learner"] = as_node(learner)
        self.settings = Settings(**checked_options(Settings, self.config))
        self.learner: Learner = learner or build(self.config["learner"], "learner")
        for path in self.settings.traces, self.settings.test:
            if path is not None and not _path(path).exists():
                raise UserError(f"{path} does not exist")

    def run(self, folder: Path | None) -> Fitted:
        train, test = self._load()
        seconds = {"fit_seconds": 0.0, "fit_cpu_seconds": 0.0}
        with _timed(seconds):
            _ = train.sample
        self._refuse_contradictions(train)
        if folder is None:
            return self._learn(train, test, seconds, None)
        with locked(folder):
            refuse_other_jobs(folder, self.config)
            with staged(folder, self.config):
                return self._learn(train, test, seconds, folder)

    def _learn(
        self, train: Dataset, test: Dataset | None, seconds: dict[str, float], folder: Path | None
    ) -> Fitted:
        try:
            with interruptible(), _timed(seconds):
                answer = self.learner.learn(train.sample)
            check_fit(self.learner, train.sample, answer)
        except (Exception, KeyboardInterrupt) as error:
            if folder is not None:
                record_stop(folder, error)
            if isinstance(error, KeyboardInterrupt):
                raise KeyboardInterrupt(self._keep_best(train, folder)) from None
            raise

        automaton = train.published(answer.automaton)
        result = {
            "status": str(answer.status),
            "limit": answer.limit,
            "automaton_states": automaton.n_states,
            "automaton_edges": automaton.n_edges,
            **seconds,
            "learner": self.settings.learner.get("_name_", type(self.learner).__name__),
            "input_format": train.format,
            "read": {"train": train.description(), "test": test and test.description()},
            "unseen_letters": [] if test is None else _unseen(train, test),
            "class_weights": list(train.class_weights),
            "train": train.score(automaton),
            "test": test.score(automaton) if test and len(test.rows()[1]) else None,
            "no_picture": None,
            "config": self.config,
        }
        predictions = None
        if isinstance(test, WordFile):
            predictions = test.predictions(automaton)
            if folder is not None:
                write_predictions(folder / STAGING, test.whole, predictions)
        if folder is not None:
            staging = folder / STAGING
            result["no_picture"] = save_automaton(staging, automaton, self.settings.picture)
            write_json(staging / RESULT, result, indent=1)
        return Fitted(automaton, result, folder, predictions)

    def _keep_best(self, train: Dataset, folder: Path | None) -> str:
        """After Ctrl-C: save the learner's best automaton so far, and say what there is."""
        if folder is not None and (folder / RESULT).exists():
            return f"The earlier result in {folder} stands."
        best = self.learner.best_so_far()
        if best is None or folder is None:
            return "With a lower learner.work_limit, a fit ends sooner, with its best automaton."
        automaton = train.published(best)
        save_automaton(folder / STAGING, automaton, picture=False)
        states, errors = counted(automaton.n_states, "state"), train.score(automaton)["errors"]
        return f"The best automaton so far ({states}, {counted(errors, 'error')}) is in {folder}"

    def _load(self) -> tuple[Dataset, Dataset | None]:
        settings = self.settings
        train = self._read(settings.traces)
        if isinstance(train, WordFile):
            self._refuse_missing_classes(train)
            if self._tolerant:
                train.weigh_classes(settings.min_class_share)
        if settings.test is None:
            return train, None
        test = self._read(settings.test, train.whole if isinstance(train, WordFile) else None)
        if (train.format == "run") != (test.format == "run"):
            raise UserError("traces and test must both be runs, or both be files of words")
        if train.letters and test.letters and set(train.letters).isdisjoint(test.letters):
            unseen = unseen_letters(test.letters, train.letters)
            raise UserError(f"{train.path} and {test.path} have no letter in common. {unseen}")
        return train, test

    def _read(self, name: str | int, training: Words | None = None) -> Dataset:
        settings, path = self.settings, _path(name)
        format = settings.format
        positive, unlabelled = settings.positive, settings.unlabelled
        if format == "run" or (format == "auto" and (path.is_dir() or path.suffix == ".npz")):
            from autrl_bench.fit.runs import RunTraces

            if positive is not None:
                raise UserError(f"positive={positive} is for files of words, and {path} is a run")
            return RunTraces(path / "traces.npz" if path.is_dir() else path)
        reading = Reading(
            format=format,
            columns=settings.columns,
            separator=settings.separator,
            alike_letters=settings.alike_letters,
            positive=[*map(str, positive)] if isinstance(positive, list) else _text(positive),
            unlabelled=_text(unlabelled),
        )
        return WordFile(path, read_words(path, reading, training))

    def _refuse_missing_classes(self, train: WordFile) -> None:
        whole, positive = train.whole, self.settings.positive
        if not len(train.words.labels):
            read = "; ".join([whole.format, *whole.notes])
            advice = ". Name the labels with columns.label=NAME" if "not used" in read else ""
            raise UserError(f"{train.path} holds no labelled traces ({read}){advice}")
        if positive is not None and not train.words.labels.any():
            classes = some([shown(name) for name in whole.classes])
            raise UserError(
                f"no trace in {train.path} has the class '{positive}': it has {classes}"
            )

    @property
    def _tolerant(self) -> bool:
        return self.learner.tolerant and self.learner.error_cost is not None

    def _refuse_contradictions(self, train: Dataset) -> None:
        rows, learner = train.contradiction(), self.learner
        if rows and not self._tolerant:
            remedy = "learner.error_cost=1" if learner.tolerant else "a noise-tolerant learner"
            advice = f"Use {remedy}" if train.format == "run" else f"Correct one, or use {remedy}"
            raise UserError(f"{train.path}: {rows} give the same trace different labels. {advice}.")


@contextmanager
def _timed(seconds: dict[str, float]) -> Iterator[None]:
    before = clocks()
    yield
    for name, start, end in zip(seconds, before, clocks(), strict=True):
        seconds[name] += end - start


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _path(name: str | int | Path) -> Path:
    return Path(str(name)).expanduser()


def _unseen(train: Dataset, test: Dataset) -> list[str]:
    known = set(train.letters)
    letters = test.whole.alphabet if isinstance(test, WordFile) else test.letters
    return [letter for letter in letters if letter not in known]
