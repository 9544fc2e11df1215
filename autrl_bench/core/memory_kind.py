"""The memory interface: a kind of factor that is given to a run, or that a learner may choose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from autrl_bench.core.alphabet import Named
from autrl_bench.core.factor import Factor
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.errors import UserError, brief, called

MOST_SHOWN = 2048
"""A given factor that shows more values than this counts as showing a vector."""


@dataclass
class Search:
    """A learner's search for factors, as a learned kind sees it."""

    vocabulary: Vocabulary
    observations: Sequence[Named]
    """All that the run has seen."""
    predicts: Literal["rewards", "outcomes"]


class MemoryKind:
    """Subclass this; its constructor's arguments are the plugin's options.

    A given kind defines ``given``. A learned kind sets ``factor``, and defines the other two.
    """

    factor: ClassVar[type[Factor] | None] = None
    """The class of the factors that it proposes. Their fields are what a run stores."""

    privileges: ClassVar[tuple[str, ...]] = ()
    """What it knows of the task: see ``Task.privileged``."""

    def given(self, vocabulary: Vocabulary) -> Factor | None:
        """The factor that the run has from its first step."""
        return None

    def propose(self, search: Any) -> Iterable[Factor | tuple[Factor, ...]]:
        """Candidates for a ``Search``. A tuple is a whole list, and a lone factor may join one."""
        return ()

    def nats(self, factor: Any, search: Any) -> float:
        """The price of a candidate: the log of the number of those that are as simple."""
        raise UserError(f"{called(self)} proposes factors, so it must define nats")


def given_factors(kinds: Sequence[MemoryKind], vocabulary: Vocabulary) -> list[Factor]:
    factors = []
    for kind in kinds:
        if isinstance(factor := kind.given(vocabulary), Factor):
            factors.append(factor)
        elif factor is not None:
            raise UserError(f"{called(kind)}.given must return a Factor, not {brief(factor)}")
        elif kind.factor is None:
            raise UserError(f"{called(kind)} must define given, or set factor and define propose")
    return factors


def shows_a_number(factor: Factor) -> bool:
    return bool(factor.sizes) and factor.size <= MOST_SHOWN
