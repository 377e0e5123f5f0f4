from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oceancarbon.errors import InputError
from oceancarbon.learning.committee import Committee, Network
from support.made_up_parameters import network

both_precisions = pytest.mark.parametrize("precision", ["float32", "float64"])


def plain_prediction(member, inputs):
    values = (inputs - member.x_offset) * member.x_gain - 1
    for weights, biases in zip(member.weights[:-1], member.biases[:-1], strict=True):
        values = np.tanh(values @ weights.T + biases)
    return (values @ member.weights[-1][0] + member.biases[-1][0] + 1) / member.y_gain + member.y_offset


def committee_of(shapes, width=4):
    """Its members each scale the inputs in their own way."""
    random = np.random.default_rng(0)
    members = [
        network(random, hidden, random.uniform(-2, -1, width), random.uniform(1, 3, width))
        for hidden in shapes
    ]
    return Committee(tuple(members), -np.ones(width), np.ones(width))


@both_precisions
@given(
    st.lists(st.lists(st.integers(1, 23), min_size=1, max_size=3), min_size=1, max_size=4), st.integers(0, 50)
)
def test_any_committee_gives_the_mean_of_its_members(precision, shapes, rows):
    committee = committee_of(shapes)
    inputs = np.random.default_rng(rows).normal(size=(rows, 4))
    expected = np.mean([plain_prediction(member, inputs) for member in committee.members], axis=0)
    tolerance = {"float32": 2e-4, "float64": 1e-11}[precision]
    np.testing.assert_allclose(committee.predict(inputs, precision), expected, 0, tolerance)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 6e-7), ("float64", 2e-15)])
def test_tanh_is_accurate_and_never_overflows(precision, tolerance):
    one, zero = np.ones((1, 1)), np.zeros(1)
    identity = Network((one, one), (zero, zero), x_offset=-one[0], x_gain=one[0], y_offset=-1.0, y_gain=1.0)
    x = np.concatenate([np.linspace(-25, 25, 20001), [-1e30, 4600]])
    found = Committee((identity,), zero, zero).predict(x[:, None], precision)
    np.testing.assert_allclose(found, np.tanh(x), 0, tolerance)


@both_precisions
def test_a_row_gives_the_same_bits_wherever_it_stands(precision):
    committee = committee_of([(12,), (9, 6)])
    inputs = np.random.default_rng(1).normal(size=(53, 4))
    inputs[7, 2] = np.nan
    together = committee.predict(inputs, precision)
    assert np.flatnonzero(np.isnan(together)).tolist() == [7]
    np.testing.assert_array_equal(together, [committee.predict(row[None], precision)[0] for row in inputs])


def test_an_input_that_never_varied_is_ignored():
    (member,) = committee_of([(5,)]).members
    member = replace(member, x_gain=member.x_gain * [1, 0, 1, 1])
    inputs = np.random.default_rng(2).normal(size=(9, 4))
    found = Committee((member,), np.zeros(4), np.zeros(4)).predict(inputs, "float64")
    np.testing.assert_allclose(found, plain_prediction(member, inputs), 1e-13)


def test_the_wrong_number_of_inputs_is_refused():
    with pytest.raises(InputError, match="take 4 inputs, not 3"):
        committee_of([(5,)]).predict(np.zeros((2, 3)))
