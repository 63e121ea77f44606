"""Reads what Arrow and pandas note in a Parquet file's footer, and DuckDB passes over.

Most Parquet files carry an Arrow schema, and importing pyarrow to look would add a fifth to a short command.
"""

import json
import struct
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress

# From Arrow's Message.fbs and Schema.fbs.
_HEADER, _FIELDS, _NAME, _TYPE, _CHILDREN, _DURATION = 2, 1, 0, 2, 5, 18


class Notes:
    def __init__(self, metadata: Mapping[bytes, bytes]) -> None:
        self.durations: list[str] = []
        self.periods: list[str] = []
        """These and the durations are stored as counts with no unit."""
        self.indexes: dict[str, range] = {}
        """pandas stores a named index of evenly spaced numbers as no column at all."""
        with suppress(KeyError, ValueError, struct.error):
            self.durations = _duration_names(metadata[b"ARROW:schema"])
        with suppress(KeyError, ValueError, TypeError, AttributeError):
            pandas = json.loads(metadata[b"pandas"])
            periods = (each for each in pandas["columns"] if each["numpy_type"].startswith("period"))
            self.periods = [each["field_name"] for each in periods]
            ranges = (each for each in pandas["index_columns"] if isinstance(each, dict) and each["name"])
            self.indexes = {str(x["name"]): range(x["start"], x["stop"], x["step"]) for x in ranges}

    def __bool__(self) -> bool:
        return bool(self.durations or self.periods or self.indexes)


def _duration_names(encoded: bytes) -> list[str]:
    data = b64decode(encoded).removeprefix(b"\xff\xff\xff\xff")[4:]

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from(form, data, at)[0])

    def follow(at: int) -> int:
        return at + number("<I", at)

    def slot(table: int, index: int) -> int:
        """Where a FlatBuffers table has that member, or 0."""
        offsets, place = table - number("<i", table), 4 + 2 * index
        offset = number("<H", offsets + place) if place < number("<H", offsets) else 0
        return offset and table + offset

    def fields(table: int, index: int) -> list[int]:
        start = (at := slot(table, index)) and follow(at)
        return [follow(start + 4 + 4 * place) for place in range(start and number("<I", start))]

    def has_duration(field: int) -> bool:
        is_one = (kind := slot(field, _TYPE)) > 0 and number("<B", kind) == _DURATION
        return is_one or any(map(has_duration, fields(field, _CHILDREN)))

    columns = filter(has_duration, fields(follow(slot(follow(0), _HEADER)), _FIELDS))
    names = (follow(slot(field, _NAME)) for field in columns)
    return [data[at + 4 : at + 4 + number("<I", at)].decode() for at in names]
