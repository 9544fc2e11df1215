"""Options checked against a constructor's annotations, with errors that give their dotted names."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import InitVar
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from autrl_bench.utils.errors import UserError, did_you_mean

_RULES = ConfigDict(extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False)


def checked_options(
    target: Callable[..., Any],
    values: Mapping[str, Any],
    prefix: str = "",
    supplied: Collection[str] = (),
) -> dict[str, Any]:
    """The values as ``target``'s keyword arguments. The caller adds those in ``supplied``."""
    parameters = {name: p for name, p in _parameters(target).items() if name not in supplied}
    for key in values:
        if key not in parameters:
            hint = did_you_mean(f"{prefix}{key}", (prefix + name for name in parameters))
            known = f" The options are: {', '.join(parameters) or 'none'}."
            raise UserError(f"unknown key '{prefix}{key}'.{hint or known}")
    for name, parameter in parameters.items():
        if name not in values and parameter.default is parameter.empty:
            raise UserError(f"'{prefix}{name}' needs a value")
    return {key: _checked(target, key, value, prefix + key) for key, value in values.items()}


def taken_by(target: Callable[..., Any], names: Collection[str]) -> list[str]:
    """Those that it takes as keyword arguments."""
    parameters = inspect.signature(target).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return [name for name in names if takes_all or name in parameters]


@cache
def _parameters(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    function = target.__init__ if inspect.isclass(target) else target
    hints = get_type_hints(function, include_extras=True)
    return {
        name: parameter.replace(annotation=hints.get(name, Any))
        for name, parameter in inspect.signature(target).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


@cache
def _adapter(target: Callable[..., Any], key: str) -> TypeAdapter[Any]:
    annotation: Any = _parameters(target)[key].annotation
    if isinstance(annotation, InitVar):
        annotation = annotation.type
    # Inside a tuple, a dataclass takes on the rules too.
    return TypeAdapter(tuple[annotation], config=_RULES)


def _checked(target: Callable[..., Any], key: str, value: Any, name: str) -> Any:
    try:
        (result,) = _adapter(target, key).validate_python((value,))
    except ValidationError as error:
        problem = max(error.errors(), key=lambda each: len(each["loc"]))
        message = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
        if isinstance(value, dict | list) and len(problem["loc"]) > 1:
            name, value = ".".join([name, *map(str, problem["loc"][1:])]), problem["input"]
        hint = did_you_mean(str(value), _choices(_parameters(target)[key].annotation))
        raise UserError(f"{name}={_as_typed(value)}: {message}.{hint}") from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise UserError(f"{name}={_as_typed(value)}: should be a number.")
    return result


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _as_typed(value: Any) -> str:
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
