"""The one reader of HTML. It builds no tree, and takes linear time however tags are misnested."""

from collections import Counter
from collections.abc import Mapping
from html.parser import HTMLParser

PHRASING = frozenset(
    "a abbr b bdi bdo big cite del dfn em font i ins mark q s small span strong sub sup time u "
    "wbr".split()
)
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())


class ElementReader(HTMLParser):
    """Keeps track of whether text lies in an element that a subclass `hides`."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=True)
        self.hidden = ""  # the outermost such element that is open
        self._hidden_at = 0  # its place in `_open`
        self._open: list[str] = []
        self._counts: Counter[str] = Counter()  # of the tags in `_open`

    def hides(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        raise NotImplementedError

    def handle_tag(self, tag: str) -> None:
        """Called for start and end tags, while their element is open."""

    def read(self, html: str) -> None:
        html = html.replace("<![", "<!.")  # a comment in HTML, but some Pythons raise on it
        self.feed(html + "<br>")  # ends the last text; close() would show an unfinished tag

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID:
            if not self.hidden and self.hides(tag, dict(attrs)):
                self.hidden, self._hidden_at = tag, len(self._open)
            if self.hidden or tag not in PHRASING:  # so that a late </b> ends no block
                self._open.append(tag)
                self._counts[tag] += 1
        self.handle_tag(tag)

    def handle_endtag(self, tag: str) -> None:
        """It also ends the elements that were left open inside."""
        self.handle_tag(tag)
        while self._counts[tag]:
            self._counts[last := self._open.pop()] -= 1
            if last == tag:
                break
        if len(self._open) <= self._hidden_at:
            self.hidden = ""
