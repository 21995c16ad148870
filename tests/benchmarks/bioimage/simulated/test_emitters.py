import numpy as np
import pytest
from scipy import ndimage

from benchside.benchmarks.bioimage.simulated.emitters import filament, render


def test_a_spot_has_its_photons_and_its_sub_pixel_centre():
    image = render((15, 21, 25), np.array([[7.3, 9.5, 12.8]]), 1000, (1.1, 1.3, 1.3))
    assert image.sum() == pytest.approx(1000, rel=1e-3)
    assert ndimage.center_of_mass(image) == pytest.approx((7.3, 9.5, 12.8), abs=2e-3)


def test_a_spot_on_the_edge_loses_half_its_light_and_stays_in_its_frame():
    movie = render((3, 15, 15), np.array([[1, 7, -0.5]]), 1000, (0, 1.3, 1.3))
    assert movie.sum(axis=(1, 2)) == pytest.approx([0, 500, 0], abs=0.5)


def test_a_filament_is_as_long_as_asked_and_passes_through_its_middle():
    points = filament(np.random.default_rng(0), np.array([5.0, 8.0]), 40, 0.5)
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() == pytest.approx(40, abs=0.3)
    assert points[len(points) // 2] == pytest.approx((5, 8))
