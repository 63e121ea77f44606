"""A condition in DuckDB's SQL, rewritten for another engine, if it is sure to give the same there.

That holds for AND, OR, NOT, IS NULL, comparisons, IN, BETWEEN, LIKE, coalesce, length, abs, and sums and
products of exact numbers. With anything else the rows are fetched.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from workbench.audit.dialects import Constant, Dialect, NotPortable
from workbench.engine.types import MOMENTS, Column

_SIGNS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_SIGNS |= {exp.NullSafeEQ: "is not distinct from", exp.NullSafeNEQ: "is distinct from"}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
_EXACT = ("integer", "decimal")
_WHOLE_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19}
_MOST_DIGITS = 38
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?")


class _Term(NamedTuple):
    sql: str
    column: Column
    """Its type."""


def portable_condition(sql: str, columns: Sequence[Column], dialect: Dialect) -> str:
    try:
        return _Rewriter(columns, dialect).condition(sqlglot.parse_one(sql, read="duckdb"))
    except (sqlglot.errors.SqlglotError, ValueError, ArithmeticError):
        raise NotPortable from None


class _Rewriter:
    def __init__(self, columns: Sequence[Column], dialect: Dialect) -> None:
        self._columns, self._dialect = {column.name.lower(): column for column in columns}, dialect

    def condition(self, node: exp.Expr) -> str:
        node = node.unnest()
        negation = "not " if node.args.get("negate") else ""
        if isinstance(node, exp.And | exp.Or):
            return f"({self.condition(node.this)} {node.key} {self.condition(node.expression)})"
        if isinstance(node, exp.Not):
            return f"(not {self.condition(node.this)})"
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return f"({self._term(node.this).sql} is {negation}null)"
        if sign := _SIGNS.get(type(node)):  # type: ignore[arg-type]
            return "({1} {0} {2})".format(sign, *self._alike(node.this, node.expression)[0])
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            values, _ = self._alike(node.this, node.args["low"], node.args["high"])
            return "({} between {} and {})".format(*values)
        if isinstance(node, exp.In) and node.expressions:
            (value, *listed), _ = self._alike(node.this, *node.expressions)
            return f"({value} in ({', '.join(listed)}))"
        # Only DuckDB takes a backslash in a pattern as itself.
        if isinstance(node, exp.Like) and node.expression.is_string and "\\" not in node.expression.name:
            (text, pattern), column = self._alike(node.this, node.expression)
            _require(column.kind == "text")
            return f"({text} {negation}like {pattern})"
        term = self._term(node)
        _require(term.column.kind == "boolean")
        return term.sql

    def _alike(self, *nodes: exp.Expr) -> tuple[list[str], Column]:
        """Values of one type, which is that of the first that is no constant."""
        terms = {id(node): self._term(node) for node in nodes if node.find(exp.Column)}
        _require(bool(terms))
        column, *others = columns = [term.column for term in terms.values()]
        exact = all(each.kind in _EXACT for each in columns)
        _require(exact or all(each.type == column.type for each in others))
        if exact:
            found = [terms.get(id(node)) or self._term(node) for node in nodes]
            wholes, places = zip(*(_digits(term.column) for term in found), strict=True)
            return [term.sql for term in found], _decimal(max(wholes), max(places))
        return [
            terms[id(node)].sql
            if id(node) in terms
            else self._dialect.constant(_constant(node.unnest(), column), column)
            for node in nodes
        ], column

    def _term(self, node: exp.Expr) -> _Term:
        node = node.unnest()
        if isinstance(node, exp.Column) and not node.table and node.name.lower() in self._columns:
            column = self._columns[node.name.lower()]
            return _Term(self._dialect.comparable(column), column)
        if node.is_number and "e" not in node.sql().lower():
            number = Decimal(node.sql())
            before, _, after = f"{number.copy_abs():f}".partition(".")
            return _Term(f"({number:f})", _decimal(len(before), len(after)))
        if isinstance(node, exp.Coalesce):
            values, column = self._alike(node.this, *node.expressions)
            return _Term(f"coalesce({', '.join(values)})", column)
        if isinstance(node, exp.Length | exp.Abs):
            term = self._term(node.this)
            if isinstance(node, exp.Abs):
                return _Term(f"abs({self._widened(term)})", term.column)
            _require(term.column.kind == "text")
            return _Term(f"length({term.sql})", Column("", "INTEGER"))
        if sign := _ARITHMETIC.get(type(node)):  # type: ignore[arg-type]
            left, right = self._term(node.this), self._term(node.expression)
            wholes, places = zip(_digits(left.column), _digits(right.column), strict=True)
            size = (sum(wholes) + 1, sum(places)) if sign == "*" else (max(wholes) + 1, max(places))
            return _Term(f"({self._widened(left)} {sign} {self._widened(right)})", _decimal(*size))
        raise NotPortable

    def _widened(self, term: _Term) -> str:
        """Spark's integers may wrap around."""
        whole, _ = _digits(term.column)
        return f"cast({term.sql} as decimal({whole}, 0))" if term.column.kind == "integer" else term.sql


def _require(portable: bool) -> None:
    if not portable:
        raise NotPortable


def _digits(column: Column) -> tuple[int, int]:
    """Before and after the point."""
    if column.kind == "decimal":
        return column.precision - column.scale, column.scale
    _require(column.type in _WHOLE_DIGITS)
    return _WHOLE_DIGITS[column.type], 0


def _decimal(whole: int, places: int) -> Column:
    _require(whole + places <= _MOST_DIGITS)
    return Column("", f"DECIMAL({whole + places},{places})")


def _constant(node: exp.Expr, column: Column) -> Constant:
    if column.kind == "boolean" and isinstance(node, exp.Boolean):
        return bool(node.this)
    if column.type == "DOUBLE" and node.is_number and len(node.sql()) <= 15:
        return Decimal(node.sql())
    if column.kind == "text" and node.is_string:
        return str(node.name)
    is_cast = isinstance(node, exp.Cast) and node.to.is_type("date", "timestamp", "timestampntz")
    text = node.this if is_cast else node
    _require(column.kind in MOMENTS and text.is_string)
    _require(bool(_ISO.fullmatch(text.name)))
    if len(text.name) == len("YYYY-MM-DD"):
        return date.fromisoformat(text.name)
    _require(column.kind != "date" and not (isinstance(node, exp.Cast) and node.to.is_type("date")))
    return datetime.fromisoformat(text.name)
