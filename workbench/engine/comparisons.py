"""Rewrites the comparisons in which DuckDB would silently change one side to fit the other."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain

from workbench.engine.queries import Select, bound_plan, edited, is_now, parse_select
from workbench.engine.query_nodes import Node, walk
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column

_FRACTION = re.compile(r"[-+]?([0-9]*\.[0-9]+([eE][-+]?[0-9]{1,2})?|[0-9]+[eE]-[0-9]{1,2})")
_TIME = re.compile(r"\S+[ T][0-9]+:[0-9:.]+(?P<zone>.*)")
_ROUGH_TIMES = ("DATE", "TIMESTAMP_SEC", "TIMESTAMP_S", "TIMESTAMP_MS")
_MAKES_ZONED = re.compile(r"(?i)timezone|to_timestamp|\w*timestamptz\w*|timestamp with time zone")
_MAKES_ZONELESS = re.compile(r"(?i)(try_)?strptime|make_date|make_timestamp|date|datetime|timestamp(_\w+)?")


def exact_condition(
    sql: str, own: Sequence[Column], others: Mapping[str, Sequence[Column]], bound: Callable[[str], str] = str
) -> str:
    """`sql` is a SELECT with no FROM, on the rows `audited`. `bound` writes the variables into it."""
    local = with_local_now(parse_select(sql), [*own, *chain(*others.values())])
    return _unrounded(bound(local), own, others)


def _unrounded(sql: str, own: Sequence[Column], others: Mapping[str, Sequence[Column]]) -> str:
    """DuckDB gives text the other side's type, so that 1 >= '1.4', and a day is not before its own noon."""
    select, tables = (
        parse_select(sql),
        {name.lower(): each for name, each in others.items()} | {"audited": own},
    )
    has_text = any(each.kind == "text" for columns in tables.values() for each in columns)
    if not (has_text or select.texts):
        return sql
    nodes = [node for node, _ in walk(select.tree) if "class" in node]
    written = {_span(node): node for node in nodes if node["class"] != "CAST" and _has_whole_span(node)}
    cast_by_user = {_span(node["child"]) for node in nodes if node["class"] == "CAST"}
    text, edits = sql.encode(), []
    for span, wanted in _casts_of_text(sql, tables):
        if span in written and span not in cast_by_user:
            node, source = written[span], text[span[0] : span[1]].decode()
            if node["class"] == "CONSTANT":
                exact = _exact_constant(node["literal"]["text"].strip(), wanted)
            else:
                wider = "timestamp" if wanted in _ROUGH_TIMES else "decimal(38, 18)" * _is_exact(wanted)
                exact = wider and f"cast({source} as {wider})"
            edits += [(*span, exact)] if exact else []
    # Of two that are nested, the outer one decides.
    return edited(text, [x for x in edits if not any(y != x and y[0] <= x[0] < y[1] for y in edits)])


def _span(node: Node) -> tuple[int, int]:
    start = node.get("query_location", 0)
    return start, start + node.get("query_location_length", 0)


def _has_whole_span(node: Node) -> bool:
    """The parser gives some nodes no place, and others only that of their operator."""
    start, end = _span(node)
    parts = (_span(part) for part, _ in walk(node))
    return start < end and all(start <= first and last <= end for first, last in parts if first < last)


def _casts_of_text(sql: str, tables: Mapping[str, Sequence[Column]]) -> Iterator[tuple[tuple[int, int], str]]:
    """The place of each text that DuckDB converts, and the type that it gets."""
    # A column with no values passes for text, and may be given no type when the query has failed.
    for untyped in ("", "VARCHAR"):
        given = ", ".join(f"{identifier(name)} as ({_empty(x, untyped)})" for name, x in tables.items())
        head = f"with {given} "
        if plan := bound_plan(f"{head}{sql} from audited"):
            break
    for node, _ in walk(plan):
        if node.get("type") == "OPERATOR_CAST" and node.get("arguments") == [{"id": "VARCHAR"}]:
            start, end = (at - len(head.encode()) for at in _span(node))
            yield (start, end), node["return_type"]["id"]


def _empty(columns: Sequence[Column], untyped: str) -> str:
    cells = (f"null{f'::{x.type}' * (x.type != untyped)} as {identifier(x.name)}" for x in columns)
    return f"select {', '.join(cells) or 'null'}"


def _is_exact(wanted: str) -> bool:
    return wanted == "DECIMAL" or Column("", wanted).kind == "integer"


def _exact_constant(text: str, wanted: str) -> str:
    """Empty if the type holds the value."""
    if _is_exact(wanted):
        return f"({Decimal(text):f})" if _FRACTION.fullmatch(text) else ""
    if (
        (time := _TIME.fullmatch(text))
        and time["zone"]
        and wanted in (*_ROUGH_TIMES, "TIMESTAMP", "TIMESTAMP_NS")
    ):
        return f"({literal(text)}::timestamptz)"
    return f"({literal(text)}::timestamp)" if time and wanted in _ROUGH_TIMES else ""


def with_local_now(select: Select, columns: Sequence[Column]) -> str:
    """The text, with the local time for each now() that is compared with times that have no zone.

    The session is in UTC, so east of it such times would seem hours newer than they are.
    """
    nodes = [node for node, _ in walk(select.tree)]
    if not any(map(is_now, nodes)):
        return select.sql
    zoned = {each.name.casefold() for each in columns if each.kind == "instant"}
    zoneless = {each.name.casefold() for each in columns if each.kind in ("date", "timestamp")}

    def is_one(node: Node, names: set[str], makers: re.Pattern[str]) -> bool:
        maker = node.get("function_name") or node.get("type_name", "")
        return node.get("column_names", [""])[-1].casefold() in names or bool(makers.fullmatch(maker))

    comparisons = [node for node in nodes if str(node.get("type")).startswith("COMPARE_")]
    items = [item for node in nodes for item in node.get("select_list", ())]
    local: dict[tuple[int, int], bool] = {}
    # The smallest comparison or selected value that holds both the clock and a time decides.
    for parts in sorted(([part for part, _ in walk(each)] for each in (*comparisons, *items)), key=len):
        has_zone = any(is_one(part, zoned, _MAKES_ZONED) for part in parts)
        if has_zone or any(is_one(part, zoneless, _MAKES_ZONELESS) for part in parts):
            for clock in filter(is_now, parts):
                local.setdefault(_span(clock), not has_zone)
        elif parts[0] in comparisons:
            local = dict.fromkeys(map(_span, filter(is_now, parts)), False) | local
    return edited(select.sql.encode(), [(*span, "localtimestamp") for span in local if local[span]])
