"""Hypothesis strategies for the wire readers."""

from itertools import pairwise

from hypothesis import strategies as st

_json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)
json_objects = st.dictionaries(st.text(max_size=5), _json_values, max_size=4)


def chunked(stream):
    """The bytes, cut anywhere, as a socket may deliver them."""
    cuts = st.sets(st.integers(0, len(stream)), max_size=8).map(
        lambda chosen: sorted({0, len(stream), *chosen})
    )
    return cuts.map(lambda ends: [stream[start:end] for start, end in pairwise(ends)])
