"""Named tuples as arguments of compiled kernels."""

from typing import Any, get_type_hints

from numba.core.types import BaseTuple


def tuple_type(fields: type) -> Any:
    """The Numba type of a ``NamedTuple`` whose fields are ``Annotated`` with theirs.

    Numba converts no field, so each value must have exactly that type.
    """
    hints = get_type_hints(fields, include_extras=True).values()
    return BaseTuple.from_types([hint.__metadata__[0] for hint in hints], fields)
