"""Arrow to pandas without losing a digit."""

import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError

_NULLABLE = {
    pa.int8(): pd.Int8Dtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.uint8(): pd.UInt8Dtype(),
    pa.uint16(): pd.UInt16Dtype(),
    pa.uint32(): pd.UInt32Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def exact_frame(table: pa.Table) -> pd.DataFrame:
    """Integers stay integers beside NULLs, decimals are `Decimal`, and dates are `date`."""
    try:
        frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
        # pandas takes an endless time that has a zone, and then fails to show it.
        zoned = (column for _, column in frame.items() if isinstance(column.dtype, pd.DatetimeTZDtype))
        for column in zoned:
            repr((column.min(), column.max()))
    except (ValueError, OverflowError, NotImplementedError) as error:
        if table.num_columns > 1:
            for place in range(table.num_columns):
                exact_frame(table.select([place]))
            raise
        raise WorkbenchError(
            f"Column {table.column_names[0]} has a value that pandas cannot hold, such as the date infinity "
            "or the time 24:00. Cast the column to text in a SQL step or a wb.Query."
        ) from error
    return frame
