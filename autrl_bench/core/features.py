"""From a raw observation to what alphabets see: its fields less the noise, and its class."""

from collections.abc import Iterable, Mapping
from typing import Any

from autrl_bench.core.alphabet import Alphabet, Named

CLASS = "class"


class Features:
    """Observations that differ only in the ``dropped`` fields get one name.

    The ``needed`` fields look like noise too, but a memory that reads them predicts better.
    ``classes`` has, by that name, the class of each observation that was found to act like others.
    """

    def __init__(
        self,
        dropped: Iterable[str] = (),
        needed: Iterable[str] = (),
        classes: Mapping[str, str] | None = None,
    ) -> None:
        self.dropped, self.needed = frozenset(dropped), frozenset(needed)
        self.classes = classes or {}
        self._known: dict[str, Named] = {}

    def with_classes(self, classes: Mapping[str, str]) -> "Features":
        return Features(self.dropped, self.needed, classes)

    def projected(self, observation: Named) -> Named:
        """Without the dropped fields."""
        if not self.dropped:
            return observation
        named = self._known.get(observation.name)
        if named is None:
            kept = tuple(field for field in observation.fields if field[0] not in self.dropped)
            name = ",".join(f"{field}={value}" for field, value in kept)
            named = self._known[observation.name] = Named(f"({name})", observation.value, kept)
        return named

    def spelled_by(self, alphabet: Alphabet, class_as_field: bool = False) -> Alphabet:
        """That alphabet on these features. A member shows its class as its name, or as a field."""
        return (
            _Spelling(alphabet, self, class_as_field) if self.dropped or self.classes else alphabet
        )

    def forget(self) -> None:
        self._known.clear()


def features_of(alphabet: Alphabet) -> Features:
    return alphabet.features if isinstance(alphabet, _Spelling) else Features()


class _Spelling(Alphabet):
    def __init__(self, inner: Alphabet, features: Features, class_as_field: bool) -> None:
        self.features, self._inner, self._class_as_field = features, inner, class_as_field
        without = f" without {', '.join(sorted(features.dropped))}" * bool(features.dropped)
        vars(self)["name"] = inner.name + " with classes" * bool(features.classes) + without

    def start(self, observation: Named) -> tuple[str, ...]:
        return self._inner.start(self._shown(observation))

    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        return self._inner.step(self._shown(observation), action, self._shown(following))

    def legend(self) -> dict[str, str]:
        members: dict[str, list[str]] = {}
        for name, label in self.features.classes.items():
            members.setdefault(f"{CLASS}={label}", []).append(name)
        classes = {letter: f"any of {', '.join(names)}" for letter, names in members.items()}
        return self._inner.legend() | classes

    def forget(self) -> None:
        self.features.forget()
        self._inner.forget()

    def save(self) -> dict[str, Any]:
        return self._inner.save()

    def _shown(self, observation: Named) -> Named:
        observation = self.features.projected(observation)
        label = self.features.classes.get(observation.name)
        if label is None:
            return observation
        if self._class_as_field:
            return observation._replace(fields=(*observation.fields, (CLASS, label)))
        return observation._replace(name=f"{CLASS}={label}")
