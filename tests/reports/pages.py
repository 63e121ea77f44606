"""HTML as a reader sees it."""

from bs4 import BeautifulSoup


def parsed(html):
    page = BeautifulSoup(html, "html.parser")
    assert not page.select("img, script, iframe, link, [onerror]"), "data became markup"
    return page


def words(element):
    return " ".join(element.get_text(" ").split())


def texts(html, selector):
    return [words(each) for each in parsed(html).select(selector)]


def cells(html, selector):
    """The body rows of the tables that match."""
    rows = parsed(html).select(f"{selector} tbody tr")
    return [[" ".join(cell.get_text().split()) for cell in row.select("th, td")] for row in rows]
