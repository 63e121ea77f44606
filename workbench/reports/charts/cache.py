"""Caches the parts of charts that are slow to make and hold no data, with Jupyter's files."""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir


def kept(name: str, library: str, make: Callable[[], str]) -> bytes:
    """What `make` gave with this version of `library`. With a read-only home, it is made each time."""
    path = Path(jupyter_data_dir(), "workbench", f"{library}-{version(library)}-{name}")
    with suppress(OSError):
        return path.read_bytes()
    content = make().encode()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(content)
        partial.replace(path)
    return content


def vega_library() -> bytes:
    """Vega, Vega-Lite and vega-embed as one script."""

    def bundle() -> str:
        import vl_convert

        return vl_convert.javascript_bundle("globalThis.workbenchEmbed = vegaEmbed;")

    return kept("vega.js", "vl-convert-python", bundle)
