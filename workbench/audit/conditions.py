"""A user's SQL condition on a row, as in where= and Holds. It is written in DuckDB's SQL."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from workbench.audit.dialects import Dialect
from workbench.engine.query_nodes import Node, names_given, walk
from workbench.engine.quoting import literal
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

NOT_BOOLEAN = "The condition must be true or false for a row, as amount > 0 is."
_SELECT = "select "
_BOOLEANS = re.compile("COMPARE_.*|CONJUNCTION_.*|OPERATOR_(NOT|IS_NULL|IS_NOT_NULL)")


class Condition:
    def __init__(self, text: str, what: str) -> None:
        from workbench.engine.queries import parse_select

        try:
            if not isinstance(text, str):
                raise WorkbenchError("It is not text.")
            # In brackets alone, "a) or (b" would parse too. The line break ends any last comment.
            self.select = parse_select(f"{_SELECT}({text}\n)")
            self._is_boolean = bool(
                _BOOLEANS.fullmatch(self.select.tree.get("select_list", [{}])[0].get("type", ""))
            )
            if ")" in text or not self._is_boolean:
                parse_select(f"{_SELECT}case when {text}\n then 1 end")
        except WorkbenchError as error:
            raise WorkbenchError(f"{what} takes an SQL condition, as in amount > 0. {error}") from None
        for constant in self.select.texts:
            if re.fullmatch(r"(?i)\$G_\w+", constant):
                raise WorkbenchError(
                    f"{what}: '{constant}' is plain text. Write the variable without quotes."
                )
        nodes = [node for node, _ in walk(self.select.tree)]
        if any(node.get("class") == "STAR" and node.get("columns") for node in nodes):
            raise WorkbenchError(
                f"{what} takes one condition, and COLUMNS() makes several. Name the columns."
            )
        self._subqueries = [node for node in nodes if names_given(node)]
        for column in (name for each in self._subqueries for name in _equated_with_itself(each)):
            raise WorkbenchError(
                f"{what}: both sides of {column} = {column} are the inner table's, so it finds any row. "
                "Put each one's object before it, as in OTHER.id = ORDERS.id."
            )
        self.reads_all = any(node.get("class") == "STAR" for node in nodes)
        self._names = {name.casefold() for node in nodes for name in node.get("column_names", ())}

    def columns_among(self, columns: Sequence[Column]) -> list[Column]:
        return [column for column in columns if self.reads_all or column.name.casefold() in self._names]

    @property
    def looked_up(self) -> Iterator[tuple[str, str]]:
        """The object and the column of each `(select column from OBJECT)`.

        Where the object lacks that column SQL takes the row's own, so that `id in (…)` holds for any row.
        """
        for select in self._subqueries:
            table = select["from_table"]
            if table.get("table_name") in self.select.tables and "column_name_alias" not in table:
                names = (item.get("column_names", ()) for item in select["select_list"])
                yield from ((table["table_name"], each[0]) for each in names if len(each) == 1)

    def with_tables(self, renamed: Mapping[str, str]) -> str:
        from workbench.engine.queries import parse_select

        select = parse_select(self.select.with_outer_tables(renamed))
        return select.with_tables(renamed).removeprefix(f"{_SELECT}(").removesuffix("\n)")

    def sql(
        self,
        name: str,
        dialect: Dialect,
        columns: Sequence[Column],
        others: Mapping[str, Sequence[Column]],
        bound: Callable[[str], str],
    ) -> str:
        """For the rows of the object `name`, which every query calls `audited`."""
        from workbench.engine.comparisons import exact_condition

        for column in (used := self.columns_among(columns)):
            if column.doubt and column.name.casefold() in self.select.interpreted_columns:
                raise WorkbenchError(column.doubt)
        select, own = self.select.sql, name.casefold()
        if own in self._names and all(column.name.casefold() != own for column in columns):
            select = self.select.with_outer_tables({own: "audited"})
        sql = dialect.condition(exact_condition(select, used, others, bound).removeprefix(_SELECT), columns)
        if self._is_boolean or not dialect.runs_any_sql:
            return sql
        # DuckDB would take any number but 0 for true.
        refusal = f"error({literal(NOT_BOOLEAN)})"
        return f"(case when typeof({sql}) = 'BOOLEAN' then {sql}::boolean else {refusal} end)"


def _equated_with_itself(select: Node) -> Iterator[str]:
    """As in `from OTHER where OTHER.id = id`, where the second id was meant to be the row's own."""
    given = names_given(select)
    for node, _ in walk(select.get("where_clause", {})):
        if node.get("type") == "COMPARE_EQUAL":
            sides = ([x.casefold() for x in node[side].get("column_names", ())] for side in ("left", "right"))
            short, long = sorted(sides, key=len)
            if len(short) == 1 and long[-1:] == short and given.issuperset(long[:-1]):
                yield short[0]
