"""Gymnasium's environments: the network is the policy, and the value is minus its mean return."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from parge.errors import InputError, extra
from parge.problems.objectives.definition import GYM, Objective


def _environment(name: str) -> Any:
    gymnasium = extra("gymnasium", "gym", name)
    try:
        with warnings.catch_warnings(action="ignore"):  # that a newer version exists, once for every rank
            return gymnasium.make(name.removeprefix(GYM), disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"{name}: {error}") from error


def described(name: str) -> Objective:
    environment, spaces = _environment(name), extra("gymnasium", "gym", name).spaces
    observations, actions = environment.observation_space, environment.action_space
    if not isinstance(actions, spaces.Discrete | spaces.Box) or not observations.is_np_flattenable:
        raise InputError(f"{name}: a network cannot act in {actions} on observations of {observations}")
    if not environment.spec.max_episode_steps:
        raise InputError(f"{name} has no limit on its steps, so an episode might never end")
    inputs, outputs = int(spaces.flatdim(observations)), int(spaces.flatdim(actions))
    choices = isinstance(actions, spaces.Discrete)
    return Objective(name, name, inputs=inputs, outputs=outputs, choices=choices, noisy=True)


def function(objective: Objective) -> Callable[..., float]:
    environment = _environment(objective.function)
    spaces = extra("gymnasium", "gym", objective.function).spaces
    observations, actions = environment.observation_space, environment.action_space
    is_flat = isinstance(observations, spaces.Box) and len(observations.shape) == 1

    def action_for(outputs: np.ndarray) -> Any:
        if objective.choices:
            return int(actions.start + outputs.argmax())
        return outputs.reshape(actions.shape).clip(actions.low, actions.high).astype(actions.dtype)

    def minus_return(policy: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator) -> float:
        total = 0.0
        for _ in range(objective.episodes):
            seen, ended = environment.reset(seed=int(rng.integers(2**31)))[0], False
            while not ended:
                outputs = policy(seen if is_flat else spaces.flatten(observations, seen))
                seen, reward, terminated, truncated, _ = environment.step(action_for(outputs))
                total, ended = total + reward, terminated or truncated
        return -total / objective.episodes

    return minus_return
