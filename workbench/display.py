"""The one call by which a result reaches up into reports."""


class Displayed:
    """A result that shows itself as its report in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from workbench.reports.display import as_html

        return as_html(self)
