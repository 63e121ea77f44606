"""A tab about one review."""

from widgets.dashboard.page import PageView
from workbench.review.review import Review
from workbench.server.visit import Visit


class ReviewTab(PageView):
    def __init__(self, visit: Visit, review: Review) -> None:
        """`review` is `as_administrator`, so the store checks the role at each call."""
        self.review = review
        super().__init__(visit)
