import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierviz import InputError, ordered_pareto_set


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_the_pareto_set_is_what_nothing_else_matches_or_beats(points):
    undominated = {
        (x, y) for x, y in points if not any(u >= x and v >= y and (u, v) != (x, y) for u, v in points)
    }
    expected = [points.index(point) for point in sorted(undominated, reverse=True)]
    assert ordered_pareto_set([x for x, _ in points], [y for _, y in points]).tolist() == expected


@pytest.mark.parametrize(
    ("x", "message"),
    [([1], "1 values and y has 2"), ([1, float("nan")], "NaN at index 1"), ("ab", "numbers")],
)
def test_bad_points(x, message):
    with pytest.raises(InputError, match=message):
        ordered_pareto_set(x, [1, 2])
