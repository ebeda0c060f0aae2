import numpy as np
import pytest

from trainer.search import Boolean, Categorical, Float, Integer

DIMENSIONS = [
    Float(-3, 7),
    Float(1e-5, 0.3, log=True),
    Float(2, 2),
    Integer(-2, 3),
    Integer(1, 500, log=True),
    Categorical(["rbf", None, 3]),
    Boolean(),
]


@pytest.mark.parametrize("dimension", DIMENSIONS, ids=repr)
def test_a_decoded_value_survives_encoding(dimension):
    for coordinate in [-1.0, 1.0, *np.random.default_rng(0).uniform(-1, 1, 200)]:
        value = dimension.decode(coordinate)
        assert -1 <= dimension.encode(value) <= 1
        assert dimension.decode(dimension.encode(value)) == value


def test_the_ends_of_the_box_are_the_ends_of_the_range():
    assert [Float(1e-4, 0.1, log=True).decode(x) for x in (-1, 1)] == [1e-4, 0.1]
    assert [Integer(1, 8).decode(x) for x in (-1, 1)] == [1, 8]
    assert Float(1e-4, 1, log=True).decode(0) == 0.01


def test_each_integer_gets_an_equal_share():
    values = [Integer(1, 4).decode(x) for x in np.linspace(-0.999, 0.999, 400)]
    assert [values.count(n) for n in (1, 2, 3, 4)] == [100] * 4


@pytest.mark.parametrize(
    "build",
    [
        lambda: Float(2, 1),
        lambda: Float(0, 1, log=True),
        lambda: Float(0, float("inf")),
        lambda: Integer(0, 4, log=True),
        lambda: Categorical([]),
    ],
)
def test_an_impossible_dimension_is_refused(build):
    with pytest.raises(ValueError, match=r"low|choice"):
        build()
