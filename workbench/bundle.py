"""Where the notebooks and the sample data are, in a checkout or in an installed wheel."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """`folder` is "notebooks" or "sample_data"."""
    package = Path(__file__).parent
    installed = package / "bundled" / folder
    return installed if installed.exists() else package.parent / folder
