"""A learned labelling function: classes of observations that act alike, each as one letter."""

from collections.abc import Collection

from autrl_bench.core.experience import Experience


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
