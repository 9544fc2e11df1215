"""The alphabet interface: how a step is spelled as letters for the automaton."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from autrl_bench.utils.errors import UserError, brief, called

if TYPE_CHECKING:
    from gymnasium import Space

    from autrl_bench.automata.automaton import Automaton
    from autrl_bench.core.traces import Traces
    from autrl_bench.utils.arrays import Bools, Floats


class Named(NamedTuple):
    """An observation or action, with its name in the task's own words."""

    name: str
    value: Any
    fields: tuple[tuple[str, str], ...] = ()
    """The name and value of each part of a discrete observation that has several."""


class Alphabet(ABC):
    """Subclass this; its constructor's arguments are the plugin's options.

    An alphabet's ``_target_`` may also return a list of alphabets. Of those that can read the
    task, the run uses whichever explains its rewards with the smallest automaton; on a tie, the
    first.
    """

    name: ClassVar[str]
    """What results call it. By default, its class's name."""

    privileges: ClassVar[tuple[str, ...]] = ()
    """What it knows of the task: see ``Task.privileged``. Each arrives as a keyword argument, if
    the constructor has one. An alphabet that is written to name a task's events has "labelling".
    """

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def start(self, observation: Named) -> tuple[str, ...]:
        """The letters of an episode's first observation."""
        return ()

    @abstractmethod
    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        """The letters of a step: at least one. The step's reward is paid on the last."""

    def reads(self, space: "Space[Any]") -> bool:
        """Whether it can spell these observations."""
        return True

    def forget(self) -> None:  # noqa: B027
        """Drop what it keeps of each step that it spelled. Only called once learning is over."""

    # The rest is for alphabets that learn their letters from continuous observations.

    def refined(
        self, traces: "Traces", points: "Floats", paid: "Bools", automaton: "Automaton"
    ) -> "Alphabet | None":
        """Before each refit: a better alphabet, as a new object, or None to keep this one.

        ``points`` holds each observation's numbers. ``paid`` marks the steps whose reward is out
        of the ordinary, and ``automaton`` pays wherever such a reward is now predicted.
        """
        return None

    def legend(self) -> dict[str, str]:
        """What the letters mean, where their names do not say."""
        return {}

    def save(self) -> dict[str, Any]:
        """What it has learned, as JSON."""
        return {}

    def load(self, saved: dict[str, Any]) -> None:  # noqa: B027
        """Spell as the alphabet that saved this did."""


def checked_letters(alphabet: object, method: str, letters: Any) -> tuple[str, ...]:
    """What an alphabet's ``start`` or ``step`` returned."""
    if isinstance(letters, tuple | list) and (letters or method == "start"):
        for letter in letters:
            if not (letter and isinstance(letter, str)):
                break
        else:
            return tuple(letters)
    some = "" if method == "start" else "one or more "
    raise UserError(
        f"{called(alphabet)}.{method} must return a tuple of {some}non-empty strings, such as"
        f" ('key',), not {brief(letters)}"
    )
