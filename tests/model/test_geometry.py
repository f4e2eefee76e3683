import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flocate.model.geometry import grid_near, nearest, split

POINTS = st.lists(st.tuples(st.floats(-500, 500), st.floats(-500, 500)), min_size=3).map(np.array)


def all_distances(a, b):
    return np.linalg.norm(a[:, None] - b, axis=2)


@given(POINTS, POINTS, st.integers(0, 2))
def test_nearest_is_exact(queries, points, rank):
    index, metres = nearest(queries, points, rank)
    wanted = np.sort(all_distances(queries, points))[:, rank]
    assert np.allclose(metres, wanted, atol=1e-3)
    assert np.allclose(np.linalg.norm(queries - points[index], axis=1), wanted, atol=1e-3)


@given(POINTS, st.integers(1, 8))
def test_split_fills_every_group_but_one(points, size):
    groups = list(split(points, size))
    assert sorted(np.concatenate(groups)) == list(range(len(points)))
    assert len(groups) == -(-len(points) // size) and max(map(len, groups)) <= size


@given(POINTS)
def test_the_grid_reaches_every_point_and_no_farther(points):
    apart = all_distances(grid_near(points, 2.0, 3.0), points)
    assert apart.min(axis=1).max() <= 3.001 and apart.min(axis=0).max() <= 1.415
