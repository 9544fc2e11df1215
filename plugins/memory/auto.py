"""No kind of memory beside the learner's own."""

from autrl_bench import MemoryKind


def auto() -> list[MemoryKind]:
    return []
