"""A Parquet file as a target."""

from workbench.connectors.files.parquet import notes_of, parquet_relation
from workbench.connectors.files.targets.staged import StagedFile
from workbench.connectors.files.types.casts import holds
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

# DuckDB would write these as floats or bytes. A sum of integers is one.
_TOO_WIDE = ("HUGEINT", "UHUGEINT", "BIGNUM")


class StagedParquet(StagedFile):
    method = "Parquet"

    def write(self, relation: str) -> None:
        types = {c.name: "DECIMAL(38,0)" for c in self.session.columns(relation) if c.type in _TOO_WIDE}
        kept = parquet_relation(self.session, [self.path]) if self.extends else None
        self._blanked: list[str] = []
        if kept:
            if durations := notes_of(self.session, self.path).durations:
                raise WorkbenchError(
                    f"Cannot append to {self.path.name}: its column {durations[0]} holds durations, "
                    "which would not be written back as they are. Write a new file beside it."
                )
            self.rows_before = self.session.count(kept)
            types |= self._types_for_appending(kept, relation)
        rows = self.fitted(relation, types | self.declared(relation))
        path = self.folder / "rows.parquet" if kept else self.whole
        self.session.execute(f"copy (from {rows}) to {literal(path)} (format parquet)")
        self._written = parquet_relation(self.session, [path])
        if kept:
            blanks = ", ".join(f"null as {name}" for name in self._blanked)
            old = f"select * replace ({blanks}) from {kept}" if blanks else f"from {kept}"
            both = f"{old} union all by name from {self._written}"
            self.session.execute(f"copy ({both}) to {literal(self.whole)} (format parquet)")

    def load(self) -> str:
        return self._written

    def _types_for_appending(self, kept: str, relation: str) -> dict[str, str]:
        """The file's own, except that a column of numbers grows to hold more digits."""
        old = self.session.columns(kept)
        new = self.ordered_as(relation, [column.name for column in old])
        types = {}
        for was, comes in zip(old, new, strict=True):
            types[comes.name] = was.type
            if was.kind == "text" and comes.kind != "text" and self._is_empty(kept, was):
                # It is text only because no value has shown its type yet.
                self._blanked.append(identifier(was.name))
                del types[comes.name]
            if {was.kind, comes.kind} <= {"integer", "decimal"} and comes.type not in _TOO_WIDE:
                (wide,) = self.session.columns(
                    f"(select null::{was.type} union all select null::{comes.type})"
                )
                types[comes.name] = wide.type if holds(wide, was) and wide.type not in _TOO_WIDE else was.type
        return types

    def _is_empty(self, relation: str, column: Column) -> bool:
        return not self.session.value(f"select count({identifier(column.name)}) from {relation}")
