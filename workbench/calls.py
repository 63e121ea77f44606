"""How a user's call ends badly: a mistyped keyword or a value of the wrong type gives a WorkbenchError."""

import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import wraps
from numbers import Integral, Number
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import workbench
from workbench.errors import WorkbenchError, unknown, was_interrupted

C = TypeVar("C", bound=Callable[..., Any])

_WORDS: dict[type, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    os.PathLike: "a path",
    datetime: "a datetime",
    Mapping: "a dict",
    Iterable: "a list",
    cast(type, Callable): "a function",
}
"""The first that fits a type is its name in a message."""
_ALSO: dict[type, type] = {int: Integral, float: Number}


def public(entry: C) -> C:
    """Marks a function, or a class with its public methods, that users call.

    The arguments are looked at only after a call has raised an error that is not ours, so a call that works
    is neither slowed nor refused. For a wrong value that would raise nothing, there is `require_type`.

    A call that is interrupted ends in a new KeyboardInterrupt, and so lets go of all that it held.
    """
    if not isinstance(entry, type):
        return _explaining(entry, entry.__qualname__.removesuffix(".__init__"))
    special = {"__init__": entry.__name__, "__call__": entry.__name__.lower()}
    for name in dir(entry):
        if name in special or not name.startswith("_"):
            member = inspect.getattr_static(entry, name)
            if inspect.isfunction(member):
                setattr(entry, name, _explaining(member, special.get(name, name)))
            elif isinstance(member, staticmethod):
                setattr(entry, name, staticmethod(_explaining(member.__func__, name)))
    return entry


def _explaining(function: C, name: str) -> C:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except WorkbenchError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            if not was_interrupted(error):
                check_call(function, name, args, kwargs)
                raise
        # A notebook keeps the last traceback, and would keep every cursor and lock that its frames held.
        gc.collect()
        raise KeyboardInterrupt

    return cast(C, call)


def check_call(
    function: Callable[..., Any], name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> None:
    """Raises if the arguments do not fit the function's signature."""
    signature = inspect.signature(function)
    parameters = signature.parameters
    keywords = [
        each.name
        for each in parameters.values()
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) and each.name != "self"
    ]
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    for keyword in kwargs:
        if keywords and keyword not in keywords and not takes_any:
            raise unknown("option", keyword, keywords, f"{name}()") from None
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError as problem:
        usage = ", ".join(_as_written(each) for each in parameters.values() if each.name != "self")
        raise WorkbenchError(f"{name}(): {problem}. Call it as {name}({usage}).") from None
    for keyword in keywords:
        if keyword in given:
            expected = _resolved(parameters[keyword].annotation, function.__module__)
            require_type(f"{keyword}= of {name}()", given[keyword], expected)
            if type(given[keyword]) is int and abs(given[keyword]) > sys.maxsize:
                raise WorkbenchError(f"{keyword}= of {name}() is too large a number.") from None


def require_type(what: str, value: object, expected: Any) -> None:
    """`expected` is an annotation. The items of a list or a dict are not looked at."""
    choices = get_args(expected) if get_origin(expected) in (Union, UnionType) else (expected,)
    kinds = [get_origin(each) or each for each in choices]
    if any(_fits(value, kind) for kind in kinds):
        return
    wanted = dict.fromkeys(_in_words(kind) for kind in kinds if kind is not NoneType)
    # The value itself may be a table, or a URL with a password.
    raise WorkbenchError(f"{what} takes {' or '.join(wanted)}, not {_in_words(type(value))}.") from None


def spread(arguments: Iterable[object]) -> list[Any]:
    """For a function that takes `a, b` as well as `[a, b]`."""
    return [each for part in arguments for each in (part if isinstance(part, list | tuple) else [part])]


def _resolved(annotation: object, module: str) -> Any:
    """Of the types that a module imports only for the type checker, just the two commonest are known."""
    known = {"Flow": workbench.Flow, "Workspace": workbench.Workspace} | vars(sys.modules[module])
    try:
        return get_type_hints(SimpleNamespace(__annotations__={"it": annotation}), known)["it"]
    except NameError:
        return Any


def _fits(value: object, kind: Any) -> bool:
    try:
        return kind is inspect.Parameter.empty or isinstance(value, _ALSO.get(kind, kind))
    except TypeError:
        # A Protocol, which lists what it needs, or Any or a Literal, which list nothing.
        return all(hasattr(value, name) for name in dir(kind) if not name.startswith("_"))


def _in_words(kind: type) -> str:
    if kind is NoneType:
        return "None"
    if kind.__module__.partition(".")[0] in ("builtins", "collections", "datetime", "os", "pathlib"):
        for general, words in _WORDS.items():
            if issubclass(kind, general) and kind is not bytes:
                return words
    return f"a value of type {kind.__name__.lstrip('_')}"


def _as_written(parameter: inspect.Parameter) -> str:
    if parameter.default is not parameter.empty or parameter.kind == parameter.KEYWORD_ONLY:
        return f"{parameter.name}=…"
    return str(parameter.replace(annotation=parameter.empty))
