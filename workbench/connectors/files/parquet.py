"""Reads Parquet files as one table: by DuckDB, or by pyarrow where DuckDB would round or refuse them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.parquet_notes import Notes
from workbench.connectors.files.paths import file_errors, partition_values, path_literal, positions
from workbench.connectors.files.types.casts import holds
from workbench.connectors.files.types.inference import Inference, TextColumn
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_ODD_COLUMN = re.compile(rb"\x15\x0a\x16|\x15\x0e\x19.{1,9}\x12", re.DOTALL)
"""How a footer spells the codec LZ4, or BYTE_STREAM_SPLIT among a fixed-length column's encodings."""


def parquet_relation(
    session: Session, paths: Sequence[Path], partitions: Sequence[Mapping[str, str | None]] = ()
) -> str:
    """The files are joined by their columns' names, in types wide enough for every file."""
    session.execute("set parquet_metadata_cache = true")
    own = {path.name if len(paths) == 1 else str(path): _columns(session, path) for path in paths}
    folders = partition_values(partitions, [column.name for column in next(iter(own.values()))])
    types = " ".join({column.type for columns in own.values() for column in columns})
    # A column of that name would hide DuckDB's own, by which each row finds its folders.
    hides_index = any(each.name.casefold() == "file_index" for columns in own.values() for each in columns)
    if (
        (folders and hides_index)
        or _repeats_name(session, paths, own)
        or _needs_pyarrow(session, paths, types)
    ):
        tables = [_by_pyarrow(session, path) for path in paths]
        own = dict(zip(own, map(session.columns, tables), strict=True))
        selects = (
            f"select *{folder_columns(session, folders, str(n))} from {table}"
            for n, table in enumerate(tables)
        )
        relation = f"({' union all by name '.join(selects)})"
        check_alike(own, session.columns(relation))
        return relation
    scan = f"{_listed(paths)}, union_by_name={len(paths) > 1}, hive_partitioning=false"
    relation, replaced = f"read_parquet({scan})", ""
    if "TIMESTAMP" in types and _has(session, "schema", paths, "type = 'INT96'"):
        relation, replaced = _with_nanoseconds(session, relation, f"read_parquet({scan}, int96_as='struct')")
    if len(paths) > 1:
        check_alike(own, session.columns(f"read_parquet({scan})"))
    added = folder_columns(session, folders, "file_index::bigint")
    return f"(select * {replaced}{added} from {relation})" if replaced or added else relation


def check_alike(files: Mapping[str, Sequence[Column]], joined: Sequence[Column]) -> None:
    (first, columns), *_ = files.items()
    names = [column.name for column in columns]
    for name, own in files.items():
        order = positions(names, [column.name for column in own], first, name)
        for column, position in zip(joined, order, strict=False):
            if not holds(column, own[position]):
                raise WorkbenchError(
                    f"Column {column.name} is {own[position].type.lower()} in {name}, and another "
                    "file gives it another type. Read them as two sources."
                )


def folder_columns(session: Session, folders: Mapping[str, Sequence[str | None]], file_number: str) -> str:
    """SQL that adds the partition folders' values to a select list, typed as a CSV file's would be."""
    columns = []
    for key, values in folders.items():
        listed = ", ".join("null" if value is None else literal(value) for value in values)
        column = TextColumn(key, "cell")
        column.add(values)
        Inference(session, [column], FileOptions("folders"))
        typed = f"list_transform([{listed}]::varchar[], lambda cell: {column.parser.value})"
        columns.append(f", {typed}[{file_number} + 1] as {identifier(key)}")
    return "".join(columns)


def _columns(session: Session, path: Path) -> list[Column]:
    try:
        return session.columns(f"read_parquet({path_literal(path)}, hive_partitioning=false)")
    except QueryError as error:
        with file_errors(path.name):
            path.open("rb").close()
        raise WorkbenchError(
            f"{path.name} is not a Parquet file, or is cut short. Export it again, or mend its ending."
        ) from error


def _listed(paths: Sequence[Path]) -> str:
    return f"[{', '.join(map(path_literal, paths))}]"


