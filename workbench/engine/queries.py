"""What a SELECT reads and does, from DuckDB's own parser. Nothing is run."""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import duckdb

from workbench.engine.query_nodes import (
    Node,
    computed_names,
    interprets,
    is_steady,
    names_given,
    operands,
    table_name,
    walk,
)
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import translated_errors
from workbench.errors import WorkbenchError

LONGEST_QUERY = 200_000
_NAME = re.compile(rb'"(?:[^"]|"")*"|\'(?:[^\']|\'\')*\'|[\w$\x80-\xff]+')
_NOW = ("now", "current_timestamp", "get_current_timestamp", "transaction_timestamp")
_parsing = threading.Lock()


@dataclass(frozen=True)
class Select:
    sql: str
    tree: Node

    @cached_property
    def _nodes(self) -> list[tuple[Node, frozenset[str]]]:
        return list(walk(self.tree))

    def _of_type(self, kind: str) -> list[Node]:
        return [node for node, _ in self._nodes if node.get("type") == kind]

    @cached_property
    def _table_nodes(self) -> list[Node]:
        return [
            node
            for node, local in self._nodes
            if node.get("type") == "BASE_TABLE" and table_name(node).casefold() not in local
        ]

    @property
    def tables(self) -> tuple[str, ...]:
        in_order = sorted(self._table_nodes, key=lambda node: node["query_location"])
        return tuple(dict.fromkeys(map(table_name, in_order)))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(f"${node['identifier']}" for node in self._of_type("VALUE_PARAMETER")))

    @property
    def texts(self) -> list[str]:
        """Its constants, without their quotes."""
        return [node.get("literal", {}).get("text", "") for node in self._of_type("VALUE_CONSTANT")]

    @property
    def columns(self) -> set[str]:
        """The names that it mentions, case-folded."""
        return {node["column_names"][-1].casefold() for node in self._of_type("COLUMN_REF")}

    @property
    def interpreted_columns(self) -> set[str]:
        """Those that it casts or compares by size, which is wrong for numbers or dates left as text."""
        return {
            operand["column_names"][-1].casefold()
            for node, _ in self._nodes
            if interprets(node)
            for operand in operands(node)
            if "column_names" in operand
        }

    @property
    def pivoted_columns(self) -> set[str]:
        """Those, case-folded, whose values a PIVOT turns into the names of columns."""
        on = [node["pivot_expressions"] for node, _ in self._nodes if "pivot_expressions" in node]
        return Select(self.sql, {"on": on}).columns

    def equated_with(self, variable: str) -> set[str]:
        """The columns, case-folded, in each =, <> or IN that holds this variable."""
        columns = set()
        for node, _ in self._nodes:
            if re.fullmatch(r"COMPARE_(NOT_?)?(EQUAL|IN|DISTINCT_FROM)", str(node.get("type"))):
                comparison = Select(self.sql, node)
                if variable in comparison.variables:
                    columns |= comparison.columns
        return columns

    @property
    def aliases(self) -> dict[str, str]:
        """The column behind each other name that it gives to one, both case-folded."""
        renamed = (node for node in self._of_type("COLUMN_REF") if "alias" in node)
        return {node["alias"].casefold(): node["column_names"][-1].casefold() for node in renamed}

    @cached_property
    def is_steady(self) -> bool:
        """It only filters, computes and stacks rows, so repeating it is cheap and gives the same."""
        return all(is_steady(node) for node, _ in self._nodes)

    @cached_property
    def computed_columns(self) -> set[str] | None:
        """The columns of its result that it computes and does not just copy, case-folded; None for any."""
        selects = self._of_type("SELECT_NODE")
        items = (item for select in selects for item in select["select_list"])
        names = {name.casefold() for item in items for name in computed_names(item)}
        # An outer query or a UNION can give a computed column any name.
        if "" in names or (names and len(selects) > 1) or self._of_type("EXPRESSION_LIST"):
            return None
        return names

    def with_tables(self, renamed: Mapping[str, str]) -> str:
        """The text with tables renamed. `renamed` has case-folded keys."""
        qualifiers = {node["column_names"][0].casefold() for node in self._of_type("COLUMN_REF")}
        qualifiers |= {node.get("relation_name", "").casefold() for node in self._of_type("STAR")}
        text, edits = self.sql.encode(), []
        for node in self._table_nodes:
            old = node["table_name"]
            if new := renamed.get(old.casefold()):
                # The table of a DESCRIBE or SUMMARIZE has no place, which shows as a huge number.
                start = node["query_location"] if node["query_location"] < len(text) else 0
                names = _NAME.finditer(text, start)
                found = next(name for name in names if _unquoted(name[0].decode()) == old)
                written = plain_name(new)
                if old.casefold() in qualifiers and "alias" not in node:
                    written += f" as {found[0].decode()}"
                edits.append((*found.span(), written))
        return edited(text, edits)

    def with_outer_tables(self, renamed: Mapping[str, str]) -> str:
        """The text with T renamed in each T.x whose T no FROM gives. `renamed` has case-folded keys."""
        inner = {
            id(node)
            for select in self._of_type("SELECT_NODE")
            for given in [names_given(select)]
            for node, _ in walk(select)
            if node.get("column_names", [""])[0].casefold() in given
        }
        text, edits = self.sql.encode(), []
        for node in self._of_type("COLUMN_REF"):
            table, *column = node["column_names"]
            if column and id(node) not in inner and (new := renamed.get(table.casefold())):
                edits.append((*next(_NAME.finditer(text, node["query_location"])).span(), plain_name(new)))
        return edited(text, edits)

    def with_variables(self, constants: Mapping[str, str]) -> str:
        """The text, fit to stand in brackets, with SQL constants in place of the variables."""
        text = self.sql.encode()
        edits = [(at, at + 1, "") for at, _ in duckdb.tokenize(self.sql) if text[at : at + 1] == b";"]
        for node in self._of_type("VALUE_PARAMETER"):
            at = node["query_location"]
            edits.append((at, at + node["query_location_length"], constants[f"${node['identifier']}"]))
        for cast in self._of_type("OPERATOR_CAST"):
            # The day of now() is the local one too, like current_date.
            child, wanted = cast["child"], cast.get("type_expr", {}).get("type_name", "")
            if wanted.lower() == "date" and is_now(child):
                at = child["query_location"]
                edits.append((at, at + child["query_location_length"], "today()"))
        # The line break ends any last comment.
        return edited(text, edits) + "\n"


