import numpy as np
import pytest

import parge
from parge.methods.population.snes import climb, sample, utilities

BOX = np.array([[-5.0, -5.0], [5.0, 2.5]])
DRAWS = np.float32([[1, 2], [0.5, 0]])


def test_each_draw_gives_a_mirrored_pair_inside_the_box():
    normal = np.array([[0.0, 1.0], [2.0, 1.0]])
    assert sample(normal, DRAWS, BOX, 3).tolist() == [[2, 2.5], [-2, -1], [1, 1]]


def test_a_step_worked_out_on_paper():
    # Only the first draw's mirror image is worth anything: the mean goes there, and its long side grows.
    normal = np.array([[0.0, 1.0], [2.0, 1.0]])
    climb(normal, DRAWS, np.array([1, 0, 2, 3]), np.array([1.0, 0, 0, 0]), BOX)
    rate = (3 + np.log(2)) / (5 * np.sqrt(2))
    np.testing.assert_allclose(normal, [[-2, -1], [2, np.exp(rate / 2 * 3)]])


def test_utilities_fall_with_rank_and_sum_to_nothing():
    assert utilities(11).sum() == pytest.approx(0, abs=1e-12) and (np.diff(utilities(11)) <= 0).all()


def test_it_learns_the_scales_of_an_ellipsoid():
    scales = np.logspace(0, 6, 20)
    assert parge.minimize(lambda x: scales @ (x - 1) ** 2, [(-5, 5)] * 20, "snes", 15_000).fun < 1e-8


def test_it_leaves_a_plateau():
    assert parge.minimize(lambda x: min(1.0, x @ x / 4), [(-5, 5)] * 2, "snes", 2000, sigma=1e-6).fun < 1e-6
