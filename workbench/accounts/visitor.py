"""Who is looking, in a kernel of `workbench serve`."""

import os


def served_user() -> str | None:
    """None anywhere but on a served page, where nothing may run the visitor's code."""
    return os.environ.get("WORKBENCH_USER", "") if "WORKBENCH_SERVED" in os.environ else None
