"""Works a ReviewDesk as the browser would: a key presses the element of the drawn HTML that has it."""

import html
import re

from widgets import ReviewDesk


def text_of(markup):
    inline = re.sub(r"</?(mark|u|b|bdi|span)\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", inline)).split())


class Steward:
    def __init__(self, review, user, *stage, **options):
        self.widget = ReviewDesk(review.as_user(user), *stage, **options)

    @property
    def html(self):
        return self.widget.view["html"]

    @property
    def text(self):
        return text_of(self.html)

    @property
    def number(self):
        return self.widget.group and self.widget.group.number

    @property
    def notice(self):
        return self.widget.notice.text if self.widget.notice else ""

    def standings(self):
        return re.findall(r'aria-label="Record \d+: ([^"]+)"', self.html)

    def send(self, action, value="", text="", turn=None, **form):
        turn = self.widget.view["turn"] if turn is None else turn
        fields = {name: given if isinstance(given, list) else [given] for name, given in form.items()}
        self.widget.act(action, {"turn": turn, "value": value, "text": text, "form": fields})
        return self

    def press(self, keys, text="", turn=None):
        for key in keys.split():
            if tag := re.search(rf'<[^<>]* data-keys="{re.escape(key)}"[^<>]*>', self.html):
                attributes = dict(re.findall(r'data-(\w+)="([^"]*)"', tag[0]))
                self.send(attributes["action"], attributes.get("value", ""), text, turn)
        return self