@lru_cache(maxsize=512)
def parse_select(sql: str) -> Select:
    if len(sql) > LONGEST_QUERY:
        raise WorkbenchError(f"The SQL is longer than the limit of {LONGEST_QUERY:,} characters.")
    call = f"select json_serialize_sql({literal(sql)}, skip_null := true, skip_empty := true)"
    try:
        with _parsing, translated_errors():
            parsed = json.loads(_parser().execute(call).fetchall()[0][0])
    except (RecursionError, UnicodeError):
        raise WorkbenchError("The SQL is nested too deeply, or is not valid text.") from None
    if parsed["error"] and parsed.get("error_type") == "parser":
        raise WorkbenchError(f"The SQL has a {parsed['error_message'].rstrip('.')}.")
    if len(parsed.get("statements", ())) != 1:
        raise WorkbenchError("The SQL must be one SELECT. A PIVOT must list its values with IN.")
    return Select(sql, parsed["statements"][0]["node"])


@lru_cache(maxsize=512)
def bound_plan(sql: str) -> Node:
    """With the types and casts that DuckDB gives a query that reads no table. Empty if it is refused."""
    call = f"select json_serialize_plan({literal(sql)}, skip_null := true, optimize := false)"
    with _parsing, translated_errors():
        plan: Node = json.loads(_parser().execute(call).fetchall()[0][0])
    return {} if plan["error"] else plan


def is_now(node: Node) -> bool:
    return (node.get("function_name") or node.get("column_names", [""])[-1]).lower() in _NOW


@lru_cache(maxsize=512)
def check_pattern(pattern: str) -> None:
    with _parsing, translated_errors():
        _parser().execute(f"select regexp_full_match('', {literal(pattern)})")


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _unquoted(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0]) if name[0] in "\"'" else name


def plain_name(name: str) -> str:
    """Quoted only where it must be, since people read the result."""
    bare = name.isidentifier() and duckdb.tokenize(name)[0][1] == duckdb.token_type.identifier
    return name if bare else identifier(name)


def edited(text: bytes, edits: list[tuple[int, int, str]]) -> str:
    for start, end, replacement in sorted(set(edits), reverse=True):
        text = text[:start] + replacement.encode() + text[end:]
    return text.decode()
