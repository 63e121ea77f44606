"""PostgreSQL's own hash of a text, for DuckDB.

It costs the server far less than SHA-256 or MD5. It is Bob Jenkins's lookup3, and is never stored:
should a server hash otherwise, every range differs and the rows are fetched.
"""

import numpy as np
import pyarrow as pa
from duckdb.func import ARROW
from numpy.typing import NDArray

from workbench.engine.session import Session

_NAME = "hashtextextended"
_START = 0x9E3779B9 + 3923095
_BLOCK = 12
_MIX_TURNS = (4, 6, 8, 16, 19, 4)
_FINAL_TURNS = (14, 11, 25, 16, 4, 14, 24)
_FIRST_BYTES = np.array([0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF], np.uint32)

Words = NDArray[np.uint32]


def add_text_hash(session: Session) -> None:
    if not session.rows(f"from duckdb_functions() where function_name = '{_NAME}'"):
        session.connection.create_function(_NAME, text_hash, ["varchar", "bigint"], "bigint", type=ARROW)


def text_hash(texts: pa.Array | pa.ChunkedArray, _seed_of_zero: object = None) -> pa.Array:
    whole = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts).cast(pa.large_string())
    array = whole.combine_chunks()
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    content = (data or pa.py_buffer(b"")).to_pybytes() + bytes(2 * _BLOCK)
    word_at = np.ndarray(len(content) - 3, "<u4", content, strides=(1,))

    # With the longest first, the texts that have another block are always the first few.
    order = np.argsort(-(np.diff(bounds) // _BLOCK))
    starts, lengths = bounds[order], np.diff(bounds)[order]
    blocks, rest = np.divmod(lengths, _BLOCK)
    state = [(lengths + _START).astype(np.uint32) for _ in range(3)]
    for block in range(blocks.max(initial=0)):
        count = np.count_nonzero(blocks > block)
        lanes = [lane[:count] for lane in state]
        for place, lane in enumerate(lanes):
            lane += word_at[starts[:count] + (block * _BLOCK + 4 * place)]
        _mix(*lanes)
    for place, lane in enumerate(state):
        tail = word_at[starts + blocks * _BLOCK + 4 * place] & _FIRST_BYTES[np.clip(rest - 4 * place, 0, 4)]
        lane += tail << 8 if place == 2 else tail
    _finish(*state)

    hashes = np.empty(len(order), np.uint64)
    hashes[order] = state[1].astype(np.uint64) << 32 | state[2]
    return pa.array(hashes.view(np.int64))


def _turned(words: Words, bits: int) -> Words:
    return words << np.uint32(bits) | words >> np.uint32(32 - bits)


def _mix(a: Words, b: Words, c: Words) -> None:
    for bits in _MIX_TURNS:
        a -= c
        a ^= _turned(c, bits)
        c += b
        a, b, c = b, c, a


def _finish(a: Words, b: Words, c: Words) -> None:
    for bits in _FINAL_TURNS:
        c ^= b
        c -= _turned(b, bits)
        a, b, c = b, c, a
