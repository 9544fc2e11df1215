"""An episode of a run's policy, beside its memory's current state."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from autrl_bench.core.finite_task import Pixels, scored_horizon
from autrl_bench.evaluation.rollout import Episode, stepwise
from autrl_bench.pictures.draw import highlight
from autrl_bench.pictures.fonts import make_legible
from autrl_bench.pictures.memory import MemoryPicture
from autrl_bench.runs.factor_view import FactorView
from autrl_bench.runs.predictions import read_memory
from autrl_bench.training import Training
from autrl_bench.utils.files import atomic
from autrl_bench.utils.seeding import seeded_globals

MAX_STEPS = 150
STEP_MS, PAUSE_MS = 400, 1500
DPI = 100


class Frame(NamedTuple):
    picture: Pixels | None
    caption: str
    states: list[int]
    """Of each automaton in the picture."""


def record(training: Training) -> list[Frame]:
    """A frame for the start of one greedy episode, and for each of its first steps."""
    memory = training.world.memory
    view, ordinary = FactorView(memory), memory.step_rewards.ordinary
    goals = np.flatnonzero(view.automata["q"].outputs == 1).tolist() if view.lone else []
    with seeded_globals(0), training.task.make_eval_env() as env:
        if "rgb_array" in env.metadata.get("render_modes", ()):
            env.unwrapped.render_mode = "rgb_array"
        episode = Episode(env, memory, env.reset(seed=0)[0])

        def frame(caption: str, done: bool = False) -> Frame:
            # Only the picture has a state for the reached goal: agents never act in it.
            state = f"q{goals[0]}" if done else view.name(episode.state)
            states = [goals[0]] if done else view.states(episode.state)
            return Frame(_picture(env), f"{caption}; memory: {state}", states)

        frames = [frame(f"start: sees {episode.seen.name}")]
        for _ in stepwise(
            [episode], training.agent.act, min(MAX_STEPS, scored_horizon(training.task))
        ):
            caption = f"step {len(frames)}: {episode.action.name}, sees {episode.seen.name}"
            done = memory.goal and bool(goals) and episode.predicted[-1] > ordinary
            frames.append(frame(f"{caption}, reward {episode.rewards[-1]:g}", done))
    return frames


def save_animation(path: Path, training: Training) -> None:
    """Write a GIF. An environment that cannot draw itself is shown by the captions alone."""
    frames, reading = record(training), read_memory(training.world, training.task)
    longest = max((frame.caption for frame in frames), key=len)
    picture = MemoryPicture(reading, frames[0].picture, longest)
    picture.figure.set_dpi(DPI)
    canvas, images = FigureCanvasAgg(picture.figure), []
    for frame in frames:
        if picture.scene is not None:
            picture.scene.set_data(frame.picture)
        for circles, state in zip(picture.circles, frame.states, strict=True):
            highlight(circles, state)
        picture.footer.set_text(frame.caption)
        make_legible(picture.figure)
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(method=Image.Quantize.FASTOCTREE))
    durations = [STEP_MS] * (len(images) - 1) + [PAUSE_MS]
    with atomic(path) as scratch:
        images[0].save(
            scratch, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
        )


def _picture(env: gym.Env[object, object]) -> Pixels | None:
    if env.render_mode == "rgb_array":
        with suppress(gym.error.DependencyNotInstalled):
            return np.array(env.render(), np.uint8)
    return None
