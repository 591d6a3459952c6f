import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurobayes as nb

BOX = [(-6, 6), (-4, 9)]
spaces = st.builds(
    lambda phases, dimensions, seed: nb.SSPSpace(BOX, 1.5, dimensions, phases, seed=seed),
    st.sampled_from(["lattice", "sobol", "random"]),
    st.sampled_from([201, 256]),
    st.integers(0, 3),
)
points = st.tuples(st.floats(-2, 2), st.floats(-2, 2)).map(np.array)


@given(spaces, points, points)
def test_binding_adds_points_and_unbinding_subtracts_them(space, x, y):
    a, b = space.encode(x), space.encode(y)
    assert np.linalg.norm(a) == pytest.approx(1)
    assert space.bind(a, b) == pytest.approx(space.encode(x + y), abs=1e-9)
    assert space.unbind(a, b) == pytest.approx(space.encode(x - y), abs=1e-9)
    assert space.power(a, 3) == pytest.approx(space.encode(3 * x), abs=1e-9)


@given(spaces, st.integers(0, 99))
def test_binding_commutes_associates_and_distributes(space, seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, space.dimensions))
    bind = space.bind
    assert bind(a, b) == pytest.approx(bind(b, a))
    assert bind(a, bind(b, c)) == pytest.approx(bind(bind(a, b), c))
    assert bind(a, space.bundle([b, c])) == pytest.approx(space.bundle([bind(a, b), bind(a, c)]))
    assert bind(a, space.encode([0, 0])[0]) == pytest.approx(a)


@given(spaces, points)
def test_decoding_inverts_encoding(space, x):
    assert space.decode(space.encode(x))[0] == pytest.approx(x, abs=1e-3)


@pytest.mark.parametrize(
    ("kernel", "shape"), [("sinc", np.sinc), ("gaussian", lambda x: np.exp(-(x**2) / 2))]
)
def test_similarity_is_the_kernel(kernel, shape):
    space, gaps = nb.SSPSpace([(-20, 20)], 2, 2001, "sobol", kernel), np.linspace(0, 6, 25)
    similarity = space.similarity(space.encode(gaps), space.encode(0)[0])
    assert similarity == pytest.approx(shape(gaps / 2), abs=0.01)
