"""The experience without the fields that are noise, derived from the raw one."""

from autrl_bench.core.experience import Experience
from autrl_bench.core.features import Features


class ProjectedExperience(Experience):
    """The same steps over fewer observations and moves. Each has the value that came first."""

    def __init__(self, raw: Experience, features: Features) -> None:
        super().__init__(raw.vocabulary)
        self.returns = raw.returns
        self.numbers: list[int] = []
        """For each raw observation, its number here."""
        self._raw, self._projected = raw, features.projected
        self._by_name: dict[str, int] = {}
        self._move_numbers: list[int] = []

    def catch_up(self) -> None:
        raw, numbers = self._raw, self.numbers
        if len(self) == len(raw) and len(numbers) == len(raw.observations):
            return
        for named in map(self._projected, raw.observations[len(numbers) :]):
            numbers.append(self._by_name.setdefault(named.name, len(self.observations)))
            if numbers[-1] == len(self.observations):
                self.observations.append(named)
                self.observation_names.append(named.name)
        for source, action, target in raw.moves.rows(slice(len(self._move_numbers), None)):
            self._move_numbers.append(self.add_move(numbers[source], action, numbers[target]))
        for move, *rest in raw.steps.rows(slice(len(self), None)):
            self.steps.append(self._move_numbers[move], *rest)
