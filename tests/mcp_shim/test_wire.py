import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_shim import wire
from tests.support.strategies import chunked, json_objects


@given(st.data(), st.lists(json_objects, max_size=5), st.binary(max_size=20))
def test_messages_survive_any_chunking_and_a_torn_last_line(data, messages, torn):
    stream = b"".join(map(wire.encode, messages)) + torn.replace(b"\n", b"")
    reader = wire.LineReader()
    lines = [line for chunk in data.draw(chunked(stream)) for line in reader.feed(chunk)]
    assert [wire.decode(line) for line in lines] == messages


@given(st.data(), st.integers(1001, 5000))
def test_an_overlong_line_is_marked_and_costs_only_itself(data, length):
    reader = wire.LineReader(limit=1000)
    stream = b"first\n" + b"x" * length + b"\nlast\n"
    first, overlong, last = [line for chunk in data.draw(chunked(stream)) for line in reader.feed(chunk)]
    assert (first, last) == (b"first", b"last")
    assert [isinstance(line, wire.Overlong) for line in (first, overlong, last)] == [False, True, False]
    assert len(overlong) <= 512


@given(st.binary(max_size=200) | st.text('{}[]":,\\ud80eN1 ', max_size=60).map(str.encode))
def test_any_bytes_give_a_storable_object_or_a_refusal(line):
    try:
        message = wire.decode(line)
    except wire.WireError as error:
        message = {"refused": str(error)}
    assert json.dumps(message, ensure_ascii=False, allow_nan=False).encode().startswith(b"{")


@pytest.mark.parametrize("depth", [wire.MAX_NESTING + 1, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(wire.WireError, match="nests more than 64"):
        wire.decode(b'{"a":' * depth + b"1" + b"}" * depth)


def test_nesting_at_the_limit_and_brackets_in_text_pass():
    assert wire.decode(b'{"a":' * wire.MAX_NESTING + b"1" + b"}" * wire.MAX_NESTING)
    assert wire.decode(wire.encode({"text": "[" * 500})) == {"text": "[" * 500}


def test_half_an_emoji_becomes_a_replacement_mark():
    assert wire.decode(rb'{"a": "cut \ud83d", "b": "\ud83d\ude00"}') == {"a": "cut \ufffd", "b": "😀"}


@pytest.mark.parametrize(
    ("line", "request_id"),
    [
        (b'{"jsonrpc":"2.0","id":7,"method":"x","params":{"id":9, BROKEN', 7),
        (b'{"method":"x","params":{"id":9,"a":NaN},"jsonrpc":"2.0","id":"abc"}', "abc"),
        (b'{"method":"x","params":{"a":NaN,"id":9}}', None),
    ],
)
def test_only_the_requests_own_id_is_salvaged(line, request_id):
    assert wire.salvage_id(line) == request_id
