"""Reading and writing files. `workbench.connectors.file.File` is the way in; start at `opening`.

Parquet and DuckDB files state their types, and `typed_reading` reads them. Any other file is first a
`Grid`, which is its rows as text under a header: `delimited`, `sheet_grid` or `json_lines`. From a sample
of those rows, `inference` gives each column a `Form`, which is SQL that checks and types a cell: see
`numbers` and `dates`. `text_reading` then applies the forms to every row, as DuckDB parses them (`direct`)
or as Python does (`line_by_line`), less any `totals` and `subtotals`.

`targets` writes files, and `fitting` holds typed rows to other types.
"""
