"""The random numbers from which an instance is drawn."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Lt

Instance = Annotated[int, Ge(0), Lt(2**32)]


def generator(family: str, version: int, instance: int) -> np.random.RandomState:
    """NumPy keeps this class's streams the same in every release, which a Generator's are not."""
    return np.random.RandomState([instance, version, *family.encode()])
