"""What a SELECT reads and does, from DuckDB's own parser. Nothing is run."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import duckdb

from workbench.engine.quoting import identifier, literal
from workbench.engine.session import translated_errors
from workbench.errors import WorkbenchError

Node = dict[str, Any]

LONGEST_QUERY = 200_000
_NAME = re.compile(rb'"(?:[^"]|"")*"|\'(?:[^\']|\'\')*\'|[\w$\x80-\xff]+')
_STEADY_FUNCTIONS = frozenset(
    [
        "abs",
        "ceil",
        "concat",
        "contains",
        "date_part",
        "date_trunc",
        "day",
        "ends_with",
        "floor",
        "left",
        "length",
        "lower",
        "ltrim",
        "month",
        "nullif",
        "replace",
        "right",
        "round",
        "rtrim",
        "starts_with",
        "strftime",
        "substr",
        "substring",
        "trim",
        "upper",
        "year",
    ]
)
_STEADY_CLASSES = frozenset(
    [
        "BETWEEN",
        "CASE",
        "CAST",
        "COLUMN_REF",
        "COMPARISON",
        "CONJUNCTION",
        "CONSTANT",
        "OPERATOR",
        "PARAMETER",
        "STAR",
        "TYPE",
    ]
)
_CLOCK = re.compile(r"current_\w+|localtime\w*", re.IGNORECASE)
_ORDERINGS = re.compile(
    r"COMPARE_(LESS|GREATER)\w+|COMPARE_(NOT_)?BETWEEN|WINDOW_\w*(RANK|NUMBER)\w*|min|max|least|greatest|median"
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_parsing = threading.Lock()


@dataclass(frozen=True)
class Select:
    sql: str
    tree: Node

    @cached_property
    def _nodes(self) -> list[tuple[Node, frozenset[str]]]:
        return list(_walk(self.tree, frozenset()))

    def _of_type(self, kind: str) -> list[Node]:
        return [node for node, _ in self._nodes if node.get("type") == kind]

    @cached_property
    def _table_nodes(self) -> list[Node]:
        return [
            node
            for node, local in self._nodes
            if node.get("type") == "BASE_TABLE" and _table_name(node).casefold() not in local
        ]

    @property
    def tables(self) -> tuple[str, ...]:
        in_order = sorted(self._table_nodes, key=lambda node: node["query_location"])
        return tuple(dict.fromkeys(map(_table_name, in_order)))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(f"${node['identifier']}" for node in self._of_type("VALUE_PARAMETER")))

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
            if _interprets(node)
            for operand in _operands(node)
            if "column_names" in operand
        }

    @property
    def aliases(self) -> dict[str, str]:
        """The column behind each other name that it gives to one, both case-folded."""
        renamed = (node for node in self._of_type("COLUMN_REF") if "alias" in node)
        return {node["alias"].casefold(): node["column_names"][-1].casefold() for node in renamed}

    @cached_property
    def is_steady(self) -> bool:
        """It only filters, computes and stacks rows, so repeating it is cheap and gives the same."""
        return all(_is_steady(node) for node, _ in self._nodes)

    def with_tables(self, renamed: Mapping[str, str]) -> str:
        """The text with tables renamed. `renamed` has case-folded keys."""
        qualifiers = {node["column_names"][0].casefold() for node in self._of_type("COLUMN_REF")}
        qualifiers |= {node.get("relation_name", "").casefold() for node in self._of_type("STAR")}
        text, edits = self.sql.encode(), []
        for node in self._table_nodes:
            old = node["table_name"]
            if new := renamed.get(old.casefold()):
                names = _NAME.finditer(text, node["query_location"])
                found = next(name for name in names if _unquoted(name[0].decode()) == old)
                kept = (
                    f" as {found[0].decode()}" if old.casefold() in qualifiers and "alias" not in node else ""
                )
                edits.append((*found.span(), plain_name(new) + kept))
        return _edited(text, edits)

    def with_variables(self, constants: Mapping[str, str]) -> str:
        """The text, fit to stand in brackets, with SQL constants in place of the variables."""
        text = self.sql.encode()
        edits = [
            (start := node["query_location"], start + node["query_location_length"], constants[name])
            for node in self._of_type("VALUE_PARAMETER")
            for name in [f"${node['identifier']}"]
        ]
        ends = (start for start, _ in duckdb.tokenize(self.sql) if text[start : start + 1] == b";")
        return _edited(text, [*edits, *((start, start + 1, "") for start in ends)]) + "\n"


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


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _walk(tree: object, local: frozenset[str]) -> Iterator[tuple[Node, frozenset[str]]]:
    """Each node, with the names that WITH clauses have given at that place."""
    pending = [(tree, local)]
    while pending:
        value, names = pending.pop()
        if isinstance(value, list):
            pending += [(item, names) for item in value]
        elif isinstance(value, dict):
            if "cte_name" in value:
                names |= {value["cte_name"].casefold()}
            for definition in value.get("cte_map", {}).get("map", ()):
                pending.append((definition["value"], names))
                names |= {definition["key"].casefold()}
            yield value, names
            pending += [(part, names) for key, part in value.items() if key != "cte_map"]


def _operands(node: Node) -> list[Node]:
    parts = [*node.values(), *node.get("children", ()), *node.get("arguments", ()), *node.get("orders", ())]
    return [part.get("expression", part) for part in parts if isinstance(part, dict)]


def _interprets(node: Node) -> bool:
    if node.get("class") == "CAST":
        return bool(node.get("type_expr", {}).get("type_name") != "VARCHAR")
    if "COMPARE_" in str(node.get("type")) and any(
        _ISO_DAY.match(str(operand.get("literal", {}).get("text"))) for operand in _operands(node)
    ):
        return True
    return any(_ORDERINGS.fullmatch(str(node.get(key))) for key in ("type", "function_name"))


def _table_name(node: Node) -> str:
    return ".".join(filter(None, (node.get(part) for part in ("catalog_name", "schema_name", "table_name"))))


def _is_steady(node: Node) -> bool:
    if node.get("class") == "FUNCTION":
        return bool(node.get("is_operator")) or node["function_name"] in _STEADY_FUNCTIONS
    if "class" in node:
        return node["class"] in _STEADY_CLASSES and not _CLOCK.fullmatch(node.get("column_names", [""])[0])
    if node.get("type") == "SET_OPERATION_NODE" and not (node["setop_all"] and "UNION" in node["setop_type"]):
        return False
    reshapes = {"modifiers", "group_expressions", "having", "qualify", "sample"} & node.keys()
    grouped = node.get("aggregate_handling", "STANDARD_HANDLING") != "STANDARD_HANDLING"
    unsteady = node.get("type") in ("JOIN", "TABLE_FUNCTION", "PIVOT", "SHOW_REF", "RECURSIVE_CTE_NODE")
    return not (reshapes or grouped or unsteady)


def _unquoted(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0]) if name[0] in "\"'" else name


def plain_name(name: str) -> str:
    """Quoted only where it must be, since people read the result."""
    bare = name.isidentifier() and duckdb.tokenize(name)[0][1] == duckdb.token_type.identifier
    return name if bare else identifier(name)


def _edited(text: bytes, edits: list[tuple[int, int, str]]) -> str:
    for start, end, replacement in sorted(set(edits), reverse=True):
        text = text[:start] + replacement.encode() + text[end:]
    return text.decode()
