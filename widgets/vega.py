"""Vega as one script. Building it takes a second or two, so it is kept with Jupyter's data."""

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir


@cache
def vega_library() -> bytes:
    kept = Path(jupyter_data_dir(), "workbench", f"vega-{version('vl-convert-python')}.js")
    with suppress(OSError):
        return kept.read_bytes()
    import vl_convert

    library = vl_convert.javascript_bundle("globalThis.workbenchEmbed = vegaEmbed;").encode()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_bytes(library)
        partial.replace(kept)
    return library
