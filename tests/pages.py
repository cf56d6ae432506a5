"""A written page, as a browser would parse it."""

import base64
from html.parser import HTMLParser
from pathlib import Path

MARKUP = '<script src="x"></script>|*$\\a$[<i>]{{ 7 * 7 }}_long_name'
PLAIN = "html meta title style section h1 h2 p div table thead tbody tr th td small wbr img footer"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.plots = set(), [], {}
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            image = dict(attributes)
            data = image["src"].removeprefix("data:image/svg+xml;base64,")
            self.plots[image["alt"]] = base64.b64decode(data, validate=True).decode()

    def handle_data(self, text):
        self.texts.append(text)
