"""Observations without the fields that are noise, and the alphabets that spell them so."""

from collections.abc import Iterable
from typing import Any

from autrl_bench.core.alphabet import Alphabet, Named


class Projection:
    """Observations that differ only in the ``dropped`` fields get one name.

    The ``needed`` fields look like noise too, but a memory that reads them predicts better.
    """

    def __init__(self, dropped: Iterable[str] = (), needed: Iterable[str] = ()) -> None:
        self.dropped, self.needed = frozenset(dropped), frozenset(needed)
        self._known: dict[str, Named] = {}

    def __call__(self, observation: Named) -> Named:
        if not self.dropped:
            return observation
        named = self._known.get(observation.name)
        if named is None:
            kept = tuple(field for field in observation.fields if field[0] not in self.dropped)
            name = ",".join(f"{field}={value}" for field, value in kept)
            named = self._known[observation.name] = Named(f"({name})", observation.value, kept)
        return named

    def forget(self) -> None:
        self._known.clear()

    def of(self, alphabet: Alphabet) -> Alphabet:
        return Projected(alphabet, self) if self.dropped else alphabet


class Projected(Alphabet):
    """Another alphabet, from which the dropped fields are hidden."""

    def __init__(self, inner: Alphabet, projection: Projection) -> None:
        self.inner, self._shown = inner, projection
        vars(self)["name"] = f"{inner.name} without {', '.join(sorted(projection.dropped))}"

    def start(self, observation: Named) -> tuple[str, ...]:
        return self.inner.start(self._shown(observation))

    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        return self.inner.step(self._shown(observation), action, self._shown(following))

    def legend(self) -> dict[str, str]:
        return self.inner.legend()

    def forget(self) -> None:
        self._shown.forget()
        self.inner.forget()

    def save(self) -> dict[str, Any]:
        return self.inner.save()
