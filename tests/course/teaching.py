import re

import nbformat
from click.testing import CliRunner
from nbformat import v4

from tests.test_docs import ROOT, blocks
from workbench.cli.main import main


def workbench(*arguments):
    return CliRunner().invoke(main, ["course", *map(str, arguments)], catch_exceptions=False)


def own_lesson(folder, *changes):
    """The exercise that the manual tells a teacher to add, with some text replaced."""
    page = ROOT / "docs/course.md"
    [definition], [code] = blocks(page, "yaml"), blocks(page, re.escape("python no-run"))
    setup = "import workbench as wb\nfrom workbench.course import Course\ncourse = Course()"
    for old, new in changes:
        definition, code = definition.replace(old, new), code.replace(old, new)
    cells = [v4.new_code_cell(setup), v4.new_raw_cell(definition), v4.new_code_cell(code)]
    folder.mkdir(exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells), folder / "7-own.ipynb")
    return folder
