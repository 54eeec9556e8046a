import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ucerf_minimal.scoring.backends.torch_models.prefix_tree import Query, pack

sequences = st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=7), min_size=1, max_size=20)


@given(sequences, st.integers(0, 30))
def test_every_read_sees_exactly_its_own_prefix(lists, width):
    queries = [Query(tuple(tokens), 1) for tokens in lists]
    seen = [[] for _ in queries]
    for tree in pack(queries, width):
        assert len(tree.tokens) <= max(width, *map(len, lists))
        visible = tree.visibility(len(tree.tokens))
        for number, column, token in tree.reads:
            assert list(np.array(tree.depths)[visible[column]]) == list(
                range(tree.depths[column] + 1)
            )
            seen[number].append([*np.array(tree.tokens)[visible[column]], token])
    assert seen == [[tokens[:end] for end in range(2, len(tokens) + 1)] for tokens in lists]


@given(sequences)
def test_a_wide_row_holds_each_prefix_once(lists):
    (tree,) = pack([Query(tuple(tokens), 1) for tokens in lists], 200)
    assert len(tree.tokens) == len({tuple(s[:end]) for s in lists for end in range(1, len(s))})


@given(sequences)
def test_width_zero_gives_plain_sequences(lists):
    for tree in pack([Query(tuple(tokens), 1) for tokens in lists], 0):
        assert tree.depths == list(range(len(tree.tokens)))
