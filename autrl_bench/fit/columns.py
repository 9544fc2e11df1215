"""Which column of a table holds what."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from autrl_bench.fit.words import Fault, shown, some

_USUAL = {
    "trace": "trace traces word sequence seq string events symbols letters tokens actions"
    " activities",
    "event": "event eventname symbol symb ffsymb letter token action activity activityname"
    " conceptname",
    "id": "id ffid traceid case caseid caseconceptname episode episodeid session sessionid"
    " sequenceid",
    "label": "label labels class caselabel ffttype outcome target y accepted",
    "order": "step time timestamp timetimestamp order",
}
_ROLES = {name: role for role, names in _USUAL.items() for name in names.split()}
_TIME = re.compile(r"\b(time|timestamp|timestep|date|datetime|day|step|position|t|ts)\b")
_GROUP = re.compile(
    r"(seed|run|env|worker|trial|rollout|episode|session|epoch|fold|split|experiment|participant"
    r"|file)(id|idx|index|name|no|number)?"
)


class Column(NamedTuple):
    name: str
    cells: list[str]


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Each is a column's name, ``auto`` for the usual names, or None for no such column."""

    trace: str | None = "auto"
    event: str | None = "auto"
    id: str | list[str] | None = "auto"
    label: str | None = "auto"
    order: str | list[str] | None = "auto"

    def named(self) -> dict[str, list[str]]:
        return {
            role: names if isinstance(names, list) else [names]
            for role, names in asdict(self).items()
            if names and names != "auto"
        }

    def role_of(self, heading: str) -> str | None:
        for role, names in self.named().items():
            if _plain(heading) in map(_plain, names):
                return role
        usual = _ROLES.get(_plain(heading))
        return usual if usual and getattr(self, usual) == "auto" else None

    def find(self, number: int, header: Sequence[str]) -> dict[str, list[int]]:
        """Each role's places in the header on this line: a trace, or else an event and an id."""
        roles, named = [self.role_of(heading) for heading in header], self.named()
        has = f"The columns are {some([shown(heading) for heading in header if heading], 20)}"
        plain = [*map(_plain, header)]
        for role, names in named.items():
            for name in names:
                if _plain(name) not in plain or role not in roles:
                    raise Fault(number, f"columns.{role}={name} names no column. {has}")
        if "trace" in roles and "event" in roles and ("trace" in named) == ("event" in named):
            trace, event = (header[roles.index(role)] for role in ("trace", "event"))
            also = "" if "id" in roles else f" columns.id={trace}"
            raise Fault(
                number,
                f"each row could hold a trace (say columns.trace={trace}) or an event (say"
                f" columns.event={event}{also})",
            )
        by_event = "event" in named or ("event" in roles and "trace" not in roles)
        if "id" not in roles if by_event else "trace" not in roles:
            raise Fault(
                number,
                "name the column of traces with columns.trace=NAME or, if each row holds an event,"
                f" use columns.event=NAME and columns.id=NAME. {has}",
            )
        places = {}
        for role in ("event", "id", "order", "label") if by_event else ("trace", "id", "label"):
            found = [place for place, each in enumerate(roles) if each == role]
            wanted = len(named.get(role, ["auto"]))
            if len(found) > wanted and (by_event or role != "id"):
                raise Fault(number, _choice(role, header[found[0]], header[found[1]]))
            if role in named:
                places[role] = [plain.index(_plain(name)) for name in named[role]]
            elif found:
                places[role] = found[:1]
        return places


def _choice(role: str, first: str, second: str) -> str:
    advice = f"choose with columns.{role}=NAME"
    if _plain(first) == _plain(second):
        advice = "rename one"
    elif role == "id":
        advice += f", or take both with {setting(role, [first, second])}"
    return f"the {role} could be '{first}' or '{second}': {advice}"


def setting(role: str, names: str | list[str]) -> str:
    """As it is typed in a shell."""
    value = names if isinstance(names, str) else f"[{','.join(names)}]"
    return shlex.quote(f"columns.{role}={value}")


def names_a_time(heading: str) -> bool:
    """As ``Complete Timestamp``, ``startTime`` and ``event_date`` do, but not ``update``."""
    return bool(_TIME.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))


def names_a_group(heading: str) -> bool:
    """As ``seed`` and ``run_id`` do: something that a trace never outlasts."""
    return bool(_GROUP.fullmatch(_plain(heading)))


def _plain(heading: str) -> str:
    """``Case ID`` is ``case_id``."""
    return re.sub(r"[\s_:.#-]", "", heading).casefold() or heading
