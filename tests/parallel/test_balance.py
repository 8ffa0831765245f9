import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from parge.parallel.balance import Balance
from parge.parallel.messages import Hello
from parge.parallel.ranks import uncrowded
from parge.problems.evaluator import Request


@given(st.lists(st.floats(0.25, 4), min_size=1, max_size=20), st.integers(0, 300))
def test_shares_hold_every_item_once_and_none_is_empty(parts, spare):
    items = np.arange(len(parts) + spare)
    shares = [share.items for share in Request("losses", items, (), 1.0).shares(parts)]
    assert len(shares) == len(parts) and all(map(len, shares))
    assert np.concatenate(shares).tolist() == items.tolist()


def test_a_helper_that_is_twice_as_slow_comes_to_get_half_as_much():
    balance = Balance()
    for _ in range(40):
        own, fast, slow = balance.parts("losses", 3)
        balance.learn("losses", own, [fast, 2 * slow])
    np.testing.assert_allclose([own, fast, slow], [1.2, 1.2, 0.6], rtol=0.01)


def test_only_a_host_with_far_more_ranks_than_cores_has_spare_ones():
    crowded = {rank: Hello("laptop", frozenset({0, 1})) for rank in range(40)}
    bound = {rank: Hello("node", frozenset({rank})) for rank in range(40, 80)}
    assert uncrowded(list(range(1, 81)), crowded | bound) == [*range(1, 17), *range(40, 81)]
