"""The unit square of the family ``drift``: how things move in it, and its pilot."""

import numpy as np
from numba import f8, i8

from autrl_bench import Floats, Ints, kernel

from .visits import LOST, ROLES

RADIUS = 0.15
STRIDE = 0.15
SPEED = 0.02
"""The most that a disc moves along an axis in a step. The current is up to half as fast."""
JITTER = 0.02
"""Each of the agent's moves is off by up to this much, uniformly, along each axis."""

_N_ROLES = len(ROLES)
_DEPTH, _WIDTH = 3, 6
"""The pilot's beam search: how many steps it looks ahead, and how many plans it keeps."""
_TOUCH_MARGIN, _SAFETY_MARGIN = 0.25 * JITTER, JITTER
"""A plan counts a touch only so far inside a disc, and calls it a risk so near to a fatal one."""
_RISK = 1000.0
"""What a risk costs, in steps: more than any guess at the arrival. A sure loss costs eight."""


@kernel(f8, f8, i8)
def _bounce(start: float, velocity: float, time: int) -> tuple[float, float]:
    """Along one axis, where a disc that bounces between 0 and 1 is at a time, and its velocity."""
    unfolded = start + time * velocity
    signed = unfolded - 2 * np.floor(unfolded / 2 + 0.5)
    return (signed, velocity) if signed >= 0 else (-signed, -velocity)


@kernel(f8[:, ::1], f8, f8, f8)
def within(places: Floats, x: float, y: float, radius: float) -> int:
    """The roles whose discs' centres are so near to a point, as bits."""
    roles = 0
    for role in range(_N_ROLES):
        if (places[role, 0] - x) ** 2 + (places[role, 1] - y) ** 2 < radius**2:
            roles |= 1 << role
    return roles


@kernel(f8[:, ::1], i8, f8, f8)
def view(bodies: Floats, time: int, x: float, y: float) -> tuple[Floats, int]:
    """What an agent at (x, y) sees of each body, within -1 and 1, and the roles that it touches."""
    seen = np.empty(bodies.shape, np.float32)
    for disc in range(len(bodies) - 1):
        for axis, own in enumerate((x, y)):
            place, velocity = _bounce(bodies[disc, axis], bodies[disc, 2 + axis], time)
            seen[disc, axis], seen[disc, 2 + axis] = place - own, velocity / STRIDE
    seen[-1] = x, y, bodies[-1, 2] / STRIDE, bodies[-1, 3] / STRIDE
    # From the rounded offsets, so that the events are a function of the observation.
    return seen, within(seen.astype(np.float64), 0.0, 0.0, RADIUS)


@kernel(f8[:, :, ::1], i8[::1], f8, f8, i8)
def _arrival(track: Floats, visits: Ints, x: float, y: float, time: int) -> float:
    """A guess at when the visits are done: head for where each disc will be by then."""
    clock, last = float(time), len(track) - 1
    for role in visits:
        steps = 0.0
        for _ in range(2):
            moment = min(int(clock + steps), last)
            to_x, to_y = track[moment, role, 0], track[moment, role, 1]
            steps = np.sqrt((to_x - x) ** 2 + (to_y - y) ** 2) / STRIDE
        x, y, clock = to_x, to_y, clock + steps
    return clock


@kernel(f8[:, :, ::1], f8[::1], i8, i8, f8[:, ::1], i8[::1], i8[:, ::1])
def _best_move(
    track: Floats,
    agent: Floats,
    stage: int,
    time: int,
    moves: Floats,
    order: Ints,
    transitions: Ints,
) -> int:
    """The first move of the best plan. A plan is (cost, x, y, stage, first move)."""
    plans, longer = np.full((_WIDTH, 5), np.inf), np.empty((_WIDTH, 5))
    plans[0] = 0.0, agent[0], agent[1], float(stage), 0.0
    for ahead in range(1, _DEPTH + 1):
        places = track[time + ahead]
        longer[:] = np.inf
        for plan in plans:
            if plan[0] == np.inf:
                break
            before = int(plan[3])
            for move in range(len(moves)):
                x = min(max(plan[1] + agent[2] + moves[move, 0], 0.0), 1.0)
                y = min(max(plan[2] + agent[3] + moves[move, 1], 0.0), 1.0)
                first = move if ahead == 1 else int(plan[4])
                after = transitions[before, within(places, x, y, RADIUS - _TOUCH_MARGIN)]
                risks = _RISK * (plan[0] // _RISK)
                if after == LOST:
                    after, risks = before, risks + 8 * _RISK
                elif transitions[before, within(places, x, y, RADIUS + _SAFETY_MARGIN)] == LOST:
                    risks += _RISK
                if after == len(order):
                    if not risks:
                        return first
                    after = before
                cost = risks + _arrival(track, order[after:], x, y, time + ahead)
                rank = _WIDTH
                while rank and cost < longer[rank - 1, 0]:
                    rank -= 1
                # The same moves in another order end alike, and would fill the beam.
                if rank < _WIDTH and not (rank and cost - longer[rank - 1, 0] < 1e-9):
                    for lower in range(_WIDTH - 1, rank, -1):
                        for part in range(5):
                            longer[lower, part] = longer[lower - 1, part]
                    longer[rank] = cost, x, y, float(after), float(first)
        plans, longer = longer, plans
    return int(plans[0, 4])


@kernel(f8[:, ::1], f8[:, ::1], f8[:, ::1], i8[::1], i8[:, ::1])
def fly(bodies: Floats, jitters: Floats, moves: Floats, order: Ints, transitions: Ints) -> int:
    """The steps that the pilot takes to the goal, or 0. The agent is the last of the bodies.

    It knows the goal and where the discs will be, but not the jitters to come.
    """
    track = np.empty((len(jitters) + _DEPTH, _N_ROLES, 2))
    for time, role, axis in np.ndindex(track.shape):
        start, velocity = float(bodies[role, axis]), float(bodies[role, 2 + axis])
        track[time, role, axis] = _bounce(start, velocity, time)[0]
    agent, stage = bodies[-1].copy(), 0
    for time in range(len(jitters)):
        move = moves[_best_move(track, agent, stage, time, moves, order, transitions)]
        for axis in range(2):
            moved = agent[axis] + agent[2 + axis] + move[axis] + jitters[time, axis]
            agent[axis] = min(max(moved, 0.0), 1.0)
        stage = transitions[stage, within(track[time + 1], agent[0], agent[1], RADIUS)]
        if stage == LOST:
            break
        if stage == len(order):
            return time + 1
    return 0
