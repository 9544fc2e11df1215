"""Every way to describe a step at once, so that each edge can take the one that suits it."""

from autrl_bench import Alphabet, Named

PAYMENT, ACTION, FIELD, OBSERVATION, ARRIVAL, STAY, ACTION_THEN_OBSERVATION = range(7)
"""From general to specific. Where a step matches several edges, the most specific holds."""

Kind = tuple[int, str]
"""One of those, and the name of the field if it is one."""


class Events(Alphabet):
    name = "events"

    def __init__(self) -> None:
        self.kind: dict[str, Kind] = {}

    def start(self, observation: Named) -> tuple[str, ...]:
        return self._noted(observation, (), {f"reach {observation.name}": (ARRIVAL, "")})

    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        name = following.name
        letters = {action.name: (ACTION, "")}
        letters[f"{action.name}>{name}"] = ACTION_THEN_OBSERVATION, ""
        if name == observation.name:
            letters[f"{name}+{action.name}"] = STAY, ""
        else:
            letters[f"reach {name}"] = ARRIVAL, ""
        return self._noted(following, observation.fields, letters)

    def forget(self) -> None:
        self.kind.clear()

    def _noted(
        self, seen: Named, before: tuple[tuple[str, str], ...], letters: dict[str, Kind]
    ) -> tuple[str, ...]:
        """With the letters of what is seen. A field is read when it takes a new value."""
        letters[seen.name] = OBSERVATION, ""
        for field, value in sorted(set(seen.fields).difference(before)):
            letters[f"{field}={value}"] = FIELD, field
        self.kind |= letters
        return tuple(letters)