def _has(session: Session, part: str, paths: Sequence[Path], condition: str) -> bool:
    return bool(session.rows(f"select 1 from parquet_{part}({_listed(paths)}) where {condition} limit 1"))


def _repeats_name(session: Session, paths: Sequence[Path], own: Mapping[str, Sequence[Column]]) -> bool:
    """Of a and A, DuckDB numbers whichever comes second, so that two files might pair them crosswise."""
    names = {column.name.casefold() for columns in own.values() for column in columns}
    twins = "true qualify count(distinct name) over (partition by lower(name)) > 1"
    return any(f"{name}_1" in names for name in names) and _has(session, "schema", paths, twins)


def _needs_pyarrow(session: Session, paths: Sequence[Path], types: str) -> bool:
    """DuckDB lacks one codec and one encoding, makes floats of long decimals, and ignores the `Notes`."""
    # DuckDB takes a tenth of a scan's time to list a file's column chunks, so most files are ruled out first.
    suspects = [path for path in paths if _ODD_COLUMN.search(_footer(path))]
    odd = (
        "compression = 'LZ4' or (type = 'FIXED_LEN_BYTE_ARRAY' and contains(encodings, 'BYTE_STREAM_SPLIT'))"
    )
    return (
        (bool(suspects) and _has(session, "metadata", suspects, odd))
        or ("DOUBLE" in types and _has(session, "schema", paths, "precision > 38"))
        or any(notes_of(session, path) for path in paths)
    )


def _footer(path: Path) -> bytes:
    with file_errors(path.name), path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        size = int.from_bytes(file.read(4), "little")
        file.seek(-4 - size, os.SEEK_CUR)
        return file.read(size)


def _with_nanoseconds(session: Session, usual: str, split: str) -> tuple[str, str]:
    """The scan and the REPLACE clause by which INT96 times keep every digit.

    `usual` cuts them to microseconds, and `split` gives each as a date and a time. TIMESTAMP_NS spans only
    the years 1678 to 2261, so a column that needs both nanoseconds and other years is text.
    """
    pairs = zip(session.columns(usual), session.columns(split), strict=True)
    replaced, loses_digits = [], False
    for column in (cut for cut, whole in pairs if cut != whole):
        name = identifier(column.name)
        if column.kind != "timestamp":  # Inside a list or a struct, they stay split.
            fine = f"regexp_matches({name}::varchar, ':[0-9]{{2}}[.][0-9]{{7}}')"
            loses_digits |= bool(session.value(f"select bool_or({fine}) from {split}"))
            continue
        is_fine, is_far = session.rows(
            f"select bool_or(epoch_ns({name}.time) % 1000 > 0), "
            f"bool_or(year({name}.date) not between 1678 and 2261) from {split}"
        )[0]
        kind = "timestamp" if not is_fine else "varchar" if is_far else "timestamp_ns"
        replaced.append(f"({name}.date::varchar || ' ' || {name}.time::varchar)::{kind} as {name}")
        loses_digits |= bool(is_fine)
    if not loses_digits:
        return usual, ""
    return split, f"replace ({', '.join(replaced)})" if replaced else ""


def notes_of(session: Session, path: Path) -> Notes:
    return Notes(dict(session.rows(f"select key, value from parquet_kv_metadata({path_literal(path)})")))


def _by_pyarrow(session: Session, path: Path) -> str:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from workbench.connectors.snapshot import snapshot

    try:
        table = pq.ParquetFile(path).read()
        notes = Notes(table.schema.metadata or {})
        for name in set(notes.periods) & set(table.column_names):
            periods = table.select([name]).to_pandas().reset_index()[name]
            table = table.set_column(table.column_names.index(name), name, pa.array(periods.astype("str")))
        for name, numbers in notes.indexes.items():
            if len(numbers) == len(table) and name not in table.column_names:
                table = table.add_column(0, name, pa.array(numbers, pa.int64()))
        table, _ = snapshot(table)
    except (pa.ArrowException, OSError) as error:
        raise WorkbenchError(f"Cannot read {path.name}, which may be damaged: {error}") from error
    session.connection.register(name := session.fresh_name("parquet"), table)
    return name
