"""A report as its reader sees it."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.handlers, self.rows, self.drawn = set(), [], [], [], []
        self._words, self._tag, self._in_cell = [], "", False
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._tag = tag
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.handlers += [name for name, _ in attributes if name.startswith("on")]
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._tag = ""
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._tag in ("text", "tspan"):
            self.drawn.append(data)
        elif self._tag != "style":
            self._words.append(data)
        if self._in_cell:
            self.rows[-1][-1] += data

    def table(self, *titles):
        """The rows under these column titles, by their first cell."""
        rows = {}
        for row in self.rows[self.rows.index(list(titles)) + 1 :]:
            if len(row) != len(titles):
                break
            rows[row[0]] = row[1:]
        return rows

    def assert_self_contained(self):
        assert not self.tags & {"script", "iframe", "object", "embed", "image", "form"}
        assert not self.handlers
        assert all(link.startswith(("#", "data:")) for link in self.links)
