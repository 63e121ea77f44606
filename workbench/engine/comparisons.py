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
    made_text = {_span(x) for x in nodes if x["class"] == "CAST" and _type_of(x) in ("varchar", "text")}
    text, edits = sql.encode(), []
    for span, wanted in _casts_of_text(sql, tables):
        wider = "timestamp" if wanted in _ROUGH_TIMES else "decimal(38, 18)" * _is_exact(wanted)
        if span in made_text and wider:
            edits.append((span[1], span[1], f"::{wider}"))
        elif span in written and span not in cast_by_user:
            node, source = written[span], text[span[0] : span[1]].decode()
            if node["class"] == "CONSTANT":
                exact = _exact_constant(node["literal"].get("text", "").strip(), wanted)
            else:
                exact = wider and f"cast({source} as {wider})"
            edits += [(*span, exact)] if exact else []
    # Of two that are nested, the outer one decides.
    return edited(text, [x for x in edits if not any(y != x and y[0] <= x[0] < y[1] for y in edits)])


def _span(node: Node) -> tuple[int, int]:
    start = node.get("query_location", 0)
    return start, start + node.get("query_location_length", 0)


def _type_of(cast: Node) -> str:
    return str(cast.get("type_expr", {}).get("type_name", "")).lower()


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
    comparisons = [node for node in nodes if str(node.get("type")).startswith("COMPARE_")]
    items = [item for node in nodes for item in node.get("select_list", ())]
    # Such a column may be loaded too, so it keeps its zone, and is converted where it is compared.
    named = [item for item in items if "alias" in item and _is_near_now(item)]
    limits = {item["alias"].casefold() for item in named} - zoned - zoneless
    text, local = select.sql.encode(), {_span(x): "" for item in named for x, _ in walk(item) if is_now(x)}
    # The smallest comparison or selected value that holds both the clock and a time decides.
    for parts in sorted(([part for part, _ in walk(each)] for each in (*comparisons, *items)), key=len):
        has_zone = any(_is_one(x, zoned, _MAKES_ZONED) and not _is_near_now(x) for x in parts)
        is_local = not has_zone and any(_is_one(x, zoneless, _MAKES_ZONELESS) for x in parts)
        for part in parts if has_zone or is_local or parts[0] in comparisons else ():
            if is_now(part):
                local.setdefault(_span(part), "localtimestamp" * is_local)
            elif _name(part) in limits:
                written = text[slice(*_span(part))].decode()
                local.setdefault(_span(part), f"(localtimestamp + ({written} - now()))" * is_local)
    return edited(text, [(*span, new) for span, new in local.items() if new])


def _name(node: Node) -> str:
    return str(node.get("column_names", [""])[-1]).casefold()


def _is_one(node: Node, names: set[str], makers: re.Pattern[str]) -> bool:
    return _name(node) in names or bool(makers.fullmatch(node.get("function_name") or _type_of(node)))


def _is_near_now(node: Node) -> bool:
    """It is now(), give or take an interval."""
    if node.get("class") == "CAST":
        return bool(_MAKES_ZONED.fullmatch(_type_of(node))) and _is_near_now(node["child"])
    if node.get("function_name") in ("+", "-") and len(sides := node["arguments"]) == 2:
        first, second = (each["expression"] for each in sides)
        is_interval = _type_of(second) == "interval" or second.get("function_name", "").startswith("to_")
        return is_interval and _is_near_now(first)
    return is_now(node)
