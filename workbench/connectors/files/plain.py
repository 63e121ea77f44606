"""CSV and Parquet as DuckDB reads and writes them."""

from collections.abc import Sequence
from pathlib import Path

from workbench.connectors.contract import Context, Reading, Staged
from workbench.engine.quoting import literal
from workbench.engine.types import Column


class PlainReading(Reading):
    def __init__(self, context: Context, path: Path) -> None:
        super().__init__(context)
        self.relation = f"read_parquet({literal(path)})"
        if path.suffix != ".parquet":
            kinds = "['BIGINT', 'DECIMAL(18,3)', 'DATE', 'TIMESTAMP', 'VARCHAR']"
            self.relation = f"read_csv({literal(path)}, header=true, auto_type_candidates={kinds})"

    def columns(self) -> Sequence[Column]:
        return self.context.session.columns(self.relation)

    def load(self) -> str:
        return self.relation


class PlainStaged(PlainReading, Staged):
    def __init__(self, context: Context, path: Path, relation: str) -> None:
        self.path, self.aside = path, path.with_name(f".aside-{path.name}")
        context.session.execute(f"copy (select * from {relation}) to {literal(self.aside)}")
        super().__init__(context, self.aside)

    @property
    def receipt(self) -> str:
        return self.aside.name

    def publish(self) -> None:
        self.aside.replace(self.path)

    def close(self) -> None:
        self.aside.unlink(missing_ok=True)
