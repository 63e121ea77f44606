"""Where the notebooks and the sample data are, in a checkout or in an installed wheel."""

import shutil
from pathlib import Path


def bundled(folder: str) -> Path:
    """`folder` is "notebooks" or "sample_data"."""
    package = Path(__file__).parent
    installed = package / "bundled" / folder
    return installed if installed.exists() else package.parent / folder


def copy_missing(source: Path, destination: Path) -> None:
    """A file that is there already may hold someone's work, so it is left alone."""
    shutil.copytree(
        source,
        destination,
        ignore=shutil.ignore_patterns(".*"),
        copy_function=lambda old, new: Path(new).exists() or shutil.copyfile(old, new),
        dirs_exist_ok=True,
    )
