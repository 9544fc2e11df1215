"""A learned labelling function: classes of observations that act alike, each as one letter."""

from collections.abc import Collection, Mapping
from typing import Any

from autrl_bench.core.alphabet import Alphabet, Named
from autrl_bench.core.experience import Experience

FIELD = "class"


class Classes:
    """``labels`` maps each member's name to its class's number. Each change makes a new one."""

    def __init__(self, experience: Experience) -> None:
        self._experience = experience
        self.labels: dict[str, str] = {}

    def join(self, members: Collection[int], others: Collection[int]) -> None:
        """These act alike. So do all that any of them was known to act like, but for ``others``."""
        names, apart = (
            [self._experience.observation_names[each] for each in part]
            for part in (members, others)
        )
        known = {self.labels[name] for name in names if name in self.labels}
        old = {name for name, label in self.labels.items() if label in known}
        new = dict.fromkeys([*names, *sorted(old.difference(apart))])
        if (len(known) == 1 and new.keys() == old) or (len(new) == 1 and not old):
            return
        kept = {name: label for name, label in self.labels.items() if name not in new}
        number = 1 + max((int(label) for label in kept.values()), default=0)
        label = min(known.difference(kept.values()), default=str(number))
        self.labels = kept | dict.fromkeys(new, label)


class Labelled(Alphabet):
    """Another alphabet, to which a member shows its class: as its name, or as one more field."""

    def __init__(self, inner: Alphabet, labels: Mapping[str, str], as_field: bool = False) -> None:
        self.inner, self.labels, self._as_field = inner, labels, as_field
        vars(self)["name"] = f"{inner.name} with classes"

    def start(self, observation: Named) -> tuple[str, ...]:
        return self.inner.start(self._shown(observation))

    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        return self.inner.step(self._shown(observation), action, self._shown(following))

    def legend(self) -> dict[str, str]:
        members: dict[str, list[str]] = {}
        for name, label in self.labels.items():
            members.setdefault(label, []).append(name)
        return {
            f"{FIELD}={label}": f"any of {', '.join(names)}" for label, names in members.items()
        }

    def forget(self) -> None:
        self.inner.forget()

    def save(self) -> dict[str, Any]:
        return self.inner.save()

    def _shown(self, observation: Named) -> Named:
        label = self.labels.get(observation.name)
        if label is None:
            return observation
        if self._as_field:
            return observation._replace(fields=(*observation.fields, (FIELD, label)))
        return observation._replace(name=f"{FIELD}={label}")
