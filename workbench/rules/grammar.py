"""The grammar, and what to say about text that does not fit it."""

from functools import cache
from importlib.util import cache_from_source

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from workbench.rules.syntax import RuleError

# SAP's pages end their examples with a full stop, and scripts end with a semicolon.
_GRAMMAR = r"""
start: either ("." | ";")?
?either: both ("or"i both)*
?both: negation ("and"i negation)*
?negation: NOT negation | test
?test: joined
    | joined COMPARATOR joined                          -> comparison
    | joined "is"i NOT? "null"i                         -> is_null
    | joined NOT? "between"i joined "and"i joined       -> between
    | joined NOT? "in"i "(" list ")"                    -> in
    | joined NOT? "like"i joined                        -> like
?joined: sum (JOIN sum)*
?sum: product (SIGN product)*
?product: signed (TIMES signed)*
?signed: SIGN signed | atom
?atom: NUMBER -> number
    | TEXT -> text
    | REFERENCE -> reference
    | "null"i -> null
    | "true"i -> true
    | "false"i -> false
    | NAME "(" list? ")" -> call
    | "(" either ")"
list: either ("," either)*

NOT: "not"i
COMPARATOR: /<=|>=|<>|!=|[=<>]/
JOIN: "||"
SIGN: /[+]|-(?!-)/
TIMES: /[*\/%]/
NUMBER: /([0-9]+([.][0-9]+)?|[.][0-9]+)([eE][+-]?[0-9]+)?/
TEXT: /'(?:[^'\\]|\\.|'')*+'/s
REFERENCE: /[$]\w+/
NAME: /[^\W\d]\w*/i
%ignore /\s+|#[^\n\r\x85\u2028\u2029]*/
"""

_MISTAKEN = {"==": "=", "=>": ">=", "=<": "<=", "&&": "AND", "&": "AND", "|": "OR", "!": "NOT", "−": "-"}
_MISTAKEN |= {"≠": "!=", "≤": "<=", "≥": ">=", "×": "*", "÷": "/", "–": "-", "--": "#"}
NUMBER_ADVICE = "Write numbers like 12000.50, and commas only between arguments."
_HINTS = {"'": "Close this text with a quote.", "^": "Write power(a, b).", "$": "Write a name after the $."}
_HINTS |= dict.fromkeys('"‘’“”`', "Put text in plain single quotes.")


@cache
def _parser() -> Lark:
    # The tables are a pickle, so they are kept beside our bytecode and never in a shared folder.
    tables = f"{cache_from_source(__file__)}.lark"
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True, cache=tables)


def read_tree(text: str) -> Tree[Token]:
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        hint = _HINTS.get(text[at], "Remove it.")
        raise _mistaken(text, at) or RuleError(f"Unexpected {text[at]!r}. {hint}", at, 1) from None
    except UnexpectedToken as error:
        raise _misplaced(text, error) from None


def _mistaken(text: str, at: int) -> RuleError | None:
    """An operator of another language, starting at this character or at the one before."""
    for wrong, right in _MISTAKEN.items():
        for start in range(max(at - len(wrong) + 1, 0), at + 1):
            if text.startswith(wrong, start):
                return RuleError(f"Rules have no {wrong}. Did you mean {right}?", start, len(wrong), right)
    return None


def _misplaced(text: str, error: UnexpectedToken) -> RuleError:
    token, at = error.token, error.token.start_pos or 0
    if error.expected == {"LPAR"}:
        *_, before = _parser().lex(text if token.type == "$END" else text[:at])
        if before.type == "NAME":
            message = f"{before} is no label, text or call. Did you mean ${before}?"
            return RuleError(message, before.start_pos or 0, len(before), f"${before}")
    wanted = _wanted(error.accepts or error.expected)
    if token.type == "$END":
        return RuleError(f"The rule ends too soon. Add {wanted}.", len(text.rstrip()), 0)
    hint = {
        "COMMA": NUMBER_ADVICE,
        "COMPARATOR": f"Expected {wanted}." if "NUMBER" in error.expected else "Join comparisons with AND.",
    }.get(token.type, f"Expected {wanted}.")
    return _mistaken(text, at) or RuleError(f"Unexpected {token[:40]!r}. {hint}", at, len(token))


def _wanted(terminals: set[str]) -> str:
    for terminal, words in (
        ("NUMBER", "a label, a number, text or a function"),
        ("RPAR", "an operator or a closing bracket"),
        ("$END", "an operator, AND or OR"),
        ("AND", "AND"),
        ("NULL", "NULL"),
        ("LPAR", "an opening bracket"),
        ("BETWEEN", "BETWEEN, IN or LIKE"),
    ):
        if terminal in terminals:
            return words
    return "nothing more"
