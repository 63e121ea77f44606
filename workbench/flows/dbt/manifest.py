"""The parts of dbt's manifest.json that a flow is made from."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from workbench.errors import WorkbenchError

ADAPTERS = ("duckdb", "postgres")
TABLES = ("source", "seed", "snapshot", "model")


class Config(Struct, frozen=True):
    materialized: str | None = None
    severity: str = "error"
    where: str | None = None
    error_if: str = "!= 0"
    warn_if: str = "!= 0"
    fail_calc: str = "count(*)"


class Dependencies(Struct, frozen=True):
    nodes: tuple[str, ...] = ()


class GenericTest(Struct, frozen=True):
    name: str
    namespace: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)


class Node(Struct, frozen=True):
    name: str
    resource_type: str
    package_name: str = ""
    original_file_path: str = ""
    fqn: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    config: Config = Config()
    depends_on: Dependencies = Dependencies()
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    source_name: str = ""
    version: str | int | float | None = None
    language: str = "sql"
    compiled_code: str | None = None
    attached_node: str | None = None
    test_metadata: GenericTest | None = None

    @property
    def table(self) -> str:
        return self.identifier or self.alias or self.name


class Metadata(Struct, frozen=True):
    adapter_type: str | None = None
    project_name: str | None = None


class Manifest(Struct, frozen=True):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = field(default_factory=dict)
    unit_tests: dict[str, Node] = field(default_factory=dict)


def read_manifest(path: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except FileNotFoundError:
        raise WorkbenchError(f"There is no {path}. dbt writes it to target/ in `dbt build`.") from None
    except (OSError, msgspec.MsgspecError) as error:
        raise WorkbenchError(f"{path} is not dbt's manifest.json, or is cut short: {error}.") from None
    if manifest.metadata.adapter_type not in ADAPTERS:
        raise WorkbenchError(
            f"{path} is for {manifest.metadata.adapter_type}. Only DuckDB and PostgreSQL can be read."
        )
    return manifest


def compiled_sql(node: Node, target: Path) -> str:
    """A manifest has the SQL only of the models in dbt's last command. The others' is beside it."""
    if node.compiled_code is not None:
        return node.compiled_code
    folder = (target / "compiled").resolve()
    path = (folder / node.package_name / node.original_file_path).resolve()
    return path.read_text(encoding="utf-8") if path.is_relative_to(folder) and path.is_file() else ""
