"""Addresses of the served pages. They are relative, so they hold under any prefix."""

from urllib.parse import urlencode


def link(page: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")})
    return f"./{page}?{query}" if query else f"./{page}"
