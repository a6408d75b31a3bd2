from html.parser import HTMLParser

import pandas as pd

from lib import plots
from lib.plots import html

TYPED = '<script>alert("x")</script> & $a^$ \\(b\\)'


def test_users_text_is_never_markup():
    parts = html.note(TYPED, TYPED), html.table(pd.DataFrame({TYPED: [TYPED]}), TYPED), html.shaded(TYPED, [TYPED], [1])
    for markup, copies in zip(parts, (2, 3, 2), strict=True):
        parser, tags, texts = HTMLParser(), [], []
        parser.handle_starttag, parser.handle_data = lambda tag, _, tags=tags: tags.append(tag), texts.append
        parser.feed(markup)
        assert "script" not in tags and "".join(texts).count(TYPED) == copies
        assert all(text == "$" or "$" not in text for text in texts)


def test_intervals_draw_the_numbers_given_and_take_any_label():
    summary = pd.DataFrame({"accuracy": [80, 90], "low": [78, 85], "high": [83, 91]}, ["Bi-GRU", TYPED])
    picture = plots.intervals(summary, TYPED)
    assert [list(line.get_xdata()) for line in picture.axes[0].lines] == [[78, 83], [80], [85, 91], [90]]
    assert picture.png().startswith(b"\x89PNG")
