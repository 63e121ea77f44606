"""Opens objects as a source. Parquet is read where it lies, and any other format from a copy."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from workbench.connectors.contract import Context, Reading
from workbench.connectors.files.formats import format_of_all, open_paths
from workbench.connectors.files.objects.store import ObjectWatch, Store
from workbench.connectors.files.options import FileOptions, check_use
from workbench.connectors.files.parquet import check_alike, folder_columns
from workbench.connectors.files.parquet_notes import Notes
from workbench.connectors.files.paths import partition_values, partitions_of
from workbench.connectors.files.typed_source import ParquetReading
from workbench.engine.session import Session

_FILE = "_workbench_file"


def open_objects(context: Context, file: FileOptions) -> Reading:
    session, store = context.session, Store(file.describe())
    keys = store.find()
    kind, watch = format_of_all([Path(key) for key in keys], file), ObjectWatch(store, keys)
    partitions = [partitions_of(key, store.key) for key in keys]
    if kind == "parquet":
        check_use(vars(file), kind)
        if relation := _dataset(session, store, keys, partitions):
            return ParquetReading(context, file, relation, len(keys), watch)
    folder = session.scratch / session.fresh_name("objects")
    paths = store.each(
        lambda n: store.download(keys[n], folder / str(n) / Path(keys[n]).name), range(len(keys))
    )
    return open_paths(context, file, paths, partitions, watch)


def _dataset(
    session: Session, store: Store, keys: Sequence[str], partitions: Sequence[Mapping[str, str | None]]
) -> str | None:
    """A relation whose scans fetch only the columns that they use. None if a value would be changed."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    parquet = ds.ParquetFileFormat(read_options=ds.ParquetReadOptions(coerce_int96_timestamp_unit="us"))
    fragments = [
        parquet.make_fragment(key, store.fs, ds.field(_FILE) == pa.scalar(n)) for n, key in enumerate(keys)
    ]
    if any(store.each(lambda fragment: _needs_a_copy(store, fragment), fragments)):
        return None
    schemas = [fragment.physical_schema.remove_metadata() for fragment in fragments]
    tables = {}
    for schema, numbers in groupby(range(len(keys)), schemas.__getitem__):
        alike = [fragments[n] for n in numbers]
        dataset = ds.FileSystemDataset(alike, schema.append(pa.field(_FILE, pa.int64())), parquet, store.fs)
        tables[alike[0].path] = session.fresh_name("dataset")
        session.connection.register(tables[alike[0].path], dataset)
    own = {key: session.columns(table)[:-1] for key, table in tables.items()}
    folders = folder_columns(session, partition_values(partitions, schemas[0].names), _FILE)
    rows = " union all by name ".join(f"from {table}" for table in tables.values())
    relation = f"(select * exclude ({_FILE}){folders} from ({rows}))"
    check_alike(own, session.columns(relation))
    return relation


def _needs_a_copy(store: Store, fragment: Any) -> bool:
    schema = fragment.physical_schema
    is_odd = re.search("decimal256|halffloat|duration|extension", str(schema.types))
    return bool(is_odd or Notes(schema.metadata or {})) or _has_nanoseconds(store, fragment)


def _has_nanoseconds(store: Store, fragment: Any) -> bool:
    """In an INT96 column. Those inside lists and structs are taken to have some."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    names = [column.path for column in fragment.metadata.schema if column.physical_type == "INT96"]
    if not names or not set(names) <= set(fragment.physical_schema.names):
        return bool(names)
    with store.fs.open_input_file(fragment.path) as file:
        coarse, fine = (
            pq.ParquetFile(file, coerce_int96_timestamp_unit=unit).read(names) for unit in ("us", "ns")
        )
    # Outside the years 1678 to 2261 both sides overflow, and alike.
    return any(
        not pc.multiply(coarse[name].cast("int64"), 1000).equals(fine[name].cast("int64")) for name in names
    )
