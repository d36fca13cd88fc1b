# cause: quadratic. Appending to a string attribute copies all the output so far; fixed, a list and one join.
# After https://github.com/google/budoux/pull/1341
import sys
import zlib
from html.parser import HTMLParser


class Breaker(HTMLParser):
    def __init__(self):
        super().__init__()
        self.output = ""

    def emit(self, text):
        self.output += text  # HERE

    def result(self):
        return self.output

    def handle_starttag(self, tag, attrs):
        self.emit(self.get_starttag_text())

    def handle_endtag(self, tag):
        self.emit(f"</{tag}>")

    def handle_data(self, data):
        for word in data.split():
            self.emit(word + "<wbr>")


class ListBreaker(Breaker):
    def __init__(self):
        super().__init__()
        self.parts = []

    def emit(self, text):
        self.parts.append(text)

    def result(self):
        return "".join(self.parts)


page = "".join(f"<p>On day {n} the <b>river</b> rose by {n % 17} inches near the old mill</p>" for n in range(1900))
breaker = ListBreaker() if sys.argv[1:] == ["fixed"] else Breaker()
breaker.feed(page)
print(zlib.crc32(breaker.result().encode()))
