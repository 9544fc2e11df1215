"""The interface of learners that choose a product of factors from the raw steps."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.factors import Factors
from autrl_bench.core.learner import Learner, Limit
from autrl_bench.core.memory_kind import MemoryKind
from autrl_bench.core.rows import Rows
from autrl_bench.inference.columns import Columns


@dataclass(kw_only=True)
class FactorLearner(Learner):
    """Where observations are discrete, a run calls these in place of ``learn``."""

    kinds: Sequence[MemoryKind] = field(default=(), init=False, repr=False)
    """The learned kinds of memory that the run offers it, besides any of its own."""

    @abstractmethod
    def events(self, alphabets: Sequence[Alphabet]) -> Alphabet:
        """The letters for its edges, given the run's alphabets."""

    @abstractmethod
    def fit_rewards(
        self, rows: Rows, columns: Columns, old: Factors
    ) -> tuple[Factors, Limit | None]:
        """``old`` with new ``rewards``, and the limit that stopped the search."""

    @abstractmethod
    def fit_outcomes(
        self, rows: Rows, columns: Columns, old: Factors
    ) -> tuple[Factors, Limit | None]:
        """``old`` with new ``outcomes``, and the limit that stopped the search."""
