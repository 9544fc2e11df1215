"""File names and other text, quoted so that Hydra's grammar takes them as they were typed."""

import os
import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
FILES = ("traces", "test", "task.reward_machine")
NAMES = ("positive", "unlabelled", "separator", "columns")
"""Keys whose values are always text: ``1.50`` is no number there, nor ``[old]`` a list."""
LISTS = ("positive", "columns.id", "columns.order")
"""But these also take several names, as in ``[seed,Case ID]``."""

_FIELD = r"""\s*('[^']*'|"[^"]*"|[^][,'"]+?)\s*"""
_EDGE_NAMES = rf"\[{_FIELD},{_FIELD},{_FIELD}(?=[],])"


def as_typed(overrides: Sequence[str]) -> list[str]:
    """The overrides, with quotes where they need them. A second pass changes nothing.

    Quotes, ``null``, sweeps and ``${...}`` keep their meaning, unless a file has that very name.
    """
    return [_as_typed(override) for override in overrides]


def quoted(text: str) -> str:
    if "${" in text and os.path.exists(text):
        text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(text, Quote.single).with_quotes()


def is_respelled(value: object, text: str) -> bool:
    """Whether a name, such as ``1.10``, ``01`` or ``on``, was read as what may be another's."""
    if value is None or isinstance(value, bool):
        return True
    return isinstance(value, int | float) and str(value) != text


def _name(text: str) -> str:
    parsed = _parsed(f"name={text}")
    return quoted(text) if parsed and is_respelled(parsed.value(), text) else text


def _as_typed(override: str) -> str:
    left, _, value = override.partition("=")
    key = re.sub(r"(?<=^columns)\..*", "", left.lstrip("+"))
    if value in ("", "null"):
        return override
    if left.lstrip("+") in LISTS and re.fullmatch(r"\[[^\[\]]*\]", value):
        names = ",".join(quoted(name.strip()) for name in value[1:-1].split(","))
        return override if re.search("['\"]", value) else f"{left}=[{names}]"
    if key == "task.edges":
        names = re.sub(_EDGE_NAMES, lambda edge: "[" + ",".join(map(_name, edge.groups())), value)
        override = f"{left}={names}"
    if key not in (*FOLDERS, *FILES, *NAMES):
        # What opens like a list, a dictionary, a string or a function is better off with its error.
        if re.match(r"""[\w.,/+-]*$|['"\[{]|[a-z]+\(""", value, re.ASCII) or _parsed(override):
            return override
        return f"{left}={','.join(map(quoted, value.split(',')))}"

    if key in FILES and os.path.exists(os.path.expanduser(value)):
        parts = [value]
    elif (parsed := _parsed(override)) and _is_deliberate(parsed, value, key not in FOLDERS):
        return override
    else:
        parts = [value] if key in FOLDERS or value == "," else value.split(",")
    if key not in NAMES:
        # A shell leaves the ~ in hydra.run.dir=~/runs alone.
        parts = [os.path.expanduser(part) for part in parts]
    return f"{left}={','.join(map(quoted, parts))}"


def _is_deliberate(parsed: Override, value: str, may_sweep: bool) -> bool:
    if parsed.is_sweep_override():
        return may_sweep and (value.endswith(")") or "'" in value or '"' in value)
    return value[0] in "'\"" or "${" in value or bool(re.search(r"\\[ ,:=()]", value))


def _parsed(override: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(override)
    except HydraException:
        return None
