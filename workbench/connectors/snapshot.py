"""A frame as an Arrow table."""

from typing import Any

import pyarrow as pa


def snapshot(data: Any) -> tuple[pa.Table, dict[str, str]]:
    return pa.table(data), {}
