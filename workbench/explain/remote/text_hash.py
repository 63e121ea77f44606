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
_FIRST_BYTES = (np.tri(_BLOCK, k=-1, dtype=np.uint8) * 0xFF).view("<u4")
"""For each number of bytes, the three words that mask the rest of a block."""
_BITS = [np.array(bits, np.uint32) for bits in range(32)]
"""numpy would convert a plain number at every use."""

Words = NDArray[np.uint32]


def add_text_hash(session: Session) -> None:
    if not session.rows(f"from duckdb_functions() where function_name = '{_NAME}'"):
        session.connection.create_function(_NAME, text_hash, ["varchar", "bigint"], "bigint", type=ARROW)


def text_hash(texts: pa.Array | pa.ChunkedArray, _seed_of_zero: object = None) -> pa.Array:
    array = texts if isinstance(texts, pa.Array) else texts.combine_chunks()
    if array.type != pa.string():
        array = array.cast(pa.string())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset).astype(np.int64)
    content = (data or pa.py_buffer(b"")).to_pybytes() + bytes(2 * _BLOCK)
    block_at = np.ndarray(len(content) - _BLOCK, f"V{_BLOCK}", content, strides=(1,))

    def words(places: NDArray[np.int64]) -> Words:
        return block_at[places].view("<u4").reshape(-1, 3)

    # With the longest first, the texts that have another block are always the first few.
    lengths = np.diff(bounds)
    blocks = lengths // _BLOCK
    most = blocks.max(initial=0)
    order = np.argsort((most - blocks).astype(np.min_scalar_type(most)), kind="stable")  # A radix sort.
    starts, lengths, blocks = bounds[order], lengths[order], blocks[order]
    state = np.tile((lengths + _START).astype(np.uint32), (3, 1))
    for block in range(most):
        count = np.count_nonzero(blocks > block)
        state[:, :count] += words(starts[:count]).T
        starts[:count] += _BLOCK
        _mix(*state[:, :count])
    tail = words(starts) & _FIRST_BYTES.take(lengths - blocks * _BLOCK, axis=0)
    tail[:, 2] <<= 8
    state += tail.T
    _finish(*state)

    hashes = np.empty(len(order), np.uint64)
    hashes[order] = state[1].astype(np.uint64) << 32 | state[2]
    return pa.array(hashes.view(np.int64))


def _turned(words: Words, bits: int) -> Words:
    return words << _BITS[bits] | words >> _BITS[32 - bits]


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
